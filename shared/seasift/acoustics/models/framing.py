"""Where the frames of a segment lie, in the file's own samples."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from seasift.core.arrays import Float32s, Integers
from seasift.schemas.cards import Card

MIN_TAIL_S = 1.0  # less than this, mirrored out to a frame, says too little to count as effort


@dataclass(frozen=True)
class Framing:
    """Frame n starts n hops in. One last, short frame takes what the whole frames leave, if that is enough."""

    frame_samples: int
    hop_samples: int
    min_tail_samples: int

    @classmethod
    def of(cls, card: Card, rate_hz: int) -> Self:
        lengths_s = card.frame_s, card.hop_s, min(MIN_TAIL_S, card.frame_s)
        return cls(*(max(1, round(length_s * rate_hz)) for length_s in lengths_s))

    def count_whole(self, n_samples: int) -> int:
        return max(0, (n_samples - self.frame_samples) // self.hop_samples + 1)

    def count(self, n_samples: int) -> int:
        whole = self.count_whole(n_samples)
        overlap = max(0, self.frame_samples - self.hop_samples) if whole else 0
        left_over = n_samples - whole * self.hop_samples - overlap
        return whole + (left_over >= self.min_tail_samples)

    def bounds(self, n_samples: int) -> tuple[Integers, Integers]:
        """Each frame's first sample and the one after its last; a tail ends where the audio does."""
        starts = np.arange(self.count(n_samples), dtype=np.int64) * self.hop_samples
        return starts, np.minimum(starts + self.frame_samples, n_samples)

    def lengths(self, n_samples: int) -> Integers:
        """The samples that each frame stands for. Where frames overlap, a sample counts once."""
        starts, ends = self.bounds(n_samples)
        return np.asarray(np.minimum(ends, np.append(starts[1:], ends[-1:])) - starts)


class FrameCutter:
    """Cuts blocks of any size into read-only frames. A block that is exactly one frame is passed on as it is."""

    def __init__(self, framing: Framing) -> None:
        self.framing = framing
        self.n_samples = 0
        self._buffer = np.empty(framing.frame_samples, np.float32)
        self._filled = 0  # negative while passing over the gap between frames that do not touch

    def push(self, block: Float32s) -> Iterator[Float32s]:
        """The frames that this block completes."""
        size, hop = self.framing.frame_samples, self.framing.hop_samples
        self.n_samples += len(block)
        if not self._filled and len(block) == size == hop:
            yield block
            return
        while len(block):
            taken = min(len(block), size - self._filled if self._filled >= 0 else -self._filled)
            if self._filled >= 0:
                self._buffer[self._filled : self._filled + taken] = block[:taken]
            block, self._filled = block[taken:], self._filled + taken
            if self._filled == size:
                frame = self._buffer
                frame.flags.writeable = False
                yield frame
                self._buffer, self._filled = np.empty_like(frame), size - hop
                self._buffer[: max(self._filled, 0)] = frame[hop:]

    def tail(self) -> Float32s:
        """The last, short frame. It is empty if the whole frames leave too little."""
        has_tail = self.framing.count(self.n_samples) > self.framing.count_whole(self.n_samples)
        return self._buffer[: self._filled if has_tail else 0]

    def frames(self, blocks: Iterable[Float32s]) -> Iterator[Float32s]:
        """All the frames of a segment, with its tail mirrored out."""
        for block in blocks:
            yield from self.push(block)
        if len(tail := self.tail()):
            yield mirror_out(tail, self.framing.frame_samples)


def mirror_out(tail: Float32s, frame_samples: int) -> Float32s:
    """Fill a frame with a short tail, forwards and backwards in turn: no step, and nothing stretched."""
    return np.pad(tail, (0, frame_samples - len(tail)), mode="symmetric")
