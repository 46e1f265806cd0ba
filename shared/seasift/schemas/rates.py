"""Asking for rates and patterns of presence, and their rows."""

from typing import Literal

from pydantic import Field

from seasift.core.bins import BIN_CHOICES, Bin
from seasift.schemas.filters import OfClass
from seasift.schemas.presence import PresenceFilters, Provenance


class RateQuery(PresenceFilters):
    bin: Bin = Field(Bin.HOUR, description=f"{BIN_CHOICES}.")


class RateView(Provenance, OfClass):
    bin: Bin
    effort_s: float | None
    detected_s: float | None
    bins: int = Field(description="Those with effort.", examples=[744])
    positive_bins: int | None = Field(examples=[186])
    rate: float | None = Field(description="positive_bins / bins.", examples=[0.25])
    confirmed_bins: int = Field(description="Of the positive ones, those in which a reviewer heard it.")
    dpm: int | None = Field(description="Minutes with any detection, whatever the rule.")
    minutes_listened: int | None
    dph: int | None = Field(description="Hours with any detection.")
    hours_listened: int | None
    masked_bins: int | None = Field(description="Null for a class that is not probed.", examples=[61])
    unmasked_positive_bins: int | None = Field(examples=[183])
    unmasked_rate: float | None = Field(description="The rate without the masked bins.", examples=[0.268])
    detectability: float | None = Field(description="The mean of the bins', by effort.", examples=[0.84])
    corrected_rate: float | None = Field(
        description="rate / detectability, up to 1. It overcorrects bins that hold many calls.", examples=[0.298]
    )
    corrected_share: float | None = Field(
        description="detected_s / effort_s / detectability, up to 1: the share of time, had it all been quiet."
    )
    rule: str


class PatternQuery(PresenceFilters):
    by: Literal["hour", "light", "month"] = Field(
        "hour", description="hour of day; light: day, civil twilight, night; or month, with all years together."
    )


class PatternView(Provenance, OfClass):
    group: str = Field(
        description="An hour from 0 to 23; day, twilight or night; or a month from 1 to 12.", examples=["night"]
    )
    effort_s: float | None = None
    detected_s: float | None = None
    share: float | None = Field(None, description="detected_s / effort_s. It includes false alarms.")
    dpm: int | None = Field(None, description="Minutes with any detection, whatever the rule.")
    minutes_listened: int | None = Field(None, description="Minutes with any effort.")
    dpm_rate: float | None = Field(None, description="dpm / minutes_listened.", examples=[0.15])
    minutes: int | None = Field(None, description="Minutes with effort enough for a verdict.")
    positive_minutes: int | None = None
    rate: float | None = Field(None, description="positive_minutes / minutes.", examples=[0.12])
    unmasked_minutes: int | None = Field(None, description="Those outside masked hours.")
    unmasked_rate: float | None = None
    detectability: float | None = Field(None, description="The mean of the hours', by effort.", examples=[0.84])
    rule: str
