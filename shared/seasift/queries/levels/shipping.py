"""The 63 and 125 Hz third octaves of a site, by calendar month and year, from one reading of its minutes."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, tzinfo
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np
from sqlalchemy.orm import Session

from seasift.acoustics.levels.bands import nearest_band
from seasift.acoustics.levels.summary import summarise
from seasift.core.arrays import Floats
from seasift.core.bins import Bin
from seasift.core.calendar import day_batches, local
from seasift.core.spans import SECOND_US, to_us
from seasift.core.zones import midnight
from seasift.queries.levels.minutes import DAYS_AT_ONCE, Minutes, Pool, read_minutes
from seasift.queries.levels.statistics import Band
from seasift.queries.scope.recorded import recorded_periods
from seasift.queries.scope.series import SiteScope

# The third octaves in which shipping noise is usually reported, by their names in Hz.
SHIPPING_BANDS = {hz: Band(nearest_band(hz), nearest_band(hz) + 1) for hz in (63, 125)}
STATISTICS = ("mean", "p1", "p5", "p10", "p25", "median", "p75", "p90", "p95", "p99")


class BandNoise(NamedTuple):
    measured_s: float
    measured_share: float  # of the whole calendar month or year
    levels_db: dict[str, float | None]  # by statistic


@dataclass(frozen=True)
class PeriodNoise:
    pool: Pool
    year: int
    month: int | None
    bands: dict[int, BandNoise]
    n_minutes: int
    n_clipped: int
    n_unchecked: int  # measured before clipping was

    @property
    def period(self) -> str:
        return f"{self.year}-{self.month:02}" if self.month else str(self.year)


class _Part(NamedTuple):
    """What is kept of some minutes, so that a year of them takes little memory."""

    power: Floats  # (minutes, shipping bands)
    measured_s: Floats
    clipped_share: Floats

    @classmethod
    def of(cls, minutes: Minutes) -> "_Part":
        power = np.hstack([band.power_in(minutes) for band in SHIPPING_BANDS.values()])
        return cls(power, minutes.measured_s, minutes.clipped_share)


def shipping_noise(session: Session, site: SiteScope, zone: tzinfo) -> Iterator[PeriodNoise]:
    """Yield each month that has levels, in order, and each year after its months."""
    batches = day_batches(recorded_periods(session, site), Bin.MONTH, zone, 1, DAYS_AT_ONCE)
    months = (month for days in batches for month in pairwise(days.edges(Bin.MONTH).tolist()))
    for year, of_year in groupby(months, lambda month: local(month[0], zone).year):
        parts: dict[Pool, list[_Part]] = defaultdict(list)
        for start_us, end_us in of_year:
            for pool, minutes in read_minutes(session, site, start_us, end_us).items():
                if len(minutes.ends):
                    parts[pool].append(_Part.of(minutes))
                    yield _summary(pool, year, local(start_us, zone).month, parts[pool][-1], end_us - start_us)
        year_us = to_us(midnight(date(year + 1, 1, 1), zone)) - to_us(midnight(date(year, 1, 1), zone))
        for pool, of_pool in parts.items():
            yield _summary(pool, year, None, _Part._make(map(np.concatenate, zip(*of_pool, strict=True))), year_us)


def _summary(pool: Pool, year: int, month: int | None, part: _Part, length_us: int) -> PeriodNoise:
    levels_db = {statistic: summarise(part.power, part.measured_s, statistic) for statistic in STATISTICS}
    measured_s = (part.measured_s @ (part.power > 0)).tolist()
    bands = {
        hz: BandNoise(
            round(measured_s[column], 3),
            measured_s[column] * SECOND_US / length_us,
            {statistic: levels[column] for statistic, levels in levels_db.items()},
        )
        for column, hz in enumerate(SHIPPING_BANDS)
    }
    clipped = part.clipped_share[(part.power > 0).any(axis=1)]
    return PeriodNoise(pool, year, month, bands, len(clipped), int((clipped > 0).sum()), int(np.isnan(clipped).sum()))
