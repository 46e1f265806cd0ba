"""What passes between a worker and its scoring process."""

from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from seasift.acoustics.audio.header import Segment
from seasift.acoustics.codes.projection import Projection
from seasift.acoustics.results import Row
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
    tables: set[str]  # the facts that are wanted
    stored: dict[int, dict[str, Row]]  # those that need not be measured again, by segment and table
    model_sha256: str
    gain_db: float
    spool_dir: Path | None
    provider: str
    projection: Projection | None = None  # if codes are wanted
    probes: list[NDArray[np.void]] | None = None  # by segment, where codes are wanted for scores that are stored
    starts_us: tuple[int, ...] = ()  # the true time of each segment
    onnx: bytes | None = None  # None: the process has this model loaded
    keep_loaded: tuple[str, ...] = ()  # the models that it must not drop
