"""The 63 and 125 Hz third octaves of a site, by calendar month and year. No I/O."""

import math
from collections import defaultdict
from dataclasses import dataclass
from datetime import date, tzinfo
from typing import NamedTuple

import numpy as np

from seasift.acoustics.levels.bands import nearest_band
from seasift.acoustics.levels.summary import ONE_BIN, summarise_bins
from seasift.core.arrays import Floats
from seasift.core.calendar import local
from seasift.core.spans import SECOND_US, to_us
from seasift.core.zones import midnight
from seasift.queries.columns import cells_of
from seasift.queries.levels.broadband import Band
from seasift.queries.levels.minutes import Minutes, Pool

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
    measured_s: Floats  # likewise
    shares: Floats  # likewise
    clipped_share: Floats

    @classmethod
    def of(cls, minutes: Minutes) -> "_Part":
        power = np.hstack([band.power_in(minutes) for band in SHIPPING_BANDS.values()])
        measured_s = np.hstack([band.seconds_in(minutes) for band in SHIPPING_BANDS.values()])
        return cls(power, measured_s, minutes.shares_of(measured_s), minutes.clipped_share)


class ShippingNoise:
    """Takes a site's minutes a calendar month at a time, in order."""

    def __init__(self, zone: tzinfo) -> None:
        self._zone, self._year = zone, 1
        self._of_year: dict[Pool, list[_Part]] = defaultdict(list)
        self._periods: list[PeriodNoise] = []

    def add(self, pools: dict[Pool, Minutes], start_us: int, end_us: int) -> None:
        start = local(start_us, self._zone)
        if start.year != self._year:
            self._end_year()
            self._year = start.year
        for pool, minutes in pools.items():
            if len(minutes.ends):
                self._of_year[pool].append(part := _Part.of(minutes))
                self._periods.append(_summary(pool, start.year, start.month, part, end_us - start_us))

    def finish(self) -> list[PeriodNoise]:
        """Return each month that has levels, in order, and each year after its months."""
        self._end_year()
        return self._periods

    def _end_year(self) -> None:
        for pool, parts in self._of_year.items():
            start_us, end_us = (to_us(midnight(date(self._year + n, 1, 1), self._zone)) for n in (0, 1))
            whole = _Part._make(map(np.concatenate, zip(*parts, strict=True)))
            self._periods.append(_summary(pool, self._year, None, whole, end_us - start_us))
        self._of_year.clear()


def _summary(pool: Pool, year: int, month: int | None, part: _Part, length_us: int) -> PeriodNoise:
    (found_db,) = summarise_bins(part.power, part.measured_s, ONE_BIN, STATISTICS, part.shares)
    levels_db = dict(zip(STATISTICS, found_db, strict=True))
    measured_s = (part.measured_s * (part.power > 0)).sum(axis=0).tolist()
    bands = {
        hz: BandNoise(
            round(measured_s[column], 3),
            measured_s[column] * SECOND_US / length_us,
            {statistic: cells_of(levels)[column] for statistic, levels in levels_db.items()},
        )
        for column, hz in enumerate(SHIPPING_BANDS)
    }
    weights = part.shares * (part.power > 0)
    kinds = weights, weights[part.clipped_share > 0], weights[np.isnan(part.clipped_share)]
    # Rounded up, so that a minute which only one of two recorders clipped is not lost.
    n_minutes, n_clipped, n_unchecked = (math.ceil(round(each.sum(axis=0).max(), 2)) for each in kinds)
    return PeriodNoise(pool, year, month, bands, n_minutes, n_clipped, n_unchecked)
