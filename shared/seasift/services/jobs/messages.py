"""What passes between a worker and its scoring process."""

from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from seasift.acoustics.audio.header import Segment
from seasift.inputs.archive.sources import Entry


class Phase(StrEnum):
    STARTING = "starting"
    FETCHING = "fetching"
    DECODING = "decoding"


@dataclass(frozen=True)
class Assignment:
    source: str
    roots: list[str] | None
    entry: Entry
    identity: str | None
    segments: list[Segment]  # as the scan found them: a recorder's log may place gaps that the file does not show
    channel: int
    gain_db: float
    spool_dir: Path | None
    provider: str
    onnx: bytes | None = None  # None: the same model as last time


@dataclass(frozen=True)
class ScoredSegment:
    segment: Segment
    n_samples: int
    scores: NDArray[np.float32]  # (frames, classes); NaN is no effort
    probes: NDArray[np.void]
    levels: NDArray[np.float32]


@dataclass(frozen=True)
class ScoredFile:
    rate_hz: int
    segments: list[ScoredSegment]
    flags: list[str]
    lost_s: dict[str, float] = field(default_factory=dict)  # no effort, by cause

    @property
    def duration_s(self) -> float:
        return sum(part.n_samples for part in self.segments) / self.rate_hz
