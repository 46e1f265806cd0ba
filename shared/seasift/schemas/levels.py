"""Asking for sound levels, and their rows."""

import re
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from seasift.core.bins import BIN_CHOICES, Bin
from seasift.core.fields import Input, split_at_commas
from seasift.schemas.filters import Filters, OfSite
from seasift.schemas.paging import PageQuery

UnitName = Literal["dB re 1 uPa", "dBFS"]


def _statistic(name: str) -> str:
    if not re.fullmatch(r"mean|median|p(100|\d\d?(\.\d)?)", name.lower(), re.ASCII):
        raise ValueError("must be mean, median, or a percentile such as p5 or p95")
    return name.lower()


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
    statistic: Annotated[list[Annotated[str, AfterValidator(_statistic)]], BeforeValidator(split_at_commas)] = Field(
        ["mean"], min_length=1, max_length=20, description="mean (of power), median, or p5, p95, ... of the minutes."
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
    low_hz: Annotated[float, Field(examples=[8.9])]
    high_hz: Annotated[float, Field(examples=[44668.4])]
    bands: Annotated[
        dict[str, float | None], Field(description="By nominal centre in Hz.", examples=[{"63": 88.1, "80": 89.4}])
    ]
