"""Measure third-octave power in a stream of audio, minute by minute. Arrays in, arrays out.

Up to the 1 kHz band this is the usual method: Hann windows of 1 s that overlap by half, here on a
decimated copy. The wide bands above come from one transform of each 3 s, which the default model then uses too.
"""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from seasift.frontends.filterbank import FRAME_S, rows, whole_spectrum
from seasift.levels.bands import count_bands, edges_hz, nearest_band
from seasift.levels.pieces import piece_edges_s, piece_index

Floats = NDArray[np.float32]

_LOW_BANDS = nearest_band(1000) + 1
# With this rate and filter, the decimated copy is flat to 0.001 dB in the low bands and aliases 80 dB down.
_LOW_RATE_HZ = 6000
_FILTER_PHASES = 8
_KAISER_BETA = 7.9
_SILENCE_STEP_S = 0.05
_BATCH = 32  # windows transformed together share the processor's vector lanes
_SILENCE = 1e-7  # peak to peak: under one step of a 24-bit sample


class LevelMeter:
    def __init__(self, rate_hz: int, *, opens_file: bool) -> None:
        self._rate_hz, self._opens_file, self._n_samples = rate_hz, opens_file, 0
        self._offset = np.float32(0)
        factor = next(each for each in range(max(1, rate_hz // _LOW_RATE_HZ), 0, -1) if rate_hz % each == 0)
        n_bands = count_bands(rate_hz)
        n_low = min(n_bands, _LOW_BANDS) if factor > 1 else n_bands
        self._decimator = _Decimator(factor)
        self._low = _Spectra(rate_hz // factor, _long_windows(rate_hz // factor, n_low), opens_file)
        self._high = _WideBands(rate_hz, opens_file) if n_low < n_bands else None

    def through(self, blocks: Iterable[Floats]) -> Iterator[Floats]:
        """Measures the audio as it is passed on: where it can, in the frames whose transforms it has just made."""
        for block in blocks:
            with np.errstate(all="ignore"):  # a float file may hold anything; such windows are left out
                if len(block) and not self._n_samples:
                    # It need only be near the true offset: the windows keep the rest out of every band.
                    self._offset = np.nan_to_num(block.mean(), posinf=0, neginf=0)
                self._n_samples += len(block)
                self._low.add(self._decimator.push(block), self._offset)
            yield from self._high.frames(block) if self._high else [block]
        if self._high:
            yield self._high.rest

    def finish(self) -> Floats:
        """(pieces, 1 + bands): the seconds measured, then each band's mean square, with full scale as 1.

        Digital silence and broken samples are not measured. A piece with nothing else has 0 seconds.
        """
        lengths_s = np.diff(piece_edges_s(self._n_samples / self._rate_hz, opens_file=self._opens_file))
        with np.errstate(all="ignore"):
            power, share = self._low.finish(len(lengths_s))
            if self._high:
                power = np.hstack([power, self._high.finish(len(lengths_s))])
            table = np.column_stack([lengths_s * share, power]).astype(np.float32)
        table[~np.isfinite(table).all(axis=1)] = 0
        return table


class _Method(NamedTuple):
    window: Floats
    hop: int
    weights: Floats  # (bands, 2 * bins): from a transform's squared real and imaginary parts to mean squares


class _Decimator:
    def __init__(self, factor: int) -> None:
        n_taps = _FILTER_PHASES * factor
        taps = np.sinc((np.arange(n_taps) - (n_taps - 1) / 2) / factor) * np.kaiser(n_taps, _KAISER_BETA)
        self._taps = (taps / taps.sum()).reshape(_FILTER_PHASES, factor).astype(np.float32)
        self._factor = factor
        self._rest = np.empty(0, np.float32)

    def push(self, block: Floats) -> Floats:
        if self._factor == 1:
            return block
        audio = np.concatenate([self._rest, block])
        n_rows = len(audio) // self._factor
        n_out = max(0, n_rows - _FILTER_PHASES + 1)
        self._rest = audio[n_out * self._factor :]
        phases = (self._taps @ audio[: n_rows * self._factor].reshape(n_rows, self._factor).T).ravel()
        return np.asarray(rows(phases, _FILTER_PHASES, n_out, n_rows + 1).sum(axis=0))  # each shifted by one more


class _Spectra:
    """Band power averaged over the windows that *begin* in each piece, so nothing earlier leaks into one."""

    def __init__(self, rate_hz: int, method: _Method, opens_file: bool) -> None:
        self._rate_hz, self._method, self._opens_file = rate_hz, method, opens_file
        self._buffer = np.empty((_BATCH - 1) * method.hop + len(method.window), np.float32)
        self._filled = self._n_windows = 0
        self._sums: dict[int, NDArray[np.float64]] = {}  # for each piece: windows, usable windows, their bands

    def add(self, block: Floats, offset: np.float32) -> None:
        while len(block):
            taken = min(len(block), len(self._buffer) - self._filled)
            np.subtract(block[:taken], offset, out=self._buffer[self._filled : self._filled + taken])
            block, self._filled = block[taken:], self._filled + taken
            if self._filled == len(self._buffer):
                self._measure(_BATCH)
                self._filled -= _BATCH * self._method.hop
                self._buffer[: self._filled] = self._buffer[len(self._buffer) - self._filled :]

    def finish(self, n_pieces: int) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Each piece's band powers, and the share of its windows that were usable."""
        if self._filled >= len(self._method.window):
            self._measure((self._filled - len(self._method.window)) // self._method.hop + 1)
        sums = np.zeros((n_pieces, 2 + len(self._method.weights)))
        for piece, row in self._sums.items():
            sums[piece] = row
        return sums[:, 2:] / sums[:, 1:2], sums[:, 1] / sums[:, 0]

    def _measure(self, n_windows: int) -> None:
        window, hop, weights = self._method
        windows = rows(self._buffer, n_windows, len(window), hop)
        parts = fft.rfft(windows * window, overwrite_x=True).view(np.float32)
        usable = _sounding(windows) & np.isfinite(parts[:, 0])  # the sum of its samples
        parts[~usable] = 0
        starts_s = (self._n_windows + np.arange(n_windows)) * (hop / self._rate_hz)
        pieces = piece_index(starts_s + 1e-9, opens_file=self._opens_file).tolist()
        self._n_windows += n_windows
        for piece in set(pieces):
            own = slice(first := pieces.index(piece), first + pieces.count(piece))
            sums = self._sums.setdefault(piece, np.zeros(2 + len(weights)))
            sums[:2] += len(usable[own]), usable[own].sum()
            sums[2:] += weights @ np.einsum("ij,ij->j", parts[own], parts[own])


class _WideBands:
    """Every piece begins on a frame, so no frame lies in two."""

    def __init__(self, rate_hz: int, opens_file: bool) -> None:
        self._rate_hz, self._opens_file = rate_hz, opens_file
        self._edges_hz = edges_hz(count_bands(rate_hz))[_LOW_BANDS:]
        self._frame, self._filled, self._n_frames = np.empty(FRAME_S * rate_hz, np.float32), 0, 0
        self._sums: dict[int, NDArray[np.float64]] = {}  # for each piece: samples that were not silent, and energies

    @property
    def rest(self) -> Floats:
        return self._frame[: self._filled]

    def frames(self, block: Floats) -> Iterator[Floats]:
        while len(block):
            taken = min(len(block), len(self._frame) - self._filled)
            self._frame[self._filled : self._filled + taken] = block[:taken]
            block, self._filled = block[taken:], self._filled + taken
            if self._filled == len(self._frame):
                self._measure(self._frame)
                yield self._frame
                self._frame, self._filled = np.empty_like(self._frame), 0

    def finish(self, n_pieces: int) -> NDArray[np.float64]:
        if self._filled >= _SILENCE_STEP_S * self._rate_hz:
            self._measure(self._frame[: fft.prev_fast_len(self._filled, real=True)])
        sums = np.zeros((n_pieces, len(self._edges_hz)))
        for piece, row in self._sums.items():
            sums[piece] = row
        return sums[:, 1:] / sums[:, :1]

    @np.errstate(all="ignore")
    def _measure(self, audio: Floats) -> None:
        (piece,) = piece_index(np.array([FRAME_S * self._n_frames], float), opens_file=self._opens_file)
        self._n_frames += 1
        step = min(len(audio), round(_SILENCE_STEP_S * self._rate_hz))
        share = _sounding(rows(audio, len(audio) // step, step, step)).mean()
        bins, scale = whole_spectrum(audio, self._rate_hz)
        parts = bins.view(np.float32)
        firsts = 2 * np.ceil(self._edges_hz * len(audio) / self._rate_hz).astype(int)
        energies = np.array([float(parts[a:b] @ parts[a:b]) for a, b in pairwise(firsts)]) * scale * len(audio)
        if share and np.isfinite(energies).all():
            self._sums[int(piece)] = self._sums.get(int(piece), 0) + np.append(share * len(audio), energies)


def _sounding(windows: Floats) -> NDArray[np.bool_]:
    """Which rows are not digital silence."""
    sounding = np.ptp(windows[:, :64], axis=1) > _SILENCE  # nearly always enough to tell
    return np.asarray(sounding if sounding.all() else np.ptp(windows, axis=1) > _SILENCE)


@lru_cache(maxsize=2)
def _long_windows(rate_hz: int, n_bands: int) -> _Method:
    window = np.sin(np.pi * np.arange(rate_hz) / rate_hz) ** 2
    bins_hz, edges = np.arange(rate_hz // 2 + 1), edges_hz(n_bands)[:, None]
    shares = np.repeat((edges[:-1] <= bins_hz) & (bins_hz < edges[1:]), 2, axis=1)
    weights = shares * 2 / (len(window) * np.sum(window**2))
    return _Method(window.astype(np.float32), rate_hz // 2, weights.astype(np.float32))
