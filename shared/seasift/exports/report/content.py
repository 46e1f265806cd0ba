"""Gather what the report says of each site. Every number is one of the ordinary answers."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from pydantic import BaseModel
from sqlalchemy import Select, func, select
from sqlalchemy.orm import Session

from seasift.core.spans import from_us
from seasift.derive.coverage import AudioSpan, measure_coverage
from seasift.exports.about import settings_behind
from seasift.exports.tables import open_table
from seasift.queries.answers import ANSWERS
from seasift.queries.levels.overview import SiteLevels, site_levels
from seasift.queries.presence.light import Position, position_of
from seasift.queries.presence.overview import SitePresence, site_presence
from seasift.queries.problem_files import IS_FLAGGED
from seasift.queries.recordings import describe_recordings
from seasift.queries.scope.periods import files_near, may_be_in
from seasift.queries.scope.resolving import Scope
from seasift.queries.scope.series import SiteScope
from seasift.schemas.accuracy import AccuracyView
from seasift.schemas.deployments import DeploymentSettings
from seasift.schemas.exports import ReportQuery
from seasift.schemas.previews import DutyCycle
from seasift.schemas.recordings import RecordingView
from seasift.schemas.states import FileState
from seasift.store.facts import select_segments
from seasift.store.registry import applied_thresholds_of
from seasift.store.snapshot import Snapshot
from seasift.store.tables import Analysis, Job, Recording

MAX_PROBLEMS = 200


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
class SiteContent(SitePresence):
    scope: SiteScope
    position: Position | None
    deployments: list[DeploymentFacts]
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


def gather(
    database: Snapshot, scope: Scope, site: SiteScope, query: ReportQuery, groups: list[list[str]]
) -> SiteContent:
    # Another site's model may have classes that would be an error to ask of this one.
    classes = [name for name, *others in groups if not others and any(name in job.thresholds for job in site.jobs)]
    whole_site = {"site": site.site.name, "class": classes, "start": None, "end": None, "deployment": None}
    accuracy = ask(database, "accuracy", query, **whole_site) if classes else ()
    with database() as session:
        deployments = [_deployment_facts(session, job, site) for job in site.jobs]
        presence, levels = site_presence(session, site, query, groups), site_levels(session, site, query.zone)
        problem_ids = _problem_ids(session, site, query)
        problems = describe_recordings(session, scope, problem_ids[:MAX_PROBLEMS])
    return SiteContent(
        **vars(presence),
        scope=site,
        position=position_of(site),
        deployments=deployments,
        levels=levels,
        accuracy=[each for each in accuracy if each.reviewed],
        problems=problems,
        n_problems=len(problem_ids),
    )


def _problem_ids(session: Session, site: SiteScope, query: ReportQuery) -> list[int]:
    """In order of time. Undated files are in no period, and must be reported all the same."""
    found: list[Any] = []
    for job in site.jobs:
        files = _files_in(job, query.start, query.end).where((Analysis.state != FileState.DONE) | IS_FLAGGED)
        found += session.execute(files.add_columns(Recording.sorts_at)).all()
    return [row.id for row in sorted(found, key=lambda row: (row.sorts_at, row.id))]


def _files_in(job: Job, start: datetime | None, end: datetime | None) -> Select[Any]:
    return (
        select(Recording.id)
        .join_from(Recording, Analysis)
        .where(Analysis.job_id == job.id, may_be_in(job.deployment, start, end))
    )


def _deployment_facts(session: Session, job: Job, site: SiteScope) -> DeploymentFacts:
    start, end = from_us(site.start_us), from_us(site.end_us)
    in_period = (Analysis.job_id == job.id, *files_near(job.deployment, start, end), Analysis.audio_end > start)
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
