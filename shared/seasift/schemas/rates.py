"""Asking for rates and patterns of presence, and their rows."""

from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import Field

from seasift.core.bins import BIN_CHOICES, Bin
from seasift.schemas.filters import OfClass
from seasift.schemas.presence import PresenceFilters, Provenance


class RateQuery(PresenceFilters):
    bin: Bin = Field(Bin.HOUR, description=f"{BIN_CHOICES}.")


@dataclass(kw_only=True)
class RateView(Provenance, OfClass):
    bin: Bin
    effort_s: float | None
    detected_s: float | None
    bins: Annotated[int, Field(description="Those with effort.", examples=[744])]
    positive_bins: Annotated[int | None, Field(examples=[186])]
    rate: Annotated[float | None, Field(description="positive_bins / bins.", examples=[0.25])]
    confirmed_bins: Annotated[int, Field(description="Of the positive ones, those in which a reviewer heard it.")]
    dpm: Annotated[int | None, Field(description="Minutes with any detection, whatever the rule.")]
    minutes_listened: int | None
    dph: Annotated[int | None, Field(description="Hours with any detection.")]
    hours_listened: int | None
    masked_bins: Annotated[int | None, Field(description="Null for a class that is not probed.", examples=[61])]
    unmasked_positive_bins: Annotated[int | None, Field(examples=[183])]
    unmasked_rate: Annotated[float | None, Field(description="The rate without the masked bins.", examples=[0.268])]
    detectability: Annotated[float | None, Field(description="The mean of the bins', by effort.", examples=[0.84])]
    corrected_rate: Annotated[
        float | None,
        Field(
            description="rate / detectability, up to 1. It overcorrects bins that hold many calls.", examples=[0.298]
        ),
    ]
    corrected_share: Annotated[
        float | None,
        Field(description="detected_s / effort_s / detectability, up to 1: the share of time, had it all been quiet."),
    ]
    rule: str


class PatternQuery(PresenceFilters):
    by: Literal["hour", "light", "month"] = Field(
        "hour", description="hour of day; light: day, civil twilight, night; or month, with all years together."
    )


@dataclass(kw_only=True)
class PatternView(Provenance, OfClass):
    group: Annotated[
        str,
        Field(description="An hour from 0 to 23; day, twilight or night; or a month from 1 to 12.", examples=["night"]),
    ]
    effort_s: float | None = None
    detected_s: float | None = None
    share: Annotated[float | None, Field(description="detected_s / effort_s. It includes false alarms.")] = None
    dpm: Annotated[int | None, Field(description="Minutes with any detection, whatever the rule.")] = None
    minutes_listened: Annotated[int | None, Field(description="Minutes with any effort.")] = None
    dpm_rate: Annotated[float | None, Field(description="dpm / minutes_listened.", examples=[0.15])] = None
    minutes: Annotated[int | None, Field(description="Minutes with effort enough for a verdict.")] = None
    positive_minutes: int | None = None
    rate: Annotated[float | None, Field(description="positive_minutes / minutes.", examples=[0.12])] = None
    unmasked_minutes: Annotated[int | None, Field(description="Those outside masked hours.")] = None
    unmasked_rate: float | None = None
    detectability: Annotated[float | None, Field(description="The mean of the hours', by effort.", examples=[0.84])] = (
        None
    )
    rule: str
