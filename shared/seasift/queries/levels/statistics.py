"""Levels for each minute, and their power means, medians and percentiles for any period."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from heapq import merge
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from sqlalchemy import false, func, or_, select
from sqlalchemy.orm import Session

from seasift.acoustics.levels.bands import count_bands, edges_hz, labels, nearest_band
from seasift.acoustics.levels.summary import LongSummary, PeakSummary, summarise
from seasift.acoustics.levels.units import band_offsets_db, calibrated_range_hz
from seasift.core.arrays import Floats
from seasift.core.bins import Bin
from seasift.core.calendar import Days, bin_of, day_batches
from seasift.core.errors import InvalidInputError
from seasift.core.spans import HOUR_US, Times, from_us, to_us
from seasift.derive.unusable import unusable_of
from seasift.queries.levels.minutes import DAYS_AT_ONCE, Minutes, Pool, in_order, read_minutes
from seasift.queries.levels.notes import peak_notes, quality_notes, statistic_notes
from seasift.queries.scope.recorded import Period, in_steps, recorded_periods
from seasift.queries.scope.resolving import resolve
from seasift.queries.scope.series import SiteScope, measured_for, page_of_series, sites_in
from seasift.schemas.levels import LevelQuery, LevelView, Limits
from seasift.schemas.paging import Page
from seasift.schemas.states import FileState
from seasift.store.registry import applied_settings_of
from seasift.store.tables import Analysis, Job, Recording

_UNCALIBRATED = (
    "Levels in dBFS have no calibration: they can be compared only within their own deployment, and are never pooled."
)


class Band(NamedTuple):
    """A range of third-octave bands."""

    first: int
    end: int
    omitted: tuple[int, ...] = ()

    @property
    def low_hz(self) -> float:
        return round(float(edges_hz(self.end)[self.first]), 1)

    @property
    def high_hz(self) -> float:
        return round(float(edges_hz(self.end)[-1]), 1)

    def power_in(self, minutes: Minutes) -> Floats:
        """(minutes, 1); NaN for those that do not hold all of it."""
        bands = [each for each in range(self.first, min(self.end, minutes.power.shape[1])) if each not in self.omitted]
        power = minutes.power[:, bands].sum(axis=1, keepdims=True)
        return np.asarray(power if minutes.power.shape[1] >= self.end else power * np.nan)

    def with_bands(self, minutes: Minutes) -> Floats:
        """Its power, and then that of each band."""
        return np.hstack([self.power_in(minutes), minutes.power])


def broadband_of(session: Session, site: SiteScope, limits: Limits) -> Band:
    """The broadband range: one for all of a site's rows, so that they can be compared."""
    lowest_hz = session.scalar(
        select(func.min(Recording.rate_hz))
        .join(Analysis)
        .where(or_(*map(measured_for, site.jobs)), Analysis.state == FileState.DONE)
        .where(Recording.sorts_at < from_us(site.end_us), Analysis.audio_end > from_us(site.start_us))
    )
    first = nearest_band(limits.low_hz)
    end = nearest_band(limits.high_hz) + 1 if limits.high_hz else count_bands(lowest_hz or 576_000)
    if end <= first:
        raise InvalidInputError(f"low_hz must lie below high_hz, and below half the sample rate at {site.site.name}.")
    # Limits that were not given draw in to the bands that every calibration curve covers.
    jobs = site.jobs_in(site.start_us, site.end_us)
    covered = np.flatnonzero(~np.isnan(sum((_offsets_db(job, end) for job in jobs), np.zeros(end))))
    if len(covered := covered[covered >= first]):
        first = int(covered[0]) if limits.low_hz == Limits().low_hz else first
        end = end if limits.high_hz else int(covered[-1]) + 1
    return _without_unusable(Band(first, end), site)


def _without_unusable(band: Band, site: SiteScope) -> Band:
    """A band that a deployment never has is left out for all, or that deployment would have no broadband level."""
    marked = np.zeros(band.end, bool)
    for job in site.jobs_in(site.start_us, site.end_us):
        settings, (first_us, last_us) = applied_settings_of(job.deployment), site.stays_us[job]
        first_us = max(first_us, site.start_us, to_us(settings.in_water_start) if settings.in_water_start else first_us)
        last_us = min(last_us, site.end_us, to_us(settings.in_water_end) if settings.in_water_end else last_us)
        own = unusable_of(settings).throughout(first_us, last_us, edges_hz(band.end))
        if not own[band.first :].all():  # with none left, it must not take the others' levels too
            marked |= own
    if not (kept := [each for each in range(band.first, band.end) if not marked[each]]):
        return band
    return Band(kept[0], kept[-1] + 1, tuple(each for each in range(kept[0], kept[-1]) if marked[each]))


def _offsets_db(job: Job, n_bands: int) -> Floats:
    return band_offsets_db(applied_settings_of(job.deployment).calibration, n_bands)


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
    scope = resolve(session, query)
    measured = or_(false(), *map(measured_for, scope.jobs.values()))
    highest_hz = session.scalar(select(func.max(Recording.rate_hz)).join(Analysis).where(measured))
    names = labels(count_bands(highest_hz) if highest_hz else 0)

    def rows_from(site: SiteScope, time_us: int) -> Iterator[tuple[int, LevelView]]:
        band = broadband_of(session, site, query)
        omitted = [labels(band.end)[each] for each in band.omitted]
        if query.bin in {"all", Bin.YEAR}:
            bins = _long(session, site, band, len(names), _long_bins(session, site, time_us, query))
        else:
            bins = _binned(session, site, band, time_us, query)
        for each in bins:
            for statistic in query.statistic:
                broadband_db, *bands_db = each.summarise(statistic)
                view = LevelView(
                    site=site.site.name,
                    deployment=each.pool.deployment,
                    start=from_us(each.start_us),
                    end=from_us(each.end_us),
                    measured_s=round(each.measured_s, 3),
                    statistic=statistic,
                    unit=each.pool.unit,
                    broadband_db=broadband_db,
                    broadband_s=round(each.broadband_s, 3),
                    low_hz=band.low_hz,
                    high_hz=band.high_hz,
                    omitted_bands=omitted,
                    peak_db=each.peaks.peak_db,
                    clipped_share=each.peaks.clipped_share,
                    bands=dict.fromkeys(names) | dict(zip(names, bands_db, strict=False)),
                )
                yield int(each.sorts_at_us), view

    uncalibrated = any(not applied_settings_of(job.deployment).calibration for job in scope.jobs.values())
    notes = [*([_UNCALIBRATED] if uncalibrated else []), *_curve_notes(scope.jobs.values()), *scope.completeness]
    sites = list(sites_in(session, scope, query))
    notes += [*quality_notes(session, sites), *peak_notes(session, sites), *statistic_notes(query.statistic)]
    return page_of_series(sites, query, rows_from, notes)


class _LevelBin(NamedTuple):
    sorts_at_us: int
    start_us: int
    end_us: int
    pool: Pool
    measured_s: float
    broadband_s: float
    summarise: Callable[[str], list[float | None]]  # broadband first
    peaks: PeakSummary


def _binned(session: Session, site: SiteScope, band: Band, time_us: int, query: LevelQuery) -> Iterator[_LevelBin]:
    kind = Bin(query.bin)

    def bins_of(pool: Pool, minutes: Minutes, days: Days) -> Iterator[_LevelBin]:
        def summed(inside: Minutes) -> tuple[float, float, Callable[[str], list[float | None]], PeakSummary]:
            (peaks := PeakSummary()).add(inside.peak_power, inside.clipped_share, inside.measured_s)
            power, seconds = band.with_bands(inside), inside.measured_s
            return seconds.sum(), seconds[power[:, 0] > 0].sum(), partial(summarise, power, seconds), peaks

        if kind == Bin.MINUTE:  # each is a bin of its own, from its file's start
            for one in (minutes.take([index]) for index in range(len(minutes.ends))):
                of_file = Pool(pool.unit, int(one.deployments[0]))
                yield _LevelBin(one.middles[0], one.starts[0], one.ends[0], of_file, *summed(one))
        else:
            edges = days.edges(kind)
            for index, inside in by_bin(minutes, edges):
                yield _LevelBin(edges[index], edges[index], edges[index + 1], pool, *summed(inside))

    periods_us = recorded_periods(session, site, from_time_us=time_us)
    for days in day_batches(periods_us, kind, query.zone, query.limit // len(query.statistic), DAYS_AT_ONCE):
        pools = read_minutes(
            session, site, max(days.start_us, time_us) if kind == Bin.MINUTE else days.start_us, days.end_us
        )
        yield from merge(*(bins_of(*each, days) for each in pools.items()), key=lambda each: each.sorts_at_us)


def _long_bins(session: Session, site: SiteScope, time_us: int, query: LevelQuery) -> Iterator[Period]:
    if query.bin == "all":
        yield site.start_us, site.end_us
        return
    for days in day_batches(recorded_periods(session, site, from_time_us=time_us), Bin.YEAR, query.zone, 1):
        yield from pairwise(days.edges(Bin.YEAR).tolist())


def _long(session: Session, site: SiteScope, band: Band, n_bands: int, bins: Iterable[Period]) -> Iterator[_LevelBin]:
    """For bins whose minutes are too many to hold at once."""
    recorded = recorded_periods(session, site)
    for first_us, last_us in bins:
        summaries: dict[Pool, LongSummary] = defaultdict(lambda: LongSummary(1 + n_bands))
        peaks: dict[Pool, PeakSummary] = defaultdict(PeakSummary)
        inside = [(max(start_us, first_us), min(end_us, last_us)) for start_us, end_us in recorded]
        for start_us, end_us in in_steps(inside, DAYS_AT_ONCE * 24 * HOUR_US):
            for pool, minutes in read_minutes(session, site, start_us, end_us).items():
                if len(minutes.ends):
                    summaries[pool].add(band.with_bands(minutes), minutes.measured_s)
                    peaks[pool].add(minutes.peak_power, minutes.clipped_share, minutes.measured_s)
        for pool in in_order(summaries):
            summary = summaries[pool]
            seconds = summary.measured_s, summary.present_s[0]
            yield _LevelBin(first_us, first_us, last_us, pool, *seconds, summary.summarise, peaks[pool])


def by_bin(minutes: Minutes, edges: Times) -> Iterator[tuple[int, Minutes]]:
    """Group minutes by the bin that holds their middles."""
    indexes, firsts, counts = np.unique(bin_of(minutes.middles, edges), return_index=True, return_counts=True)
    for index, first, count in zip(indexes.tolist(), firsts, counts, strict=True):
        yield index, minutes.take(slice(first, first + count))
