"""What the pass over a file gives."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from seasift.acoustics.audio.header import Segment
from seasift.core.arrays import Float32s


@dataclass(frozen=True)
class ScoredSegment:
    segment: Segment
    n_samples: int
    scores: Float32s  # (frames, classes); NaN is no effort
    probes: NDArray[np.void]
    levels: Float32s


@dataclass(frozen=True)
class ScoredFile:
    rate_hz: int
    segments: list[ScoredSegment]
    flags: list[str]
    lost_s: dict[str, float] = field(default_factory=dict)  # no effort, by cause

    @property
    def duration_s(self) -> float:
        return sum(part.n_samples for part in self.segments) / self.rate_hz
