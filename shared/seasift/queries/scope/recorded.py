"""The parts of a site's period that hold recordings, so that empty years between them cost nothing."""

from collections.abc import Iterator
from datetime import timedelta

import numpy as np
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from seasift.core.bins import Bin
from seasift.core.calendar import BINS_A_DAY
from seasift.core.spans import HOUR_US, Spans, from_us, to_us
from seasift.queries.scope.periods import reach_of
from seasift.queries.scope.series import SiteScope
from seasift.store.tables import Job, Recording

_DAY_US = 24 * HOUR_US
# Longer than any gap within an encounter, so that none can have a part on each side.
SKIPPED_GAP_US = 35 * _DAY_US
YEAR_US = 366 * _DAY_US
MAX_EMPTY_BINS = 10_000

Period = tuple[int, int]


def unlisted_gap_us(kind: Bin) -> int:
    """Return the longest gap for which a list of bins still has rows. It is at least a year."""
    return max(YEAR_US, round(MAX_EMPTY_BINS / BINS_A_DAY[kind] * _DAY_US))


def recorded_periods(
    session: Session, site: SiteScope, gap_us: int = SKIPPED_GAP_US, *, from_time_us: int | None = None
) -> list[Period]:
    """Return the site's period, without its gaps of more than `gap_us` in which nothing was recorded.

    `from_time_us` cuts the result and does not move a gap, so that every page of a list agrees on them.
    """
    periods = [(site.start_us, site.end_us)]
    if site.end_us - site.start_us > gap_us:
        runs = [run for job in site.jobs_in(*periods[0]) for run in _runs(session, site, job, gap_us)]
        starts, ends = np.array([(site.start_us, site.start_us), *runs, (site.end_us, site.end_us)]).T
        joined = Spans.union_of(starts, ends, gap=gap_us)
        periods = list(zip(joined.starts.tolist(), joined.ends.tolist(), strict=True))
    cut = [(start if from_time_us is None else max(start, from_time_us), end) for start, end in periods]
    return [(start, end) for start, end in cut if start < end]


def in_steps(periods: list[Period], step_us: int) -> Iterator[Period]:
    return ((first, min(first + step_us, end)) for start, end in periods for first in range(start, end, step_us))


def unlisted_gap_notes(session: Session, sites: list[SiteScope], kind: Bin) -> list[str]:
    notes = []
    for site in sites:
        periods = recorded_periods(session, site, unlisted_gap_us(kind))
        marks = [site.start_us, *(mark for period in periods for mark in period), site.end_us]
        gaps = [(start, end) for start, end in zip(marks[::2], marks[1::2], strict=True) if start < end]
        if gaps:
            dates = ", ".join(f"{from_us(start):%Y-%m-%d} to {from_us(end):%Y-%m-%d}" for start, end in gaps)
            notes.append(
                f"{site.site.name} has no recordings from {dates}. The {kind.noun}s between are no effort, and are too "
                "many to have rows."
            )
    return notes


def _runs(session: Session, site: SiteScope, job: Job, gap_us: int) -> Iterator[Period]:
    """Yield a job's runs of recordings, stepping along the index of starts, a gap's length at a time."""
    first_us, last_us = max(site.start_us, site.stays_us[job][0]), min(site.end_us, site.stays_us[job][1])
    if last_us - first_us <= gap_us and (first_us, last_us) == site.stays_us[job]:
        yield first_us, last_us
        return
    reach, gap = reach_of(job.deployment), timedelta(microseconds=gap_us)
    counted = Recording.deployment_id == job.deployment_id, Recording.left_out.is_(None)
    earliest, latest = (
        select(pick(Recording.sorts_at)).where(*counted, Recording.sorts_at < from_us(last_us))
        for pick in (func.min, func.max)
    )
    after = from_us(first_us) - reach
    while start := session.scalar(earliest.where(Recording.sorts_at > after)):
        after = start
        while later := session.scalar(latest.where(Recording.sorts_at > after, Recording.sorts_at <= after + gap)):
            after = later
        yield max(first_us, to_us(start)), min(last_us, to_us(after + reach))
