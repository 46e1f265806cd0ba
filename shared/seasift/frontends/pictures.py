"""Spectrograms as square pictures, for the published networks that were made to read photographs."""

from functools import lru_cache

import numpy as np
import scipy  # its parts load on first use
from numpy.lib.stride_tricks import sliding_window_view

from seasift.frontends.filterbank import Floats

SIDE = 224
PAPERS_RATE_HZ = 96_000
_BLOCKS = 14
_VALUES_AT_ONCE = 2**16  # so that a batch of windows stays in a core's cache


def scaled(size: int, rate_hz: int) -> int:
    """The window that is as long at this rate as `size` samples are at the papers' rate."""
    return max(4, round(size * rate_hz / PAPERS_RATE_HZ))


def density_db(audio: Floats, rate_hz: int, *, window: str, size: int, hop: int, bins: range) -> Floats:
    """(n_times, len(bins)): one-sided power density in dB re full scale² a hertz. Bins past the band are silent."""
    taper = _taper(window, size, rate_hz)
    windows = sliding_window_view(audio, size)[::hop]
    power = np.zeros((len(windows), len(bins)), np.float32)
    step = max(1, _VALUES_AT_ONCE // size)
    for first in range(0, len(windows), step):
        spectra = scipy.fft.rfft(windows[first : first + step] * taper)
        spectra[:, 0] *= 0.5**0.5  # the ends have no mirror image to fold in
        spectra[:, -1] *= 1 if size % 2 else 0.5**0.5
        parts = spectra[:, bins.start : bins.stop].view(np.float32)
        parts *= parts
        np.add(parts[:, ::2], parts[:, 1::2], out=power[first : first + step, : parts.shape[1] // 2])
    np.maximum(power, 1e-30, out=power)
    np.log(power, out=power)
    power *= np.float32(10 / np.log(10))
    return power


def picture(values: Floats) -> Floats:
    """(SIDE, SIDE) from (n_times, n_bins): time runs to the right and frequency upwards."""
    by_time = np.concatenate([weights @ values[span] for span, weights in _resizer(len(values))])
    return np.concatenate([weights @ by_time.T[span] for span, weights in _resizer(values.shape[1])])[::-1].copy()


@lru_cache(maxsize=32)
def _taper(window: str, size: int, rate_hz: int) -> Floats:
    taper = {"hann": np.hanning, "blackman": np.blackman}[window](size + 1)[:-1]
    return np.asarray(taper * np.sqrt(2 / rate_hz / np.sum(taper**2)), np.float32)


@lru_cache(maxsize=32)
def _resizer(n: int) -> list[tuple[slice, Floats]]:
    """Bilinear weights, widened where they shrink a picture so that no click falls between two pixels.

    Each block of pixels comes with the span that it reads, since nearly all other weights are zero.
    """
    centres = (np.arange(SIDE) + 0.5) * n / SIDE
    weights = np.maximum(0, 1 - np.abs(np.arange(n) + 0.5 - centres[:, None]) / max(1, n / SIDE))
    blocks = []
    for block in np.split(weights / weights.sum(axis=1, keepdims=True), _BLOCKS):
        read = np.flatnonzero(block.any(axis=0))
        span = slice(read[0], read[-1] + 1)
        blocks.append((span, block[:, span].astype(np.float32)))
    return blocks
