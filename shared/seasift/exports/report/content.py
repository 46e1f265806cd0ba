"""Gather what the report says of each site. Every number is one of the ordinary answers."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from pydantic import BaseModel
from sqlalchemy import Select, func, select
from sqlalchemy.orm import Session

from seasift.core.bins import Bin
from seasift.core.spans import HOUR_US, Spans, from_us
from seasift.derive.coverage import AudioSpan, measure_coverage
from seasift.exports.about import settings_behind
from seasift.exports.tables import open_table
from seasift.queries.answers import ANSWERS
from seasift.queries.levels.hours import measured_hours
from seasift.queries.presence.bins import bins_to_draw
from seasift.queries.presence.light import Position, position_of
from seasift.queries.scope.periods import may_be_in
from seasift.queries.scope.recorded import recorded_periods
from seasift.queries.scope.series import SiteScope
from seasift.schemas.accuracy import AccuracyView
from seasift.schemas.deployments import DeploymentSettings
from seasift.schemas.exports import ReportQuery
from seasift.schemas.filters import Filters
from seasift.schemas.levels import LevelView
from seasift.schemas.presence import PresenceView
from seasift.schemas.previews import DutyCycle
from seasift.schemas.rates import PatternView, RateView
from seasift.schemas.recordings import RecordingView
from seasift.schemas.states import FileState
from seasift.store.facts import select_segments
from seasift.store.registry import applied_thresholds_of
from seasift.store.snapshot import Snapshot
from seasift.store.tables import Analysis, Job, Recording

# A spectrogram of more hours than this is drawn by day.
_MAX_COLUMNS = 2400
_KINDS = (Bin.MONTH, Bin.DAY, Bin.HOUR)
MAX_PROBLEMS = 200
_SPECTRUM = ["mean", "p5", "median", "p95"]


@dataclass(frozen=True)
class DeploymentFacts:
    job: Job
    settings: DeploymentSettings
    thresholds: dict[str, float]
    first: datetime | None
    last: datetime | None
    files: dict[str, int]
    recorded_s: float
    duty_cycle: DutyCycle | None
    n_gaps: int
    rates_hz: list[int]
    start_origins: list[str]


@dataclass(frozen=True)
class SiteLevels:
    spectrum: list[LevelView]
    series: list[LevelView]
    hours: dict[int | None, Spans]  # where the series is by day, each pool's hours that have levels


@dataclass(frozen=True)
class SiteContent:
    scope: SiteScope
    position: Position | None
    deployments: list[DeploymentFacts]
    rates: list[RateView]
    daily_rates: list[RateView]
    months: list[PresenceView]
    days: list[PresenceView]
    hours: list[PresenceView]
    by_light: list[PatternView]
    by_month: list[PatternView]  # empty unless several months of the year had effort
    levels: SiteLevels
    accuracy: list[AccuracyView]
    problems: list[RecordingView]
    n_problems: int


def ask(database: Snapshot, name: str, query: BaseModel, **changes: Any) -> Any:
    """Yield the items of an answer, with those of the report's parameters that it takes."""
    answer = ANSWERS[name]
    taken = {field.alias or key for key, field in answer.query.model_fields.items()}
    given = {key: value for key, value in query.model_dump(by_alias=True).items() if key in taken}
    table = open_table(database, answer, answer.query.model_validate(given | changes))
    return (item for page in table.pages for item in page.items)


def levels_to_draw(database: Snapshot, site: SiteScope, query: Filters) -> SiteLevels:
    of_site = {"site": site.site.name, "start": from_us(site.start_us), "end": from_us(site.end_us)}
    with database() as session:
        recorded_us = sum(end_us - start_us for start_us, end_us in recorded_periods(session, site))
        by_day = recorded_us > _MAX_COLUMNS * HOUR_US
        hours = measured_hours(session, site, query.zone) if by_day else {}
    return SiteLevels(
        spectrum=list(ask(database, "levels", query, **of_site, bin="all", statistic=_SPECTRUM)),
        series=list(ask(database, "levels", query, **of_site, bin="day" if by_day else "hour")),
        hours=hours,
    )


def gather(database: Snapshot, site: SiteScope, query: ReportQuery, groups: list[list[str]]) -> SiteContent:
    of_site = {"site": site.site.name, "start": from_us(site.start_us), "end": from_us(site.end_us)}

    def items_of(name: str, **changes: Any) -> Any:
        return ask(database, name, query, **of_site | changes)

    def of_classes(name: str, classes: list[str], **changes: Any) -> Any:
        # Another site's model may have classes that would be an error to ask of this one.
        known = [each for each in classes if any(each in job.thresholds for job in site.jobs)]
        return items_of(name, **{"class": known}, **changes) if known else ()

    def each_group(name: str, **changes: Any) -> list[Any]:
        items = []
        for group in groups:
            for item in of_classes(name, group, **changes):
                item.class_name = ",".join(group)
                items.append(item)
        return items

    position, classes = position_of(site), [group[0] for group in groups if len(group) == 1]
    accuracy = of_classes("accuracy", classes, start=None, end=None, deployment=None)
    with database() as session:
        deployments = [_deployment_facts(session, job, site) for job in site.jobs]
        months, days, hours = (bins_to_draw(session, site, query, groups, kind) for kind in _KINDS)
        in_period = {each for job in site.jobs for each in session.scalars(_files_in(job, query.start, query.end))}
    # Undated files are in no period, and must be reported all the same.
    files = items_of("recordings", start=None, end=None)
    problems = [each for each in files if each.id in in_period and (each.state != FileState.DONE or each.flags)]
    months_of_year = {each.local_start[5:7] for each in months if each.effort_s}
    return SiteContent(
        scope=site,
        position=position,
        deployments=deployments,
        rates=each_group("rates", bin="hour"),
        daily_rates=each_group("rates", bin="day"),
        months=months,
        days=days,
        hours=hours,
        by_light=each_group("patterns", by="light") if position else [],
        by_month=each_group("patterns", by="month") if len(months_of_year) > 1 else [],
        levels=levels_to_draw(database, site, query),
        accuracy=[each for each in accuracy if each.reviewed],
        problems=problems[:MAX_PROBLEMS],
        n_problems=len(problems),
    )


def _files_in(job: Job, start: datetime | None, end: datetime | None) -> Select[Any]:
    return (
        select(Recording.id)
        .join_from(Recording, Analysis)
        .where(Analysis.job_id == job.id, may_be_in(job.deployment, start, end))
    )


def _deployment_facts(session: Session, job: Job, site: SiteScope) -> DeploymentFacts:
    start, end = from_us(site.start_us), from_us(site.end_us)
    in_period = (Analysis.job_id == job.id, Recording.sorts_at < end, Analysis.audio_end > start)
    segments = session.execute(
        select_segments().add_columns(Recording.start_origin).where(*in_period, Analysis.state == FileState.DONE)
    ).all()
    stretches = [
        AudioSpan(each.start + timedelta(seconds=each.offset_s), each.n_samples / each.rate_hz, "") for each in segments
    ]
    coverage = measure_coverage(stretches)
    files = _files_in(job, start, end).with_only_columns(Analysis.state, func.count()).group_by(Analysis.state)
    return DeploymentFacts(
        job=job,
        settings=settings_behind(job),
        thresholds=applied_thresholds_of(job),
        first=min((each.start for each in stretches), default=None),
        last=max((each.end for each in stretches), default=None),
        files={state.value: count for state, count in session.execute(files)},
        recorded_s=coverage.covered_s,
        duty_cycle=coverage.duty_cycle,
        n_gaps=len(coverage.gaps),
        rates_hz=sorted({each.rate_hz for each in segments}),
        start_origins=sorted({each.start_origin for each in segments}),
    )
