"""Levels for each minute, and their power means, medians and percentiles for any period."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple, get_args

import numpy as np
from sqlalchemy import false, func, or_, select
from sqlalchemy.orm import Session

from seasift.acoustics.levels.bands import count_bands, edges_hz, labels, nearest_band
from seasift.acoustics.levels.summary import ONE_BIN, LongSummary, Peaks, summarise_bins
from seasift.acoustics.levels.units import band_offsets_db, calibrated_range_hz
from seasift.core.arrays import Floats, Integers
from seasift.core.bins import Bin
from seasift.core.calendar import Days, bin_of, day_batches
from seasift.core.errors import InvalidInputError
from seasift.core.spans import HOUR_US, Times, from_us, to_us
from seasift.derive.unusable import unusable_of
from seasift.queries.columns import Column, ColumnStream, Repeated, time_column
from seasift.queries.levels.minutes import DAYS_AT_ONCE, Minutes, Pool, in_order, read_minutes
from seasift.queries.levels.notes import peak_notes, quality_notes, statistic_notes
from seasift.queries.scope.recorded import Period, in_steps, recorded_periods
from seasift.queries.scope.resolving import resolve
from seasift.queries.scope.series import SiteScope, measured_for, sites_in, stream_of_series
from seasift.schemas.levels import LevelQuery, LevelView, Limits, UnitName
from seasift.schemas.paging import Page
from seasift.schemas.states import FileState
from seasift.store.registry import applied_settings_of
from seasift.store.tables import Analysis, Job, Recording

_UNITS = get_args(UnitName)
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
    return stream_levels(session, query).page(query.limit)


def stream_levels(session: Session, query: LevelQuery) -> ColumnStream[LevelView]:
    scope = resolve(session, query)
    measured = or_(false(), *map(measured_for, scope.jobs.values()))
    highest_hz = session.scalar(select(func.max(Recording.rate_hz)).join(Analysis).where(measured))
    names = labels(count_bands(highest_hz) if highest_hz else 0)

    def parts_from(site: SiteScope, time_us: int) -> Iterator[tuple[Times, dict[str, Column]]]:
        band = broadband_of(session, site, query)
        if query.bin in {"all", Bin.YEAR}:
            parts = _long(session, site, band, len(names), time_us, query)
        else:
            parts = _binned(session, site, band, len(names), time_us, query)
        return (_columns(pools, site, band, names, query.statistic) for pools in parts if pools)

    uncalibrated = any(not applied_settings_of(job.deployment).calibration for job in scope.jobs.values())
    notes = [*([_UNCALIBRATED] if uncalibrated else []), *_curve_notes(scope.jobs.values()), *scope.completeness]
    sites = list(sites_in(session, scope, query))
    notes += [*quality_notes(session, sites), *peak_notes(session, sites), *statistic_notes(query.statistic)]
    return stream_of_series(sites, query, LevelView, parts_from, notes)


class _Bins(NamedTuple):
    sorts_at_us: Times
    starts_us: Times
    ends_us: Times
    deployments: Integers  # 0 where they are pooled
    units: Integers  # indexes of _UNITS
    measured_s: Floats
    broadband_s: Floats
    peaks_db: Floats
    clipped_shares: Floats
    levels_db: Floats  # (bins, statistics, broadband and bands)


def _columns(
    pools: list[_Bins], site: SiteScope, band: Band, names: Sequence[str], statistics: list[str]
) -> tuple[Times, dict[str, Column]]:
    """Return a row for each bin and statistic, in order of time."""
    bins = _Bins._make(map(np.concatenate, zip(*pools, strict=True)))
    of_bin = np.repeat(np.argsort(bins.sorts_at_us, kind="stable"), len(statistics))
    of_statistic = np.arange(len(of_bin)) % len(statistics)
    broadband_db, *bands_db = bins.levels_db[of_bin, of_statistic].T.copy()
    deployments, of_deployment = np.unique(bins.deployments, return_inverse=True)
    omitted = [labels(band.end)[each] for each in band.omitted]
    same = {"site": site.site.name, "low_hz": band.low_hz, "high_hz": band.high_hz, "omitted_bands": omitted}
    return bins.sorts_at_us[of_bin], {
        **{name: Repeated.constant(value, len(of_bin)) for name, value in same.items()},
        "deployment": Repeated([each or None for each in deployments.tolist()], of_deployment[of_bin]),
        "start": time_column(bins.starts_us[of_bin]),
        "end": time_column(bins.ends_us[of_bin]),
        "measured_s": bins.measured_s.round(3)[of_bin],
        "statistic": Repeated(statistics, of_statistic),
        "unit": Repeated(_UNITS, bins.units[of_bin]),
        "broadband_db": broadband_db,
        "broadband_s": bins.broadband_s.round(3)[of_bin],
        "peak_db": bins.peaks_db[of_bin],
        "clipped_share": bins.clipped_shares[of_bin],
        "bands": dict(zip(names, bands_db, strict=True)),
    }


def _binned(
    session: Session, site: SiteScope, band: Band, n_bands: int, time_us: int, query: LevelQuery
) -> Iterator[list[_Bins]]:
    kind = Bin(query.bin)

    def bins_of(pool: Pool, minutes: Minutes, days: Days) -> _Bins:
        if kind == Bin.MINUTE:  # each is a bin of its own, from its file's start
            firsts = np.arange(len(minutes.ends))
            places = minutes.middles, minutes.starts, minutes.ends, minutes.deployments
        else:
            edges = days.edges(kind)
            indexes, firsts = np.unique(bin_of(minutes.middles, edges), return_index=True)
            places = edges[indexes], edges[indexes], edges[indexes + 1], np.full(len(firsts), pool.deployment or 0)
        power, seconds = band.with_bands(minutes), minutes.measured_s
        levels_db = np.full((len(firsts), len(query.statistic), 1 + n_bands), np.nan)
        levels_db[..., : power.shape[1]] = summarise_bins(power, seconds, firsts, query.statistic)
        peaks = minutes.peaks.in_bins(firsts)
        return _Bins(
            *places,
            np.full(len(firsts), _UNITS.index(pool.unit)),
            np.add.reduceat(seconds, firsts),
            np.add.reduceat(seconds * (power[:, 0] > 0), firsts),
            peaks.shown_db(),
            peaks.shown_share(),
            levels_db,
        )

    periods_us = recorded_periods(session, site, from_time_us=time_us)
    for days in day_batches(periods_us, kind, query.zone, query.limit // len(query.statistic), DAYS_AT_ONCE):
        pools = read_minutes(
            session, site, max(days.start_us, time_us) if kind == Bin.MINUTE else days.start_us, days.end_us
        )
        yield [bins_of(pool, minutes, days) for pool, minutes in pools.items() if len(minutes.ends)]


def _long_bins(session: Session, site: SiteScope, time_us: int, query: LevelQuery) -> Iterator[Period]:
    if query.bin == "all":
        yield site.start_us, site.end_us
        return
    for days in day_batches(recorded_periods(session, site, from_time_us=time_us), Bin.YEAR, query.zone, 1):
        yield from pairwise(days.edges(Bin.YEAR).tolist())


def _long(
    session: Session, site: SiteScope, band: Band, n_bands: int, time_us: int, query: LevelQuery
) -> Iterator[list[_Bins]]:
    """For bins whose minutes are too many to hold at once."""

    def bin_of_pool(pool: Pool) -> _Bins:
        summary = summaries[pool]
        peak = Peaks._make(map(np.concatenate, zip(*peaks[pool], strict=True))).in_bins(ONE_BIN)
        places = first_us, first_us, last_us, pool.deployment or 0, _UNITS.index(pool.unit)
        figures = summary.measured_s, summary.present_s[0], *peak.shown_db(), *peak.shown_share()
        levels_db = [summary.summarise(statistic) for statistic in query.statistic]
        return _Bins._make(np.array([each]) for each in (*places, *figures, levels_db))

    recorded = recorded_periods(session, site)
    for first_us, last_us in _long_bins(session, site, time_us, query):
        summaries: dict[Pool, LongSummary] = defaultdict(lambda: LongSummary(1 + n_bands))
        peaks: dict[Pool, list[Peaks]] = defaultdict(list)
        inside = [(max(start_us, first_us), min(end_us, last_us)) for start_us, end_us in recorded]
        for start_us, end_us in in_steps(inside, DAYS_AT_ONCE * 24 * HOUR_US):
            for pool, minutes in read_minutes(session, site, start_us, end_us).items():
                if len(minutes.ends):
                    summaries[pool].add(band.with_bands(minutes), minutes.measured_s)
                    peaks[pool].append(minutes.peaks.in_bins(ONE_BIN))
        yield [bin_of_pool(pool) for pool in in_order(summaries)]


def by_bin(minutes: Minutes, edges: Times) -> Iterator[tuple[int, Minutes]]:
    """Group minutes by the bin that holds their middles."""
    indexes, firsts, counts = np.unique(bin_of(minutes.middles, edges), return_index=True, return_counts=True)
    for index, first, count in zip(indexes.tolist(), firsts, counts, strict=True):
        yield index, minutes.take(slice(first, first + count))
