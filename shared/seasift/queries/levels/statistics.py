"""Levels for each minute, and their power means, medians and percentiles for any period."""

from collections.abc import Iterable, Iterator
from itertools import pairwise

from sqlalchemy.orm import Session

from seasift.acoustics.levels.units import calibrated_range_hz
from seasift.core.bins import Bin
from seasift.core.calendar import day_batches
from seasift.core.spans import HOUR_US, Times
from seasift.queries.columns import Column, ColumnStream
from seasift.queries.levels.bins import LevelBinner, LevelBins, LongBin
from seasift.queries.levels.broadband import band_names, broadband_of
from seasift.queries.levels.minutes import DAYS_AT_ONCE, read_minutes
from seasift.queries.levels.notes import peak_notes, quality_notes, statistic_notes
from seasift.queries.scope.recorded import Period, in_steps, recorded_periods
from seasift.queries.scope.resolving import resolve
from seasift.queries.scope.series import SiteScope, sites_in, stream_of_series
from seasift.schemas.levels import LevelQuery, LevelView
from seasift.schemas.paging import Page
from seasift.store.registry import applied_settings_of
from seasift.store.tables import Job

_UNCALIBRATED = (
    "Levels in dBFS have no calibration: they can be compared only within their own deployment, and are never pooled."
)


def _curve_notes(jobs: Iterable[Job]) -> list[str]:
    notes = []
    for job in jobs:
        if (calibration := applied_settings_of(job.deployment).calibration) and calibration.curve:
            low_hz, high_hz = calibrated_range_hz(calibration)
            notes.append(
                f"Deployment {job.deployment_id} is calibrated from {low_hz:,.10g} to {high_hz:,.10g} Hz. "
                "Its bands outside that curve have no level."
            )
    return notes


def list_levels(session: Session, query: LevelQuery) -> Page[LevelView]:
    return stream_levels(session, query).page(query.limit)


def stream_levels(session: Session, query: LevelQuery) -> ColumnStream[LevelView]:
    scope = resolve(session, query)
    names = band_names(session, scope.jobs.values())

    def parts_from(site: SiteScope, time_us: int) -> Iterator[tuple[Times, dict[str, Column]]]:
        binner = LevelBinner(site, broadband_of(session, site, query), names, query.statistic)
        read = _long if query.bin in {"all", Bin.YEAR} else _binned
        return map(binner.columns, filter(None, read(session, binner, time_us, query)))

    uncalibrated = any(not applied_settings_of(job.deployment).calibration for job in scope.jobs.values())
    notes = [*([_UNCALIBRATED] if uncalibrated else []), *_curve_notes(scope.jobs.values()), *scope.completeness]
    sites = list(sites_in(session, scope, query))
    notes += [*quality_notes(session, sites), *peak_notes(session, sites), *statistic_notes(query.statistic)]
    return stream_of_series(sites, query, LevelView, parts_from, notes)


def _binned(session: Session, binner: LevelBinner, time_us: int, query: LevelQuery) -> Iterator[list[LevelBins]]:
    site, kind = binner.site, Bin(query.bin)
    periods_us = recorded_periods(session, site, from_time_us=time_us)
    for days in day_batches(periods_us, kind, query.zone, query.limit // len(query.statistic), DAYS_AT_ONCE):
        pools = read_minutes(
            session, site, max(days.start_us, time_us) if kind == Bin.MINUTE else days.start_us, days.end_us
        )
        yield binner.bins(pools, days, kind)


def _long_bins(session: Session, site: SiteScope, time_us: int, query: LevelQuery) -> Iterator[Period]:
    if query.bin == "all":
        yield site.start_us, site.end_us
        return
    for days in day_batches(recorded_periods(session, site, from_time_us=time_us), Bin.YEAR, query.zone, 1):
        yield from pairwise(days.edges(Bin.YEAR).tolist())


def _long(session: Session, binner: LevelBinner, time_us: int, query: LevelQuery) -> Iterator[list[LevelBins]]:
    recorded = recorded_periods(session, binner.site)
    for first_us, last_us in _long_bins(session, binner.site, time_us, query):
        whole = LongBin(binner, first_us, last_us)
        inside = [(max(start_us, first_us), min(end_us, last_us)) for start_us, end_us in recorded]
        for start_us, end_us in in_steps(inside, DAYS_AT_ONCE * 24 * HOUR_US):
            whole.add(read_minutes(session, binner.site, start_us, end_us))
        yield whole.bins()
