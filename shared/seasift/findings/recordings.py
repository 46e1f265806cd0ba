"""Pages of per-file summaries, in order of time; files with no time come last."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from typing import Any

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field, TypeAdapter
from sqlalchemy import ARRAY, Float, Integer, Row, Text, any_, case, func, literal, select, text, tuple_
from sqlalchemy.dialects.postgresql import array
from sqlalchemy.orm import Session

from seasift.deployments.request import Channel
from seasift.findings.periods import reach_of
from seasift.findings.scope import Filters, OneFile, Scope, job_fields, named, resolve
from seasift.paging import Page, PageQuery, RowId, earliest, next_cursor, read_cursor, streams_of
from seasift.store.tables import Analysis, FileState, Recording, Segment, Summary

# Recorders name a file a second or so after they start it.
NAME_TOLERANCE_S = 2

_CURSOR = TypeAdapter(tuple[AwareDatetime, RowId])
# Scored, yet every frame is out of the water or in the skipped seconds.
_NONE_COUNTS = (
    (Analysis.state == FileState.DONE)
    & Analysis.effort_s.is_(None)
    & Analysis.derived_revision.is_not(None)
    & ~Analysis.flags.overlap(["silent", "invalid_samples", "too_short", "low_rate", "low_passed"])
)
_FLAGS = (
    Recording.flags
    + Analysis.flags
    + case((_NONE_COUNTS, array(["not_counted"], type_=Text)))
    + case((Recording.missing, array(["missing"], type_=Text)))
    + case((func.abs(Recording.name_difference_s) > NAME_TOLERANCE_S, array(["name_disagrees"], type_=Text)))
)


class RecordingQuery(Filters, OneFile, PageQuery):
    state: FileState | None = Field(None, description="pending, done, failed or skipped.")


class ClassSummary(BaseModel):
    """All null where the class had no effort."""

    effort_s: float | None = None
    detected_s: float | None = None
    frames: int | None = None
    frames_detected: int | None = None
    share: float | None = Field(None, description="frames_detected / frames.")
    top_score: float | None = None


class RecordingView(BaseModel):
    model_config = ConfigDict(
        json_schema_extra={
            "examples": [
                {
                    "id": 5,
                    "site": "Tolsta",
                    "deployment": 1,
                    "file": "67416073.190301040000.wav",
                    "start": "2019-03-01T04:00:00Z",
                    "start_origin": "name",
                    "duration_s": 1200.0,
                    "effort_s": 1200.0,
                    "state": "done",
                    "flags": [],
                    "rate_hz": 96000,
                    "channel": 1,
                    "model": "3f9c1b7a52de",
                    "classes": {
                        "clicks": {
                            "effort_s": 1200.0,
                            "detected_s": 9.0,
                            "frames": 400,
                            "frames_detected": 3,
                            "share": 0.0075,
                            "top_score": 0.9812,
                        }
                    },
                }
            ]
        }
    )

    id: int
    site: str
    deployment: int
    file: str
    start: datetime | None
    start_origin: str | None = Field(description="Where the start came from: the name, a log or a header.")
    name_difference_s: float | None = Field(None, description="The name's time minus that of the log or header.")
    duration_s: float | None = Field(description="Audio that the file really holds.")
    effort_s: float | None = Field(description="Seconds scored for any class. Null if none were.")
    state: FileState
    problem: str | None = Field(None, description="Why it failed or was skipped.")
    flags: list[str]
    rate_hz: int | None
    channel: Channel
    model: str
    classes: dict[str, ClassSummary]


_VIEWS = TypeAdapter(list[RecordingView])


def list_recordings(session: Session, query: RecordingQuery) -> Page[RecordingView]:
    scope = resolve(session, query)
    rows = _read_page(session, scope, query) if scope.jobs else []
    return Page(
        items=_views(session, rows[: query.limit], scope),
        next=next_cursor(rows, query.limit, lambda row: (row.sorts_at.astimezone(UTC), row.id)),
        notes=scope.notes,
    )


def count_flags(session: Session, job_id: int) -> dict[str, tuple[int, str]]:
    """For each flag, how many of the job's files carry it, and the name of one."""
    flags = (
        select(func.unnest(_FLAGS).label("flag"), Recording.file)
        .join_from(Recording, Analysis)
        .where(Analysis.job_id == job_id)
        .subquery()
    )
    counts = select(flags.c.flag, func.count(flags.c.file.distinct()), func.min(flags.c.file)).group_by(flags.c.flag)
    return {flag: (count, file) for flag, count, file in session.execute(counts.order_by(flags.c.flag))}


def _read_page(session: Session, scope: Scope, query: RecordingQuery) -> list[Row[Any]]:
    rows = [(job.id, job.deployment_id, reach_of(job.deployment).total_seconds()) for job in scope.jobs.values()]
    jobs = streams_of(rows, id=Integer, deployment_id=Integer, reach_s=Float)
    duration_s = func.coalesce(Analysis.duration_s, Recording.duration_s)
    stream = (
        select(Recording.id, Recording.file, Recording.start, Recording.sorts_at, Recording.start_origin)
        .add_columns(Recording.name_difference_s, Recording.rate_hz)
        .add_columns(Analysis.id.label("analysis_id"), Analysis.job_id, Analysis.state, Analysis.problem)
        .add_columns(Analysis.effort_s, duration_s.label("duration_s"), _FLAGS.label("flags"))
        .join_from(Recording, Analysis)
        .where(Recording.deployment_id == jobs.c.deployment_id, Analysis.job_id == jobs.c.id)
    )
    if query.file:
        stream = stream.where(named(session, query.file, scope))
    if query.state:
        stream = stream.where(Analysis.state == query.state)
    if query.start:
        # The time that passed between a HARP file's segments, which its audio does not hold.
        pauses_s = select(func.max(Segment.offset_s - Segment.first_sample / Recording.rate_hz)).where(
            Segment.recording_id == Recording.id
        )
        end = Recording.start + (duration_s + pauses_s.scalar_subquery()) * timedelta(seconds=1)
        stream = stream.where((Recording.start >= query.start) | (end > query.start))
        stream = stream.where(Recording.sorts_at >= query.start - jobs.c.reach_s * timedelta(seconds=1))
    if query.end:
        stream = stream.where(Recording.sorts_at < query.end)
    if after := read_cursor(query.cursor, _CURSOR):
        stream = stream.where(tuple_(Recording.sorts_at, Recording.id) > after)
    if query.state in {None, FileState.DONE} and not query.file:
        # Postgres cannot see that a job has every file of its deployment, and would join and sort them all.
        session.execute(text("SET LOCAL enable_sort = off"))
    order = Recording.sorts_at, Recording.id
    return list(session.connection().execute(earliest(jobs, len(scope.jobs), stream, order, query.limit + 1)).all())


def _views(session: Session, rows: Sequence[Row[Any]], scope: Scope) -> list[RecordingView]:
    """From plain values, checked all at once, since a page has thousands of rows."""
    summaries: dict[int, dict[str, Any]] = defaultdict(dict)
    numbers = (Summary.effort_s, Summary.detected_s, Summary.frames, Summary.frames_detected, Summary.top_score)
    ids = literal([row.analysis_id for row in rows], ARRAY(Integer))
    of_page = select(Summary.analysis_id, Summary.class_name, *numbers).where(Summary.analysis_id == any_(ids))
    for analysis_id, name, effort_s, detected_s, frames, detected, top_score in (
        session.connection().execute(of_page).all()
    ):
        summaries[analysis_id][name] = {
            "effort_s": effort_s,
            "detected_s": detected_s,
            "frames": frames,
            "frames_detected": detected,
            "share": detected / frames,
            "top_score": top_score,
        }
    of_jobs = {
        job.id: (job_fields(job), dict.fromkeys(scope.classes_of(job), ClassSummary())) for job in scope.jobs.values()
    }
    items, names = [], rows[0]._fields if rows else ()
    for row in rows:
        fields = dict(zip(names, row, strict=True))
        own, no_effort = of_jobs[fields["job_id"]]
        fields |= own | {"flags": sorted(set(fields["flags"])), "classes": no_effort | summaries[fields["analysis_id"]]}
        items.append(fields)
    return _VIEWS.validate_python(items)
