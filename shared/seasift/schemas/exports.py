"""Asking for clips, and for the report."""

from typing import Literal

from pydantic import Field

from seasift.schemas.detections import DetectionQuery
from seasift.schemas.filters import Filters
from seasift.schemas.presence import PresenceFilters


class ClipQuery(DetectionQuery):
    max_s: float = Field(
        30, ge=1, le=120, description="Of a longer detection, only this much from its start: 1 to 120."
    )


class ReportQuery(PresenceFilters):
    title: str = Field("Passive acoustic monitoring report", max_length=200, description="The report's heading.")


class PamscapesQuery(Filters):
    statistic: Literal["mean", "median"] = Field("mean", description="Of an hour's minutes: mean (of power) or median.")
