"""Find the samples that are clipped: at full scale, or piled up where a recorder saturates. Arrays in, arrays out."""

from collections import Counter
from collections.abc import Iterable

import numpy as np

from seasift.acoustics.frontends.filterbank import FRAME_S, Extent
from seasift.core.arrays import Float32s, Integers, Mask

_FULL_SCALE = 1 - 2.0**-15  # the top of 16 bits, which such audio keeps as 24-bit or float
_MIN_SATURATION = 0.1  # from the mean; quieter audio is never looked into, and so costs nothing
_N_SLICES, _SLICE = 16, 0.005  # of the way from an extreme to the mean
# The crest of a sine has 2.4 times as many samples in its top slice as in the next, and noise has fewer.
_PILE_RATIO, _MIN_PILE = 4, 8
_NONE: Integers = np.empty(0, np.int64)


def clipped_samples(audio: Float32s, extent: Extent) -> Integers:
    """The indexes of the clipped ones among a few seconds of samples. Each side of the wave is judged alone."""
    return np.concatenate([_at_limit(audio, limit, extent.mean) for limit in {extent.lowest, extent.highest}])


def is_full_scale(size: Float32s | float) -> Mask | bool:
    """A float file may go beyond 1 unharmed."""
    return (size >= _FULL_SCALE) & (size <= 1)


class ChannelClipping:
    """Counts a segment's clipped samples as they were recorded, where a mean of channels or a gain would hide them."""

    def __init__(self, rate_hz: int) -> None:
        self.by_frame = Counter[int]()
        self._frame_samples, self._position = FRAME_S * rate_hz, 0

    @np.errstate(all="ignore")
    def add(self, channels: Iterable[Float32s]) -> None:
        """Take the next block of each channel. A sample counts once, however many channels clip in it."""
        found = _NONE
        for audio in channels:
            if max(audio.max(), -audio.min()) >= _MIN_SATURATION:
                found = np.union1d(found, clipped_samples(audio, Extent.of(audio)))
        if len(found):
            frames, counts = np.unique((self._position + found) // self._frame_samples, return_counts=True)
            self.by_frame.update(dict(zip(frames.tolist(), counts.tolist(), strict=True)))
        self._position += len(audio)


def _at_limit(audio: Float32s, limit: float, mean: float) -> Integers:
    if is_full_scale(abs(limit)):
        return np.flatnonzero(audio >= _FULL_SCALE if limit > 0 else audio <= -_FULL_SCALE)
    height = limit - mean
    if not _MIN_SATURATION <= min(abs(height), abs(limit)) < np.inf:
        return _NONE
    floor = np.float32(limit - _N_SLICES * _SLICE * height)
    near = np.flatnonzero(audio > floor if height > 0 else audio < floor)
    if len(near) < _MIN_PILE:
        return _NONE
    slices = ((limit - audio[near]) / (_SLICE * height)).astype(np.int64)
    top, *lower = np.bincount(slices, minlength=2).tolist()
    # With nothing on the way up, it is a made-up wave that takes only a few values.
    return near[slices == 0] if top >= _MIN_PILE and top > _PILE_RATIO * max(lower) > 0 else _NONE
