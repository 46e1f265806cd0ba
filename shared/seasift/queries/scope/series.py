"""What the answers by site and time have in common: their filters, their period and their paging."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Annotated, TypeVar

import numpy as np
from pydantic import Field, TypeAdapter
from sqlalchemy import ColumnElement, func, select
from sqlalchemy.orm import Session

from seasift.core.spans import Times, to_us
from seasift.queries.columns import Column, Columns, ColumnStream, Repeated, RowStream
from seasift.queries.scope.periods import files_near
from seasift.queries.scope.resolving import Scope
from seasift.queries.validation.status import SiteValidation
from seasift.schemas.filters import Filters
from seasift.schemas.paging import PageQuery, RowId
from seasift.schemas.presence import Provenance
from seasift.store.catalogue import model_id
from seasift.store.paging import read_cursor
from seasift.store.registry import applied_settings_of
from seasift.store.tables import Analysis, Job, Recording, Site

Item = TypeVar("Item")

_UNDATED = datetime(9999, 1, 1, tzinfo=UTC)  # where a file with no start sorts
_CURSOR = TypeAdapter(
    tuple[RowId, Annotated[int, Field(gt=-(2**53), lt=2**53)], Annotated[int, Field(ge=0, le=10_000)]]
)


@dataclass(frozen=True)
class SiteScope:
    """One site's jobs, and the period asked about: by default from its first recording to its last."""

    site: Site
    jobs: list[Job]
    start_us: int
    end_us: int
    validation: SiteValidation
    stays_us: dict[Job, tuple[int, int]]

    def jobs_in(self, start_us: int, end_us: int) -> list[Job]:
        return [job for job, (first_us, last_us) in self.stays_us.items() if first_us < end_us and last_us > start_us]

    def provenance(self, classes: list[str]) -> Provenance:
        """Return the models and the state of validation that every row about these classes carries."""
        return Provenance(
            model=";".join(sorted({model_id(job.model) for job in self.jobs})),
            validation=self.validation.state(classes),
            failed_classes=",".join(self.validation.failures(classes)) or None,
        )


def sites_in(session: Session, scope: Scope, filters: Filters, *, as_asked: bool = False) -> Iterator[SiteScope]:
    """Yield each site, with the period narrowed to its recordings, unless its empty bins are wanted `as_asked`."""
    by_site: dict[Site, list[Job]] = {}
    for job in scope.jobs.values():
        by_site.setdefault(job.deployment.site, []).append(job)
    for site in sorted(by_site, key=lambda each: each.id):
        stays_us = {job: stay for job in by_site[site] if (stay := _stay_us(session, job))}
        stays = stays_us.values()
        start_us, end_us = (
            min((start for start, _ in stays), default=None),
            max((end for _, end in stays), default=None),
        )
        if filters.start and (as_asked or (start_us is not None and start_us < to_us(filters.start))):
            start_us = to_us(filters.start)
        if filters.end and (as_asked or (end_us is not None and end_us > to_us(filters.end))):
            end_us = to_us(filters.end)
        if start_us is not None and end_us is not None and start_us < end_us:
            yield SiteScope(site, by_site[site], start_us, end_us, scope.validations[site.name], stays_us)


def measured_for(job: Job) -> ColumnElement[bool]:
    """A condition on analyses: the job's own, and other models' of files that have gone, whose levels still count."""
    others = [each.id for each in job.deployment.jobs if each.channel == job.channel and each is not job]
    counts = Analysis.job_id == job.id
    if others:
        counts |= Analysis.job_id.in_(others) & Recording.missing & ~Recording.replaced
    return (Recording.deployment_id == job.deployment_id) & counts  # or Postgres reads every deployment's recordings


def _stay_us(session: Session, job: Job) -> tuple[int, int] | None:
    """From its first file to its last, within the in-water period. One that failed still has its bin."""
    end = func.coalesce(Analysis.audio_end, Recording.start + timedelta(microseconds=1))
    files = select(Recording.start).join_from(Recording, Analysis)
    files = files.where(*files_near(job.deployment, None, _UNDATED), measured_for(job), Recording.left_out.is_(None))
    settings = applied_settings_of(job.deployment)
    if settings.in_water_start:
        files = files.where(end > settings.in_water_start)
    if settings.in_water_end:
        files = files.where(Recording.start < settings.in_water_end)
    first, latest = (
        session.scalar(files.order_by(order).limit(1)) for order in (Recording.sorts_at, Recording.sorts_at.desc())
    )
    if not (first and latest):
        return None
    last = session.scalar(files.with_only_columns(func.max(end)).where(*files_near(job.deployment, latest, None)))
    return to_us(first), to_us(last or latest)


def rows_of_series(
    sites: Iterable[SiteScope],
    query: PageQuery,
    rows_from: Callable[[SiteScope, int], Iterator[tuple[int, Item]]],
    notes: list[str],
) -> RowStream[Item]:
    """Return the rows by site and time. `rows_from(site, time)` yields (time, item) from there or a bit earlier."""
    after = read_cursor(query.cursor, _CURSOR)

    def keyed() -> Iterator[tuple[tuple[int, int, int], Item]]:
        for site, from_time_us in _remaining(sites, after):
            key = (0, 0, 0)
            for time_us, item in rows_from(site, from_time_us):
                key = (site.site.id, time_us, key[2] + 1 if key[:2] == (site.site.id, time_us) else 0)
                if after is None or key > after:
                    yield key, item

    return RowStream(keyed(), notes)


def stream_of_series(
    sites: Iterable[SiteScope],
    query: PageQuery,
    view: type[Item],
    parts_from: Callable[[SiteScope, int], Iterator[tuple[Times, dict[str, Column]]]],
    notes: list[str],
) -> ColumnStream[Item]:
    """Like `rows_of_series`, in columns. Each part has its rows' times, in order, and shares none with another part."""
    after = read_cursor(query.cursor, _CURSOR)

    def parts() -> Iterator[Columns[Item]]:
        for site, from_time_us in _remaining(sites, after):
            for times_us, fields in parts_from(site, from_time_us):
                n_rows, n_listed = len(times_us), 0
                numbers = np.arange(n_rows) - np.searchsorted(times_us, times_us)  # among those of the same time
                if after and site.site.id == after[0]:
                    is_listed = (times_us < after[1]) | ((times_us == after[1]) & (numbers <= after[2]))
                    n_listed = int(is_listed.sum())
                if n_listed < n_rows:
                    keys: list[Column] = [Repeated.constant(site.site.id, n_rows), times_us, numbers]
                    yield Columns(view, fields, keys, n_rows).rows(n_listed, n_rows)

    return ColumnStream(parts(), notes)


def _remaining(sites: Iterable[SiteScope], after: tuple[int, int, int] | None) -> Iterator[tuple[SiteScope, int]]:
    """Yield the sites that have rows after a cursor, each with the time from which to read."""
    for site in sites:
        if not after or site.site.id > after[0]:
            yield site, site.start_us
        elif site.site.id == after[0]:
            yield site, max(after[1], site.start_us)
