"""All that the report and the page show of a site's levels, from one reading of its minutes."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import timedelta, tzinfo

import numpy as np
from sqlalchemy.orm import Session

from seasift.core.bins import Bin
from seasift.core.calendar import day_batches, local
from seasift.core.spans import HOUR_US, Spans, Times
from seasift.queries.levels.bins import LevelBinner, LongBin
from seasift.queries.levels.broadband import band_names, broadband_of
from seasift.queries.levels.minutes import DAYS_AT_ONCE, read_minutes
from seasift.queries.levels.shipping import PeriodNoise, ShippingNoise
from seasift.queries.scope.recorded import recorded_periods
from seasift.queries.scope.series import SiteScope
from seasift.schemas.levels import LevelView, Limits

_MAX_HOURS = 2400  # a longer series is by day
_SPECTRUM = ["mean", "p5", "median", "p95"]


@dataclass(frozen=True)
class SiteLevels:
    spectrum: list[LevelView]
    series: list[LevelView]
    # Where the series is by day: the runs of clock hours that have levels, by deployment, or None for the calibrated.
    hours: dict[int | None, Spans]
    shipping: list[PeriodNoise]


def site_levels(session: Session, site: SiteScope, zone: tzinfo) -> SiteLevels:
    periods_us = recorded_periods(session, site)
    by_day = sum(end_us - start_us for start_us, end_us in periods_us) > _MAX_HOURS * HOUR_US
    band, names = broadband_of(session, site, Limits()), band_names(session, site.jobs)
    overall, over_time = (LevelBinner(site, band, names, statistics) for statistics in (_SPECTRUM, ["mean"]))
    whole, shipping, series = LongBin(overall, site.start_us, site.end_us), ShippingNoise(zone), []
    hour_starts: dict[int | None, list[Times]] = defaultdict(list)
    for month in day_batches(periods_us, Bin.MONTH, zone, 1, DAYS_AT_ONCE):
        pools = read_minutes(session, site, month.start_us, month.end_us)
        whole.add(pools)
        shipping.add(pools, month.start_us, month.end_us)
        series += over_time.views(over_time.bins(pools, month, Bin.DAY if by_day else Bin.HOUR))
        offset_us = (local(month.start_us, zone).utcoffset() or timedelta()) // timedelta(microseconds=1)
        for pool, minutes in pools.items() if by_day else ():
            hour_starts[pool.deployment].append(np.unique(minutes.middles - (minutes.middles + offset_us) % HOUR_US))
    joined = {pool: np.concatenate(parts) for pool, parts in hour_starts.items()}
    hours = {pool: Spans.union_of(each, each + HOUR_US) for pool, each in joined.items()}
    return SiteLevels(overall.views(whole.bins()), series, hours, shipping.finish())
