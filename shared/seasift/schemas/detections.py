"""Asking for detections, and their rows."""

from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Literal

from pydantic import AfterValidator, Field, JsonValue, with_config

from seasift.schemas.deployments import Channel
from seasift.schemas.filters import ClassFilters, ListQuery

_MIN_FLOAT4 = 1e-45


def _as_stored(score: float) -> float:
    """Postgres refuses to round a number down to a float4 of zero."""
    return score if score >= _MIN_FLOAT4 else 0.0


class DetectionQuery(ClassFilters, ListQuery):
    min_score: Annotated[float, Field(ge=0, le=1), AfterValidator(_as_stored)] | None = Field(
        None, description="It cannot reach below the threshold."
    )


_EXAMPLE: JsonValue = {
    "id": "5be0c2a71d904f3a9c41",
    "site": "Tolsta",
    "class": "clicks",
    "start": "2019-03-01T04:02:09Z",
    "end": "2019-03-01T04:02:18Z",
    "score": 0.9812,
    "file": "67416073.190301040000.wav",
    "offset_s": 129.0,
    "duration_s": 9.0,
    "channel": 1,
    "recording": 5,
    "deployment": 1,
    "model": "3f9c1b7a52de",
    "threshold": 0.6,
    "review": "unreviewed",
}


@with_config(json_schema_extra={"examples": [_EXAMPLE]})
@dataclass(kw_only=True, slots=True)
class DetectionView:
    id: Annotated[str, Field(description="Made from the deployment, file, channel, model, class and first sample.")]
    site: str
    class_name: Annotated[str, Field(alias="class")]
    start: datetime
    end: datetime
    score: Annotated[float, Field(description="Of its best frame.")]
    file: str
    offset_s: Annotated[float, Field(description="Where it starts in the file's audio.")]
    duration_s: float
    channel: Channel
    recording: int
    deployment: int
    model: str
    threshold: float
    review: Annotated[
        Literal["confirmed", "unreviewed"], Field(description="Confirmed if a reviewer heard the class in it.")
    ]
