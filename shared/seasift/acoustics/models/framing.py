"""Where the frames of a segment lie, in the file's own samples."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np

from seasift.core.arrays import Float32s, Integers

if TYPE_CHECKING:
    from seasift.schemas.cards import Card

MIN_TAIL_S = 1.0  # less than this, mirrored out to a frame, says too little to count as effort


@dataclass(frozen=True)
class Framing:
    """Frame n starts n hops in. One last, short frame takes what the whole frames leave, if that is enough."""

    frame_samples: int
    hop_samples: int
    min_tail_samples: int

    @classmethod
    def of(cls, card: "Card", rate_hz: int) -> Self:
        lengths_s = card.frame_s, card.hop_s, min(MIN_TAIL_S, card.frame_s)
        return cls(*(max(1, round(length_s * rate_hz)) for length_s in lengths_s))

    def count(self, n_samples: int) -> int:
        whole = max(0, (n_samples - self.frame_samples) // self.hop_samples + 1)
        overlap = max(0, self.frame_samples - self.hop_samples) if whole else 0
        left_over = n_samples - whole * self.hop_samples - overlap
        return whole + (left_over >= self.min_tail_samples)

    def bounds(self, n_samples: int) -> tuple[Integers, Integers]:
        """Each frame's first sample and the one after its last; a tail ends where the audio does."""
        starts = np.arange(self.count(n_samples), dtype=np.int64) * self.hop_samples
        return starts, np.minimum(starts + self.frame_samples, n_samples)


class FrameCutter:
    """Cuts blocks of any size into frames, in one buffer: each frame is valid until the next is asked for."""

    def __init__(self, framing: Framing) -> None:
        self.framing = framing
        self.n_samples = 0

    def frames(self, blocks: Iterable[Float32s]) -> Iterator[Float32s]:
        size, hop = self.framing.frame_samples, self.framing.hop_samples
        buffer = np.empty(size, np.float32)
        n_frames = 0
        filled = 0  # negative while passing over the gap between frames that do not touch
        for block in blocks:
            self.n_samples += len(block)
            if not filled and len(block) == size == hop:  # as the level meter hands them on
                yield block
                n_frames += 1
                continue
            while len(block):
                taken = min(len(block), size - filled if filled >= 0 else -filled)
                if filled >= 0:
                    buffer[filled : filled + taken] = block[:taken]
                block, filled = block[taken:], filled + taken
                if filled == size:
                    yield buffer
                    n_frames += 1
                    filled -= hop
                    buffer[: max(filled, 0)] = buffer[hop:]
        if n_frames < self.framing.count(self.n_samples):
            yield mirror_out(buffer[:filled], size)


def mirror_out(tail: Float32s, frame_samples: int) -> Float32s:
    """Fill a frame with a short tail, forwards and backwards in turn: no step, and nothing stretched."""
    return np.pad(tail, (0, frame_samples - len(tail)), mode="symmetric")
