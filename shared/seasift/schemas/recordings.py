"""Asking for recordings, and their rows."""

from dataclasses import dataclass
from datetime import datetime
from typing import Annotated

from pydantic import Field, JsonValue, with_config

from seasift.schemas.deployments import Channel
from seasift.schemas.filters import ListQuery
from seasift.schemas.states import FileState


class RecordingQuery(ListQuery):
    state: FileState | None = Field(None, description="pending, done, failed or skipped.")


@dataclass(kw_only=True, slots=True)
class ClassSummary:
    """All null where the class had no effort."""

    effort_s: float | None = None
    detected_s: float | None = None
    frames: int | None = None
    frames_detected: int | None = None
    share: Annotated[float | None, Field(description="frames_detected / frames.")] = None
    top_score: float | None = None


_EXAMPLE: JsonValue = {
    "id": 5,
    "site": "Tolsta",
    "deployment": 1,
    "file": "67416073.190301040000.wav",
    "start": "2019-03-01T04:00:00Z",
    "start_origin": "name",
    "duration_s": 1200.0,
    "effort_s": 1200.0,
    "state": "done",
    "flags": [],
    "rate_hz": 96000,
    "channel": 1,
    "model": "3f9c1b7a52de",
    "classes": {
        "clicks": {
            "effort_s": 1200.0,
            "detected_s": 9.0,
            "frames": 400,
            "frames_detected": 3,
            "share": 0.0075,
            "top_score": 0.9812,
        }
    },
}


@with_config(json_schema_extra={"examples": [_EXAMPLE]})
@dataclass(kw_only=True, slots=True)
class RecordingView:
    id: int
    site: str
    deployment: int
    file: str
    start: datetime | None
    start_origin: Annotated[str | None, Field(description="Where the start came from: the name, a log or a header.")]
    name_difference_s: Annotated[
        float | None, Field(description="The name's time minus that of the log or header.")
    ] = None
    duration_s: Annotated[float | None, Field(description="Audio that the file really holds.")]
    effort_s: Annotated[float | None, Field(description="Seconds scored for any class. Null if none were.")]
    state: FileState
    problem: Annotated[str | None, Field(description="Why it failed or was skipped.")] = None
    flags: list[str]
    rate_hz: int | None
    channel: Channel
    model: str
    classes: dict[str, ClassSummary]
