"""Measure the zero-to-peak value and the share of clipped samples of each piece of the levels."""

from collections import Counter, defaultdict

import numpy as np

from seasift.acoustics.analyser import SegmentContext
from seasift.acoustics.clipping import clipped_samples, is_full_scale
from seasift.acoustics.frontends.filterbank import Extent
from seasift.acoustics.frontends.frame import Frame
from seasift.acoustics.results import Row
from seasift.core.arrays import Floats

MIN_CLIPPED_SAMPLES = 3  # to flag a segment: normalising a file, or one glitch, leaves a sample or two at full scale


class PeakMeter:
    """A part of the level meter. It takes the extremes and the mean that a frame's spectrum has already found."""

    def __init__(self, context: SegmentContext) -> None:
        self._context = context
        self._pieces: list[int] = []  # of each frame
        self._peaks = defaultdict[int, float](float)  # by piece
        self._clipped = Counter[int]()  # by frame

    def add(self, piece: int, frame: Frame) -> None:
        self._pieces.append(piece)
        audio = frame.samples
        if (spectrum := frame.spectrum) and spectrum.audio is audio and np.isfinite(spectrum.extent.mean):
            extent = spectrum.extent
        else:  # a dropout is no sound, though it may lie far from the offset; a stay at full scale looks like one
            audio = audio[np.isfinite(audio) & ((frame.gap_weights > 0) | is_full_scale(np.abs(audio)))]
            if not len(audio):
                return
            extent = Extent.of(audio)
        self._peaks[piece] = max(self._peaks[piece], extent.highest - extent.mean, extent.mean - extent.lowest)
        if not self._context.channel_clipping:
            self._clipped[len(self._pieces) - 1] = len(clipped_samples(audio, extent))

    def finish(self, lengths_s: Floats) -> Row:
        """`peaks` is (pieces, 2): the furthest that a sample lay from its frame's mean, and the share clipped."""
        recorded = self._context.channel_clipping
        clipped = recorded.by_frame if recorded else self._clipped
        table = np.zeros((len(lengths_s), 2))
        table[list(self._peaks), 0] = list(self._peaks.values())
        for frame, piece in enumerate(self._pieces):
            table[piece, 1] += clipped[frame]
        table[:, 1] /= lengths_s * self._context.rate_hz
        return {"peaks": table.astype(np.float32), "clipped": clipped.total() >= MIN_CLIPPED_SAMPLES}
