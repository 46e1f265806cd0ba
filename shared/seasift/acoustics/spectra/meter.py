"""Measure hybrid millidecade spectra in a stream of audio. Arrays in, arrays out.

It is Welch's method within each UTC minute: Hann windows of 1 s that overlap by half, with no detrending.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import count

import numpy as np
import scipy  # its parts load on first use
from numpy.typing import NDArray

from seasift.acoustics.analyser import Analyser, Fact, SegmentContext
from seasift.acoustics.frontends.frame import Frame
from seasift.acoustics.results import SPECTRA_TABLE, Row
from seasift.acoustics.spectra.bands import BandAverager
from seasift.acoustics.spectra.pieces import LEVEL, OPENING_S, PIECE, PIECE_S, pack_levels
from seasift.core.arrays import Float32s, Integers
from seasift.core.spans import MINUTE_US, SECOND_US

_BATCH = 4  # windows transformed together share the processor's vector lanes; more would leave the cache


@dataclass
class _Piece:
    start: int
    minute_end: int
    reach: int = 0
    n_windows: int = 0
    n_measured: int = 0
    levels: NDArray[np.int16] | None = None


class SpectrumMeter(Analyser):
    writes = Fact(SPECTRA_TABLE, version=1, is_switched_on=lambda settings: settings.spectra == "millidecade")

    def __init__(self, context: SegmentContext) -> None:
        super().__init__(context)
        self._spectra = MinuteSpectra(context.rate_hz, context.start_us, opens_file=context.opens_file)

    def feed(self, frame: Frame) -> None:
        self._spectra.add(frame)

    def finish(self) -> Row:
        return dict(zip(("pieces", "levels"), self._spectra.finish(), strict=True))


class MinuteSpectra:
    """Cuts unbroken audio that begins at the true time `start_us` into windows, and the windows into pieces."""

    def __init__(self, rate_hz: int, start_us: int, *, opens_file: bool) -> None:
        self._rate_hz = rate_hz
        self._windows = _windows(rate_hz, start_us, opens_file)
        self._next = next(self._windows)
        self._n_samples = 0
        self._rest = np.empty(0, np.float32)  # from the next window's start
        self._gaps = np.empty((0, 2), np.int64)  # the dropouts that a window may yet touch
        self._pieces: list[_Piece] = []
        self._sums = _PowerSums(rate_hz)

    @np.errstate(all="ignore")  # a float file may hold anything; such windows are left out
    def add(self, frame: Frame) -> None:
        first, joint = self._n_samples - len(self._rest), self._n_samples
        self._gaps = np.vstack([self._gaps[self._gaps[:, 1] > first], frame.gaps + self._n_samples])
        self._n_samples += len(frame.samples)
        while (end := self._next[0] + self._rate_hz) <= self._n_samples:
            start, piece_start, minute_end = self._next
            if not self._pieces or self._pieces[-1].start != piece_start:
                self._pieces.append(_Piece(piece_start, minute_end))
            piece = self._pieces[-1]
            piece.reach, piece.n_windows = end, piece.n_windows + 1
            if not _touches(self._gaps, start, end):
                self._sums.add(piece, self._rest[start - first :], frame.samples[max(0, start - joint) : end - joint])
            self._next = next(self._windows)
        start = self._next[0]
        self._rest = np.concatenate([self._rest[start - first :], frame.samples[max(0, start - joint) :]])

    @np.errstate(all="ignore")
    def finish(self) -> tuple[NDArray[np.void], NDArray[np.int16]]:
        """Records of PIECE, and their levels as (pieces, bands). Pieces with nothing measured are left out."""
        self._sums.finish()
        ends = [*(each.start for each in self._pieces[1:]), self._n_samples]
        kept = [(each, end) for each, end in zip(self._pieces, ends, strict=False) if each.levels is not None]
        pieces = [
            (each.start, min(end, each.minute_end), each.reach, each.n_windows, each.n_measured) for each, end in kept
        ]
        return np.array(pieces, PIECE), np.array([each.levels for each, _ in kept], LEVEL)


class _PowerSums:
    """Transforms windows in batches and sums their power bin by bin, so that bands are formed once for each piece."""

    def __init__(self, rate_hz: int) -> None:
        self._rate_hz = rate_hz
        self._hann, self._bands = _method(rate_hz)
        self._batch = np.empty((_BATCH, rate_hz), np.float32)
        self._waiting: list[_Piece] = []  # for each filled row of the batch
        self._piece: _Piece | None = None
        self._squares = np.zeros(2 * (rate_hz // 2 + 1), np.float32)  # of real and imaginary parts, in turn

    def add(self, piece: _Piece, head: Float32s, tail: Float32s) -> None:
        """Take a window in two parts, so that frames need not be joined."""
        row, joint = self._batch[len(self._waiting)], len(head)
        np.multiply(head, self._hann[:joint], out=row[:joint])
        np.multiply(tail, self._hann[joint:], out=row[joint:])
        self._waiting.append(piece)
        if len(self._waiting) == _BATCH:
            self._transform()

    def finish(self) -> None:
        if self._waiting:
            self._transform()
        self._close_piece()

    def _transform(self) -> None:
        parts = scipy.fft.rfft(self._batch[: len(self._waiting)]).view(np.float32)
        for piece, row in zip(self._waiting, parts, strict=True):
            if piece is not self._piece:
                self._close_piece()
                self._piece = piece
            row *= row
            if np.isfinite(row[0]):  # the sum of its samples
                self._squares += row
                piece.n_measured += 1
        self._waiting = []

    def _close_piece(self) -> None:
        if not (self._piece and self._piece.n_measured):
            return
        density = (self._squares[::2] + self._squares[1::2]).astype(np.float64)
        density[1 : (self._rate_hz + 1) // 2] *= 2  # all but 0 Hz and half the rate have a mirror image
        density = self._bands.average(density) / self._piece.n_measured
        if np.isfinite(density).all() and density.any():
            self._piece.levels = pack_levels(density)
        self._squares[:] = 0


def _windows(rate_hz: int, start_us: int, opens_file: bool) -> Iterator[tuple[int, int, int]]:
    """The first sample of each window, that of its piece, and the end of its minute. None spans two minutes."""
    hop, minute = (rate_hz + 1) // 2, rate_hz * MINUTE_US // SECOND_US
    opening = [cut_s * rate_hz for cut_s in OPENING_S if opens_file]
    for minute_start in count(-round(start_us % MINUTE_US * rate_hz / SECOND_US), minute):
        for start in range(max(0, minute_start), minute_start + minute - rate_hz + 1, hop):
            quarter = start - (start - minute_start) % (PIECE_S * rate_hz)
            yield start, max(0, quarter, *(cut for cut in opening if cut <= start)), minute_start + minute


def _touches(runs: Integers, start: int, end: int) -> bool:
    return bool(len(runs) and ((runs[:, 0] < end) & (runs[:, 1] > start)).any())


@lru_cache(maxsize=2)
def _method(rate_hz: int) -> tuple[Float32s, BandAverager]:
    """The window is scaled so that a bin's squared size is a two-sided density."""
    hann = np.sin(np.pi * np.arange(rate_hz) / rate_hz) ** 2
    return (hann / np.sqrt(rate_hz * (hann @ hann))).astype(np.float32), BandAverager(rate_hz)
