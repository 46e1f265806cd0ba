"""Asking for sound levels, and their rows."""

import re
from dataclasses import dataclass, field
from datetime import datetime
from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from seasift.core.bins import BIN_CHOICES, Bin
from seasift.core.fields import Input, split_at_commas
from seasift.schemas.filters import Filters, OfSite
from seasift.schemas.paging import PageQuery

UnitName = Literal["dB re 1 uPa", "dBFS"]


def _statistic(name: str) -> str:
    if not re.fullmatch(r"mean|median|max|[pl](100|\d\d?(\.\d)?)", name.lower(), re.ASCII):
        raise ValueError("must be mean, median, max, a percentile such as p5, or an exceedance level such as L95")
    return name.lower().replace("l", "L")


Statistics = Annotated[list[Annotated[str, AfterValidator(_statistic)]], BeforeValidator(split_at_commas)]


def percentile_of(statistic: str) -> float:
    """Of any statistic but the mean. L95 is exceeded 95% of the time, and so is the 5th percentile."""
    if statistic in {"median", "max"}:
        return 50 if statistic == "median" else 100
    return round(100 - float(statistic[1:]), 1) if statistic.startswith("L") else float(statistic[1:])


def _bin_or_all(name: object) -> Bin | Literal["all"]:
    try:
        return "all" if str(name).strip().lower() == "all" else Bin(str(name))
    except ValueError:
        raise ValueError(f"must be {BIN_CHOICES}; or all") from None


class Limits(Input):
    low_hz: float = Field(10, ge=9, le=288_000, description="Broadband begins with the band that holds this.")
    high_hz: float | None = Field(
        None,
        ge=9,
        le=288_000,
        description="And ends with this one's. By default the highest that all the site's files and curves hold.",
    )


class LevelQuery(Filters, Limits, PageQuery):
    bin: Annotated[Bin | Literal["all"], BeforeValidator(_bin_or_all)] = Field(
        Bin.HOUR, description=f"{BIN_CHOICES}; or all, for the whole period."
    )
    statistic: Statistics = Field(
        ["mean"],
        min_length=1,
        max_length=20,
        description="mean (of power); or, of the minutes' levels, median, max, percentiles such as p5, and exceedance "
        "levels such as L95, which is p5.",
    )


@dataclass(kw_only=True)
class LevelView(OfSite):
    deployment: Annotated[
        int | None, Field(description="Null where a site's calibrated deployments are taken together.")
    ]
    start: datetime
    end: datetime
    measured_s: float
    statistic: Annotated[str, Field(examples=["mean"])]
    unit: UnitName
    broadband_db: Annotated[
        float | None, Field(description="The sum of the bands from low_hz to high_hz.", examples=[104.2])
    ]
    broadband_s: Annotated[float, Field(description="The part of measured_s that has a broadband level.")]
    low_hz: Annotated[float, Field(examples=[8.9])]
    high_hz: Annotated[float, Field(examples=[44668.4])]
    omitted_bands: Annotated[
        list[str], Field(description="Those between low_hz and high_hz that broadband lacks, since they are unusable.")
    ] = field(default_factory=list)
    peak_db: Annotated[
        float | None, Field(description="Zero to peak, over all frequencies, whatever the statistic.", examples=[131.7])
    ] = None
    clipped_share: Annotated[float | None, Field(description="Of the samples, from 0 to 1.", examples=[0])] = None
    bands: Annotated[
        dict[str, float | None], Field(description="By nominal centre in Hz.", examples=[{"63": 88.1, "80": 89.4}])
    ]
