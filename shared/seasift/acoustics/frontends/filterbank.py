"""Splits a 3 s frame into frequency bands, from one transform of the whole frame.

That transform's bins are a third of a hertz apart at every sample rate. So no audio is resampled, nothing
can alias, and the same sound gives the same bands whatever rate it was stored at.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache, reduce
from typing import NamedTuple

import numpy as np
import scipy  # its parts load on first use
from numpy.typing import NDArray

from seasift.core.arrays import Float32s, Floats

FRAME_S = 3
TOP_HZ = 48_000
FADE_S = 0.01  # the transform joins the frame's ends, and a step there would be a click
_MAX_ROWS = 320  # divides a frame at the usual rates, and is mostly twos, which transform quickest
_LANES = 4  # scipy transforms this many rows together, and one that is left over takes over half as long as those
_MAX_MATRIX_BINS = 16  # a band this narrow is transformed quicker by a product with a matrix
_PLAIN_SIZES = 1e-4, 1e3  # audio that peaks within these is far from float32's limits, and needs no scaling
_SHORTEST_BUFFER = 128  # numpy copies rows that are shorter than its buffer, which costs half as much as a product
_ONES = np.ones(1024, np.float32)

Spectrum = NDArray[np.complex64]


class Extent(NamedTuple):
    """The values that some samples take, with full scale as 1."""

    lowest: float
    highest: float
    mean: float

    @classmethod
    def of(cls, audio: Float32s) -> "Extent":
        return cls(*extremes_of(audio), float(audio.mean()))

    @property
    def size(self) -> float:
        return max(self.highest, -self.lowest, 1e-30)


class FrameSpectrum(NamedTuple):
    audio: Float32s  # what was transformed
    bins: Spectrum  # up to half the sample rate, without the offset, and with a gain that `scale` undoes
    bins_to_top: Spectrum  # the same up to `TOP_HZ`, zero above the file's own band
    scale: float  # turns the bins' squared sizes into the audio's mean square
    share: float  # of the audio that is sound, and no faded dropout
    extent: Extent  # of the audio


def extremes_of(audio: Float32s) -> tuple[float, float]:
    return float(audio.min()), float(audio.max())


def frame_spectrum(frame: Float32s, rate_hz: int) -> Spectrum:
    """The bins from 0 to `TOP_HZ` of 3 s of samples."""
    return first_bins(_prepared(frame, rate_hz)[0], TOP_HZ * FRAME_S)


def whole_spectrum(
    audio: Float32s, rate_hz: int, share: float = 1, extremes: tuple[float, float] | None = None
) -> FrameSpectrum:
    """Transform up to 3 s of audio. `extremes` are its lowest and highest samples, if they are known."""
    n, n_bins = len(audio), len(audio) // 2 + 1
    # The bins overwrite the prepared audio: at 384 kHz, one more array of this size no longer fits the cache.
    buffer = np.empty(max(n_bins, TOP_HZ * FRAME_S) + _MAX_ROWS, np.complex64)
    prepared, extent, unit = _prepared(audio, rate_hz, buffer.view(np.float32)[:n], extremes)
    bins = first_bins(prepared, max(n_bins, TOP_HZ * FRAME_S), buffer)
    bins.flags.writeable = False
    faded = 2 * (1 - 3 / 8) * len(_fade(rate_hz))
    scale = 2 * unit**2 / (n * (n - faded))
    return FrameSpectrum(audio, bins[:n_bins], bins[: TOP_HZ * FRAME_S], scale, share, extent)


def _prepared(
    frame: Float32s, rate_hz: int, out: Float32s | None = None, extremes: tuple[float, float] | None = None
) -> tuple[Float32s, Extent, float]:
    """Without its mean, and faded at both ends; the extent that it had; and the value that 1 now stands for."""
    extent, fade, unit = Extent(*(extremes or extremes_of(frame)), 0), _fade(rate_hz), 1.0
    if not _PLAIN_SIZES[0] < extent.size < _PLAIN_SIZES[1]:
        frame, unit = frame * np.float32(1 / extent.size), extent.size
    audio = np.subtract(frame, mean := _mean(frame), out=out)
    audio[: len(fade)] *= fade
    audio[-len(fade) :] *= fade[::-1]
    return audio, Extent(extent.lowest, extent.highest, mean * unit), unit


def _mean(audio: Float32s) -> float:
    """From the sums of short rows, which is as exact as `mean` and three times as quick."""
    n_over = len(audio) % len(_ONES)
    sums = audio[n_over:].reshape(-1, len(_ONES)).dot(_ONES)
    return sum(sums.tolist(), float(audio[:n_over].dot(_ONES[:n_over]))) / len(audio)


@lru_cache(maxsize=6)
def _fade(rate_hz: int) -> Float32s:
    n_fade = max(1, round(FADE_S * rate_hz))
    return np.asarray(np.sin(np.pi / 2 * (np.arange(n_fade, dtype=np.float32) + 0.5) / n_fade) ** 2)


def first_bins(audio: Float32s, n_bins: int, out: Spectrum | None = None) -> Spectrum:
    """`rfft`, cut or padded with zeros to `n_bins`.

    It is done on a grid of samples, by columns and then by rows, because many short transforms share the processor's
    vector lanes and take half the time of one long one. The bins go into `out` if it is given, which may be the
    audio's own memory.
    """
    n_rows, twiddles = _grid(len(audio))
    half = scipy.fft.rfft(audio.reshape(n_rows, -1).T)
    half *= twiddles
    half = scipy.fft.fft(half, axis=0, overwrite_x=True)
    n_present, n_direct = min(n_bins, len(audio) // 2 + 1), half.shape[1]
    n_lines = -(-n_present // n_rows)
    bins = np.empty(n_bins + n_rows, np.complex64) if out is None else out
    grid = bins[: n_lines * n_rows].reshape(n_lines, n_rows)
    grid[:, :n_direct] = half[:n_lines]
    np.conjugate(half[::-1][:n_lines, n_rows - n_direct : 0 : -1], out=grid[:, n_direct:])
    bins[n_present:] = 0
    return bins[:n_bins]


@lru_cache(maxsize=6)
def _grid(n: int) -> tuple[int, Spectrum]:
    n_rows = next(each for each in range(min(_MAX_ROWS, math.isqrt(n)), 0, -1) if n % each == 0)
    turns = np.outer(np.arange(n // n_rows), np.arange(n_rows // 2 + 1)) / n
    return n_rows, np.exp(-2j * np.pi * turns).astype(np.complex64)


@dataclass(frozen=True)
class Bank:
    """Evenly spaced bands. Each one's power is sampled `width_hz` times a second."""

    low_hz: int
    step_hz: int
    width_hz: int
    n_bands: int

    @cached_property
    def centres_hz(self) -> Floats:
        return self.low_hz + self.width_hz / 2 + self.step_hz * np.arange(self.n_bands, dtype=np.float64)

    @cached_property
    def _window(self) -> Float32s:
        n_bins = self.width_hz * FRAME_S
        window = np.sin(np.pi * (np.arange(n_bins) + 0.5) / n_bins)
        if self.width_hz == self.step_hz:  # bands that do not overlap need a flat top, or leave holes
            window = np.sin(np.pi / 2 * np.minimum(1, window * 1.5)) ** 2
        return np.repeat(window / np.sqrt(np.sum(window**2)), 2).astype(np.float32)  # real, imaginary

    @cached_property
    def _matrix(self) -> Float32s:
        """The window and the transform in one, for real and imaginary parts in turn."""
        return _to_time(np.diag(self._window))

    def power(self, spectrum: Spectrum, n_summed: int = 1) -> Float32s:
        """(n_bands, n_times), each the sum of `n_summed` samples. In one, noise reads as the mean power of its bins."""
        return np.asarray(power_of_banks([self], [spectrum], n_summed)[0])

    def _bands(self, spectrum: Spectrum) -> Float32s:
        parts = spectrum[self.low_hz * FRAME_S :].view(np.float32)
        return rows(parts, self.n_bands, len(self._window), 2 * self.step_hz * FRAME_S)


def power_of_banks(banks: Sequence[Bank], spectra: Sequence[Spectrum], n_summed: int = 1) -> Float32s:
    """(spectra, bands, times): the `power` of banks of one width, one under the other."""
    n_bands, n_parts = sum(bank.n_bands for bank in banks), len(banks[0]._window)
    power = np.empty((len(spectra), n_bands, n_parts // (2 * n_summed)), np.float32)
    with np.errstate():  # which restores the buffer's size
        np.setbufsize(_SHORTEST_BUFFER)
        for spectrum, sums in zip(spectra, power, strict=True):
            parts = _waves(banks, spectrum, n_bands, n_parts)
            parts *= parts
            squares = parts.view(np.complex64).ravel()  # as pairs, which halves the steps of the next sum
            summed = reduce(np.add, (squares[first::n_summed] for first in range(n_summed)))
            np.add(summed.real, summed.imag, out=sums.ravel())
    return power


def _waves(banks: Sequence[Bank], spectrum: Spectrum, n_bands: int, n_parts: int) -> Float32s:
    """Each band's samples, as real and imaginary parts in turn. One transform of them all fills more of its lanes."""
    if len(banks) == 1 and n_parts <= 2 * _MAX_MATRIX_BINS:
        return banks[0]._bands(spectrum) @ banks[0]._matrix
    n_spare, first = -n_bands % _LANES if n_bands % _LANES > 1 else 0, 0
    parts = np.empty((n_bands + n_spare, n_parts), np.float32)
    parts[n_bands:] = 0
    for bank in banks:
        np.multiply(bank._bands(spectrum), bank._window, out=parts[first : first + bank.n_bands])
        first += bank.n_bands
    return _to_time(parts)[:n_bands]


def _to_time(parts: Float32s) -> Float32s:
    """The unscaled inverse transform of each row, which it overwrites."""
    return scipy.fft.ifft(parts.view(np.complex64), norm="forward", overwrite_x=True).view(np.float32)


def rows(samples: Float32s, n_rows: int, length: int, hop: int) -> Float32s:
    """Overlapping rows without a copy. numpy checks that they lie inside `samples`."""
    return np.ndarray((n_rows, length), np.float32, samples, strides=(hop * samples.itemsize, samples.itemsize))
