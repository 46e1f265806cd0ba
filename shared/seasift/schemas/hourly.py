"""Asking for the hourly table, and its rows."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Annotated

from pydantic import Field

from seasift.schemas.filters import OfSite
from seasift.schemas.levels import Limits
from seasift.schemas.paging import PageQuery
from seasift.schemas.presence import BinPresence, Period, PresenceFilters, Provenance


class Light(StrEnum):
    NIGHT = "night"
    TWILIGHT = "twilight"
    DAY = "day"


@dataclass(kw_only=True)
class Covariates:
    deployment: Annotated[
        int | None, Field(description="The one with the most effort in the hour; of equals, the first.")
    ] = None
    n_deployments: Annotated[
        int, Field(description="Those with effort in the hour. The classes count them together.")
    ] = 0
    latitude: Annotated[float | None, Field(description="Of that deployment, or else of the site.")] = None
    longitude: float | None = None
    level_63hz_db_re_1upa: Annotated[
        float | None, Field(description="A third octave's power mean, where calibrated.")
    ] = None
    level_125hz_db_re_1upa: float | None = None
    level_63hz_dbfs: Annotated[
        float | None, Field(description="The same without a calibration, at `dbfs_deployment`.")
    ] = None
    level_125hz_dbfs: float | None = None
    level_db_re_1upa: Annotated[
        float | None, Field(description="The broadband power mean of calibrated recorders.")
    ] = None
    level_dbfs: Annotated[float | None, Field(description="The same without a calibration.")] = None
    dbfs_deployment: Annotated[int | None, Field(description="dBFS can be compared only within this deployment.")] = (
        None
    )
    low_hz: float | None = None
    high_hz: float | None = None


class HourlyQuery(PresenceFilters, Limits, PageQuery):
    pass


@dataclass(kw_only=True)
class HourView(Provenance, Covariates, Period, OfSite):
    hour: Annotated[int, Field(description="Of the day, in the zone asked for.")]
    light: Annotated[Light | None, Field(description="At the half hour. Null if the site has no position.")]
    classes: dict[str, BinPresence]
    tonal_or_clicks: Annotated[
        BinPresence | None,
        Field(description="Toothed whales: either class, counted once. Null unless both are among the classes."),
    ] = None
    rule: str
