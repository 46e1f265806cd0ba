"""What passes between a worker and its scoring process."""

from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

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
