"""Levels for each minute, and their power means, medians and percentiles for any period."""

import math
import re
from collections.abc import Iterator
from datetime import datetime
from heapq import merge
from typing import Annotated, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import AfterValidator, BeforeValidator, Field
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from seasift.errors import InvalidInputError
from seasift.fields import Input, split_at_commas
from seasift.findings.calendar import Bin, bin_of, chunks
from seasift.findings.scope import Filters, OfSite, resolve
from seasift.findings.series import SiteScope, Zoned, page_of_series, sites_in
from seasift.findings.spans import Times, from_us
from seasift.levels.bands import count_bands, edges_hz, labels, nearest_band
from seasift.levels.minutes import Minutes, Pool, read_minutes
from seasift.levels.units import UnitName
from seasift.paging import Page, PageQuery
from seasift.store.tables import Analysis, FileState, Recording

_UNCALIBRATED = (
    "Levels in dBFS have no calibration: they can be compared only within their own deployment, and are never pooled."
)


def _statistic(name: str) -> str:
    if not re.fullmatch(r"mean|median|p(100|\d\d?(\.\d)?)", name.lower(), re.ASCII):
        raise ValueError("must be mean, median, or a percentile such as p5 or p95")
    return name.lower()


class Limits(Input):
    low_hz: float = Field(10, ge=9, le=288_000, description="Broadband begins with the band that holds this.")
    high_hz: float | None = Field(
        None,
        ge=9,
        le=288_000,
        description="And ends with this one's. By default the highest that all the site's files hold.",
    )


class LevelQuery(Filters, Zoned, Limits, PageQuery):
    bin: Literal["minute", "hour", "day", "month", "all"] = Field(
        "hour", description="minute, hour, day, month or all."
    )
    statistic: Annotated[list[Annotated[str, AfterValidator(_statistic)]], BeforeValidator(split_at_commas)] = Field(
        ["mean"], min_length=1, max_length=20, description="mean (of power), median, or p5, p95, ... of the minutes."
    )


class LevelView(OfSite):
    deployment: int | None = Field(description="Null where a site's calibrated deployments are taken together.")
    start: datetime
    end: datetime
    measured_s: float
    statistic: str = Field(examples=["mean"])
    unit: UnitName
    broadband_db: float | None = Field(description="The sum of the bands from low_hz to high_hz.", examples=[104.2])
    low_hz: float = Field(examples=[8.9])
    high_hz: float = Field(examples=[44668.4])
    bands: dict[str, float | None] = Field(description="By nominal centre in Hz.", examples=[{"63": 88.1, "80": 89.4}])


class Band(NamedTuple):
    """A range of third-octave bands."""

    first: int
    end: int

    @property
    def low_hz(self) -> float:
        return round(float(edges_hz(self.end)[self.first]), 1)

    @property
    def high_hz(self) -> float:
        return round(float(edges_hz(self.end)[-1]), 1)

    def power_in(self, minutes: Minutes) -> NDArray[np.float64]:
        """(minutes, 1); NaN for those that do not hold all of it."""
        power = minutes.power[:, self.first : self.end].sum(axis=1, keepdims=True)
        return np.asarray(power if minutes.power.shape[1] >= self.end else power * np.nan)


def broadband_of(session: Session, site: SiteScope, limits: Limits) -> Band:
    """One range for all of a site's rows, so that they can be compared."""
    lowest_hz = session.scalar(
        select(func.min(Recording.rate_hz))
        .join(Analysis)
        .where(Analysis.job_id.in_([job.id for job in site.jobs]), Analysis.state == FileState.DONE)
        .where(Recording.sorts_at < from_us(site.end_us), Analysis.audio_end > from_us(site.start_us))
    )
    first = nearest_band(limits.low_hz)
    end = nearest_band(limits.high_hz) + 1 if limits.high_hz else count_bands(lowest_hz or 576_000)
    if end <= first:
        raise InvalidInputError(f"low_hz must lie below high_hz, and below half the sample rate at {site.site.name}.")
    return Band(first, end)


def list_levels(session: Session, query: LevelQuery) -> Page[LevelView]:
    scope = resolve(session, query)
    highest_hz = session.scalar(
        select(func.max(Recording.rate_hz)).join(Analysis).where(Analysis.job_id.in_(scope.jobs))
    )
    names = labels(count_bands(highest_hz) if highest_hz else 0)

    def rows_of(
        site: SiteScope, band: Band, pool: Pool, minutes: Minutes, edges: Times | None
    ) -> Iterator[tuple[int, LevelView]]:
        """With no edges, each minute is a bin of its own."""
        bins = (
            by_bin(minutes, edges) if edges is not None else ((0, minutes.take([i])) for i in range(len(minutes.ends)))
        )
        for index, inside in bins:
            start_us, end_us = (inside.starts[0], inside.ends[0]) if edges is None else edges[index : index + 2]
            power = np.hstack([band.power_in(inside), inside.power])
            for statistic in query.statistic:
                broadband_db, *bands_db = summarise(power, inside.measured_s, statistic)
                yield (
                    int(inside.middles[0] if edges is None else start_us),
                    LevelView(
                        site=site.site.name,
                        deployment=inside.deployments[0] if edges is None else pool.deployment,
                        start=from_us(start_us),
                        end=from_us(end_us),
                        measured_s=round(inside.measured_s.sum(), 3),
                        statistic=statistic,
                        unit=pool.unit,
                        broadband_db=broadband_db,
                        low_hz=band.low_hz,
                        high_hz=band.high_hz,
                        bands=dict.fromkeys(names) | dict(zip(names, bands_db, strict=False)),
                    ),
                )

    def rows_from(site: SiteScope, time_us: int) -> Iterator[tuple[int, LevelView]]:
        band = broadband_of(session, site, query)
        for start_us, end_us, edges in _periods(site, time_us, query):
            pools = read_minutes(session, site, start_us, end_us)
            yield from merge(*(rows_of(site, band, *pool, edges) for pool in pools.items()), key=lambda row: row[0])

    uncalibrated = any(not job.deployment.settings.get("calibration") for job in scope.jobs.values())
    notes = [*([_UNCALIBRATED] if uncalibrated else []), *scope.completeness]
    return page_of_series(sites_in(session, scope, query), query, rows_from, notes)


def _periods(site: SiteScope, time_us: int, query: LevelQuery) -> Iterator[tuple[int, int, Times | None]]:
    if query.bin == "all":
        yield site.start_us, site.end_us, np.array([site.start_us, site.end_us])
        return
    kind = Bin(query.bin)
    for days in chunks(time_us, site.end_us, kind, query.zone, query.limit // len(query.statistic)):
        if kind == Bin.MINUTE:
            yield max(days.start_us, time_us), days.end_us, None
        else:
            yield days.start_us, days.end_us, days.edges(kind)


def by_bin(minutes: Minutes, edges: Times) -> Iterator[tuple[int, Minutes]]:
    """A minute belongs to the bin that holds its middle."""
    indexes, firsts, counts = np.unique(bin_of(minutes.middles, edges), return_index=True, return_counts=True)
    for index, first, count in zip(indexes.tolist(), firsts, counts, strict=True):
        yield index, minutes.take(slice(first, first + count))


def summarise(power: NDArray[np.float64], measured_s: NDArray[np.float64], statistic: str) -> list[float | None]:
    """Each column's level in dB, over the minutes that hold it."""
    held = power > 0
    with np.errstate(divide="ignore", invalid="ignore"):
        if statistic == "mean":
            levels_db = 10 * np.log10(measured_s @ np.where(held, power, 0) / (measured_s @ held))
        else:
            # By rank, between neighbours as R and numpy do. NaN sorts last, after the minutes that count.
            ranked_db = np.sort(10 * np.log10(np.where(held, power, np.nan)), axis=0)
            rank = np.maximum(held.sum(axis=0) - 1, 0) * (50 if statistic == "median" else float(statistic[1:])) / 100
            below, above = (ranked_db[side(rank).astype(int), np.arange(len(rank))] for side in (np.floor, np.ceil))
            levels_db = below + (above - below) * (rank % 1)
    return [None if math.isnan(level_db) else level_db for level_db in levels_db.round(2).tolist()]
