"""Asking for encounters, and their rows."""

from dataclasses import dataclass
from datetime import datetime
from typing import Annotated

from pydantic import Field

from seasift.schemas.filters import ClassFilters, OfClass
from seasift.schemas.paging import PageQuery
from seasift.schemas.presence import Provenance


class EncounterQuery(ClassFilters, PageQuery):
    gap_s: float = Field(600, ge=0, le=1e6, description="Detections this far apart, or nearer, are joined. Up to 1e6.")
    min_detected_s: float | None = Field(
        None, ge=0, le=1e9, description="Your own rule: an encounter counts with this many seconds detected."
    )


@dataclass(kw_only=True)
class EncounterView(Provenance, OfClass):
    start: Annotated[datetime, Field(examples=["2019-03-01T23:59:54Z"])]
    end: Annotated[datetime, Field(examples=["2019-03-02T00:14:06Z"])]
    duration_s: float
    effort_s: Annotated[float, Field(description="How much of it was listened to.")]
    detected_s: float
    confirmed_s: Annotated[float, Field(description="Time in which a reviewer heard it.")]
    evidence: Annotated[
        float, Field(description="The best class's points by the rule; seconds under `min_detected_s`.")
    ]
    detections: int
    top_score: Annotated[float | None, Field(description="Null if only a reviewer heard it.")]
    rule: str
