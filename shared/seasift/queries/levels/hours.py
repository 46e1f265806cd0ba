"""The hours in which a site has sound levels."""

from collections import defaultdict
from datetime import timedelta, tzinfo

import numpy as np
from sqlalchemy.orm import Session

from seasift.core.calendar import local
from seasift.core.spans import HOUR_US, Spans, Times
from seasift.queries.levels.minutes import DAYS_AT_ONCE, read_minutes
from seasift.queries.scope.recorded import in_steps, recorded_periods
from seasift.queries.scope.series import SiteScope


def measured_hours(session: Session, site: SiteScope, zone: tzinfo) -> dict[int | None, Spans]:
    """Return the runs of clock hours that have levels, by deployment, or under None for the calibrated ones."""
    starts: dict[int | None, list[Times]] = defaultdict(list)
    for start_us, end_us in in_steps(recorded_periods(session, site), DAYS_AT_ONCE * 24 * HOUR_US):
        offset_us = (local(start_us, zone).utcoffset() or timedelta()) // timedelta(microseconds=1)
        for pool, minutes in read_minutes(session, site, start_us, end_us).items():
            starts[pool.deployment].append(np.unique(minutes.middles - (minutes.middles + offset_us) % HOUR_US))
    joined = {pool: np.concatenate(parts) for pool, parts in starts.items()}
    return {pool: Spans.union_of(each, each + HOUR_US) for pool, each in joined.items()}
