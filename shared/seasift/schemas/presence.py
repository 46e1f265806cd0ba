"""Asking for presence, and its rows."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import Annotated, Literal

from pydantic import Field

from seasift.core.bins import BIN_CHOICES, Bin
from seasift.schemas.filters import OfClass
from seasift.schemas.masking import MaskingFields, MaskingQuery, PresenceMaskingFields
from seasift.schemas.paging import PageQuery
from seasift.schemas.states import Validation

_VALIDATION_HELP = "Unvalidated until a random sample has been reviewed at the site; failed if its precision is poor."


class PresenceFilters(MaskingQuery):
    min_detected_s: float | None = Field(
        None, ge=0, le=3e6, description="Your own rule: a bin is positive with this many seconds detected."
    )


@dataclass(kw_only=True)
class Provenance:
    """What every row of a finding says of itself, so that it cannot travel without it."""

    model: str
    validation: Annotated[Validation, Field(description=_VALIDATION_HELP)]
    failed_classes: Annotated[str | None, Field(description="Those of its classes that failed, with commas.")] = None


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


@dataclass(kw_only=True)
class Period:
    start: Annotated[datetime, Field(examples=["2019-03-01T04:00:00Z"])]
    end: Annotated[datetime, Field(examples=["2019-03-01T05:00:00Z"])]
    # With its offset attached, R would turn it back into UTC on reading.
    local_start: Annotated[
        str, Field(description="By the clocks of the zone asked for.", examples=["2019-03-01T04:00:00"])
    ]
    utc_offset_h: float


@dataclass(kw_only=True)
class BinPresence(MaskingFields):
    """Where there was no effort, every figure is null."""

    status: Annotated[
        Status, Field(description="`too_short` has effort, but too little for the rule. It is not absence.")
    ]
    effort_s: Annotated[float | None, Field(examples=[1200.0])] = None
    detected_s: Annotated[float | None, Field(examples=[96.0])] = None
    confirmed_s: Annotated[
        float | None, Field(description="Time in which a reviewer heard it. Any makes it positive.")
    ] = None
    review: Annotated[Literal["confirmed", "unreviewed"] | None, Field(description="Null unless it is positive.")] = (
        None
    )
    evidence: Annotated[
        float | None,
        Field(description="The best class's points by the rule; seconds under `min_detected_s`.", examples=[144.0]),
    ] = None
    evidence_needed: Annotated[
        float | None, Field(description="This much makes the bin positive.", examples=[30.0])
    ] = None
    minutes: Annotated[int | None, Field(description="Minutes with effort enough for a verdict.")] = None
    positive_minutes: int | None = None
    dpm: Annotated[
        int | None, Field(description="Detection-positive minutes: those with any detection, whatever the rule.")
    ] = None
    minutes_listened: Annotated[int | None, Field(description="Minutes with any effort.")] = None
    dph: Annotated[int | None, Field(description="Detection-positive hours. Null for bins under an hour.")] = None
    hours_listened: Annotated[int | None, Field(description="Hours with any effort. Null for bins under an hour.")] = (
        None
    )


@dataclass(kw_only=True, slots=True)
class PresenceView(Provenance, PresenceMaskingFields, BinPresence, Period, OfClass):
    hours: Annotated[
        int | None, Field(description="Hours with effort enough for a verdict. Null for bins under an hour.")
    ] = None
    positive_hours: int | None = None
    rule: str
