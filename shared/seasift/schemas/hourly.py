"""Asking for the hourly table, and its rows."""

from enum import StrEnum

from pydantic import BaseModel, Field

from seasift.schemas.filters import OfSite
from seasift.schemas.levels import Limits
from seasift.schemas.paging import PageQuery
from seasift.schemas.presence import BinPresence, Period, PresenceFilters, Provenance


class Light(StrEnum):
    NIGHT = "night"
    TWILIGHT = "twilight"
    DAY = "day"


class Covariates(BaseModel):
    deployment: int | None = Field(None, description="The one with the most effort in the hour; of equals, the first.")
    n_deployments: int = Field(0, description="Those with effort in the hour. The classes count them together.")
    latitude: float | None = Field(None, description="Of that deployment, or else of the site.")
    longitude: float | None = None
    level_63hz_db_re_1upa: float | None = Field(None, description="A third octave's power mean, where calibrated.")
    level_125hz_db_re_1upa: float | None = None
    level_63hz_dbfs: float | None = Field(None, description="The same without a calibration, at `dbfs_deployment`.")
    level_125hz_dbfs: float | None = None
    level_db_re_1upa: float | None = Field(None, description="The broadband power mean of calibrated recorders.")
    level_dbfs: float | None = Field(None, description="The same without a calibration.")
    dbfs_deployment: int | None = Field(None, description="dBFS can be compared only within this deployment.")
    low_hz: float | None = None
    high_hz: float | None = None


class HourlyQuery(PresenceFilters, Limits, PageQuery):
    pass


class HourView(Provenance, Covariates, Period, OfSite):
    hour: int = Field(description="Of the day, in the zone asked for.")
    light: Light | None = Field(description="At the half hour. Null if the site has no position.")
    classes: dict[str, BinPresence]
    tonal_or_clicks: BinPresence | None = Field(
        None, description="Toothed whales: either class, counted once. Null unless both are among the classes."
    )
    rule: str
