"""Measure third-octave power in a stream of audio, minute by minute. Arrays in, arrays out.

Up to the 1 kHz band this is the usual method: Hann windows of 1 s that overlap by half, here on a
decimated copy. The wide bands above come from the spectrum that each frame carries.
"""

import math
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import scipy  # its parts load on first use

from seasift.acoustics.analyser import Analyser, Fact, SegmentContext
from seasift.acoustics.frontends.filterbank import FrameSpectrum, rows
from seasift.acoustics.frontends.frame import Frame
from seasift.acoustics.levels.bands import BAND_SCHEME, count_bands, edges_hz, nearest_band
from seasift.acoustics.levels.peaks import PeakMeter
from seasift.acoustics.levels.pieces import piece_edges_s, piece_index
from seasift.acoustics.models.framing import FrameCutter, Framing
from seasift.acoustics.results import LEVELS_TABLE, Row
from seasift.core.arrays import Float32s, Floats, Mask

_LOW_BANDS = nearest_band(1000) + 1
# With this rate and filter, the decimated copy is flat to 0.001 dB in the low bands and aliases 80 dB down.
_LOW_RATE_HZ = 6000
_FILTER_PHASES = 8
_KAISER_BETA = 7.9
_BATCH = 32  # windows transformed together share the processor's vector lanes
_SILENCE = 1e-7  # peak to peak: under one step of a 24-bit sample


class LevelMeter(Analyser):
    writes = Fact(LEVELS_TABLE, version=3)  # version 2 has no peaks, and 1 may not have patched dropouts

    def __init__(self, context: SegmentContext) -> None:
        super().__init__(context)
        rate_hz, opens_file = context.rate_hz, context.opens_file
        self._n_samples, self._offset = 0, np.float32(0)
        factor = next(each for each in range(max(1, rate_hz // _LOW_RATE_HZ), 0, -1) if rate_hz % each == 0)
        n_bands = count_bands(rate_hz)
        n_low = min(n_bands, _LOW_BANDS) if factor > 1 else n_bands
        self._decimator = _Decimator(factor)
        self._low = _LowBands(rate_hz // factor, _long_windows(rate_hz // factor, n_low), opens_file)
        self._high = _WideBands(rate_hz) if n_low < n_bands else None
        self._peaks = PeakMeter(context)

    @np.errstate(all="ignore")  # a float file may hold anything; such windows are left out
    def feed(self, frame: Frame) -> None:
        if not self._n_samples:
            # It need only be near the true offset: the windows keep the rest out of every band.
            self._offset = np.nan_to_num(frame.samples.mean(), posinf=0, neginf=0)
        piece = piece_index(self._n_samples / frame.rate_hz, opens_file=self.context.opens_file)
        self._n_samples += len(frame.samples)
        audio = frame.patched
        if audio is None:  # NaN drops the windows that touch a dropout
            audio = np.where(frame.gap_weights > 0, frame.samples, np.float32(np.nan))
        self._low.add(self._decimator.push(audio) - self._offset)
        if self._high and frame.spectrum:
            self._high.add(piece, frame.spectrum)
        self._peaks.add(piece, frame)

    @np.errstate(all="ignore")
    def finish(self) -> Row:
        """`power` is (pieces, 1 + bands): the seconds measured, then each band's mean square, with full scale as 1.

        Digital silence, long gaps and broken samples are not measured. A piece with nothing else has 0 seconds.
        """
        lengths_s = np.diff(piece_edges_s(self._n_samples / self.context.rate_hz, opens_file=self.context.opens_file))
        power, share = self._low.finish(len(lengths_s))
        if self._high:
            power = np.hstack([power, self._high.finish(len(lengths_s))])
        table = np.column_stack([lengths_s * share, power]).astype(np.float32)
        table[~np.isfinite(table).all(axis=1)] = 0
        return {"band_scheme": BAND_SCHEME, "power": table} | self._peaks.finish(lengths_s)


class _Method(NamedTuple):
    window: Float32s
    hop: int
    weights: Float32s  # (bands, 2 * bins): from a transform's squared real and imaginary parts to mean squares


class _Decimator:
    def __init__(self, factor: int) -> None:
        n_taps = _FILTER_PHASES * factor
        taps = np.sinc((np.arange(n_taps) - (n_taps - 1) / 2) / factor) * np.kaiser(n_taps, _KAISER_BETA)
        self._taps = (taps / taps.sum()).reshape(_FILTER_PHASES, factor).astype(np.float32)
        self._factor = factor
        self._rest = np.empty(0, np.float32)  # less than a row of samples
        self._waiting = np.empty((_FILTER_PHASES, 0), np.float32)  # products of rows that later outputs still need

    def push(self, block: Float32s) -> Float32s:
        if self._factor == 1:
            return block
        audio = np.concatenate([self._rest, block]) if len(self._rest) else block
        n_rows, n_waiting = len(audio) // self._factor, self._waiting.shape[1]
        self._rest = audio[n_rows * self._factor :]
        phases = np.empty((_FILTER_PHASES, n_waiting + n_rows), np.float32)
        phases[:, :n_waiting] = self._waiting
        np.matmul(self._taps, audio[: n_rows * self._factor].reshape(n_rows, self._factor).T, out=phases[:, n_waiting:])
        n_out = max(0, n_waiting + n_rows - _FILTER_PHASES + 1)
        self._waiting = phases[:, n_out:].copy()
        shifted = rows(phases.ravel(), _FILTER_PHASES, n_out, n_waiting + n_rows + 1)  # each by one more
        return np.asarray(shifted.sum(axis=0))


class _LowBands:
    """Band power averaged over the windows that *begin* in each piece, so nothing earlier leaks into one."""

    def __init__(self, rate_hz: int, method: _Method, opens_file: bool) -> None:
        self._rate_hz, self._method, self._opens_file = rate_hz, method, opens_file
        self._batches = FrameCutter(Framing((_BATCH - 1) * method.hop + len(method.window), _BATCH * method.hop, 1))
        self._n_windows = 0
        self._sums: dict[int, Floats] = {}  # for each piece: windows, usable windows, their bands

    def add(self, block: Float32s) -> None:
        for batch in self._batches.push(block):
            self._measure(batch)

    def finish(self, n_pieces: int) -> tuple[Floats, Floats]:
        """Each piece's band powers, and the share of its windows that were usable."""
        if len(tail := self._batches.tail()) >= len(self._method.window):
            self._measure(tail)
        sums = np.zeros((n_pieces, 2 + len(self._method.weights)))
        for piece, row in self._sums.items():
            sums[piece] = row
        return sums[:, 2:] / sums[:, 1:2], sums[:, 1] / sums[:, 0]

    def _measure(self, audio: Float32s) -> None:
        window, hop, weights = self._method
        n_windows = (len(audio) - len(window)) // hop + 1
        windows = rows(audio, n_windows, len(window), hop)
        parts = scipy.fft.rfft(windows * window, overwrite_x=True).view(np.float32)
        usable = _has_sound(windows) & np.isfinite(parts[:, 0])  # the sum of its samples
        parts[~usable] = 0
        starts_s = (self._n_windows + np.arange(n_windows)) * (hop / self._rate_hz)
        pieces = [piece_index(start_s + 1e-9, opens_file=self._opens_file) for start_s in starts_s.tolist()]
        self._n_windows += n_windows
        for piece in set(pieces):
            inside = slice(first := pieces.index(piece), first + pieces.count(piece))
            sums = self._sums.setdefault(piece, np.zeros(2 + len(weights)))
            sums[:2] += len(usable[inside]), usable[inside].sum()
            sums[2:] += weights @ np.einsum("ij,ij->j", parts[inside], parts[inside])


class _WideBands:
    """Every piece begins on a frame, so no frame lies in two."""

    def __init__(self, rate_hz: int) -> None:
        self._rate_hz = rate_hz
        self._n_bands = count_bands(rate_hz) - _LOW_BANDS
        self._sums: dict[int, Floats] = {}  # for each piece: samples that were not silent, and energies

    def add(self, piece: int, spectrum: FrameSpectrum) -> None:
        parts, n_samples = spectrum.bins.view(np.float32), len(spectrum.audio)
        bands = [parts[band] for band in _wide_bands(self._rate_hz, n_samples)]
        energies = [float(band.dot(band)) * spectrum.scale for band in bands]
        if math.isfinite(sum(energies)):
            self._sums[piece] = self._sums.get(piece, 0) + np.array([spectrum.share, *energies]) * n_samples

    def finish(self, n_pieces: int) -> Floats:
        sums = np.zeros((n_pieces, 1 + self._n_bands))
        for piece, row in self._sums.items():
            sums[piece] = row
        return sums[:, 1:] / sums[:, :1]


@lru_cache(maxsize=4)
def _wide_bands(rate_hz: int, n_samples: int) -> list[slice]:
    """Where each lies among the real and imaginary parts of a spectrum."""
    firsts = 2 * np.ceil(edges_hz(count_bands(rate_hz))[_LOW_BANDS:] * n_samples / rate_hz).astype(int)
    return [slice(*ends) for ends in pairwise(firsts.tolist())]


def _has_sound(windows: Float32s) -> Mask:
    """Which rows are not digital silence."""
    has_sound = np.ptp(windows[:, :64], axis=1) > _SILENCE  # nearly always enough to tell
    return np.asarray(has_sound if has_sound.all() else np.ptp(windows, axis=1) > _SILENCE)


@lru_cache(maxsize=2)
def _long_windows(rate_hz: int, n_bands: int) -> _Method:
    window = np.sin(np.pi * np.arange(rate_hz) / rate_hz) ** 2
    bins_hz, edges = np.arange(rate_hz // 2 + 1), edges_hz(n_bands)[:, None]
    shares = np.repeat((edges[:-1] <= bins_hz) & (bins_hz < edges[1:]), 2, axis=1)
    weights = shares * 2 / (len(window) * np.sum(window**2))
    return _Method(window.astype(np.float32), rate_hz // 2, weights.astype(np.float32))
