"""Asking for presence, and its rows."""

from datetime import datetime
from enum import StrEnum
from typing import Literal

from pydantic import BaseModel, Field

from seasift.core.bins import BIN_CHOICES, Bin
from seasift.schemas.filters import OfClass
from seasift.schemas.masking import MaskingFields, MaskingQuery, PresenceMaskingFields
from seasift.schemas.paging import PageQuery
from seasift.schemas.states import Validation


class PresenceFilters(MaskingQuery):
    min_detected_s: float | None = Field(
        None, ge=0, le=3e6, description="Your own rule: a bin is positive with this many seconds detected."
    )


class Provenance(BaseModel):
    """What every row of a finding says of itself, so that it cannot travel without it."""

    model: str
    validation: Validation = Field(
        description="Unvalidated until a random sample has been reviewed at the site; failed if its precision is poor."
    )
    failed_classes: str | None = Field(None, description="Those of its classes that failed, with commas.")


class Status(StrEnum):
    DETECTED = "detected"
    NOT_DETECTED = "not_detected"
    TOO_SHORT = "too_short"
    NO_EFFORT = "no_effort"

    @property
    def is_verdict(self) -> bool:
        return self in {Status.DETECTED, Status.NOT_DETECTED}


class PresenceQuery(PresenceFilters, PageQuery):
    bin: Bin = Field(Bin.HOUR, description=f"{BIN_CHOICES}.")


class Period(BaseModel):
    start: datetime = Field(examples=["2019-03-01T04:00:00Z"])
    end: datetime = Field(examples=["2019-03-01T05:00:00Z"])
    # With its offset attached, R would turn it back into UTC on reading.
    local_start: str = Field(description="By the clocks of the zone asked for.", examples=["2019-03-01T04:00:00"])
    utc_offset_h: float


class BinPresence(MaskingFields):
    """Where there was no effort, every figure is null."""

    status: Status = Field(description="`too_short` has effort, but too little for the rule. It is not absence.")
    effort_s: float | None = Field(None, examples=[1200.0])
    detected_s: float | None = Field(None, examples=[96.0])
    confirmed_s: float | None = Field(None, description="Time in which a reviewer heard it. Any makes it positive.")
    review: Literal["confirmed", "unreviewed"] | None = Field(None, description="Null unless it is positive.")
    evidence: float | None = Field(
        None, description="Points in the best 60 s of the best class; seconds under `min_detected_s`.", examples=[144.0]
    )
    evidence_needed: float | None = Field(None, description="This much makes the bin positive.", examples=[30.0])
    minutes: int | None = Field(None, description="Minutes with effort enough for a verdict.")
    positive_minutes: int | None = None
    dpm: int | None = Field(
        None, description="Detection-positive minutes: those with any detection, whatever the rule."
    )
    minutes_listened: int | None = Field(None, description="Minutes with any effort.")
    dph: int | None = Field(None, description="Detection-positive hours. Null for bins under an hour.")
    hours_listened: int | None = Field(None, description="Hours with any effort. Null for bins under an hour.")


class PresenceView(Provenance, PresenceMaskingFields, BinPresence, Period, OfClass):
    hours: int | None = Field(None, description="Hours with effort enough for a verdict. Null for bins under an hour.")
    positive_hours: int | None = None
    rule: str
