"""Pages of per-file summaries, in order of time; files with no time come last."""

from collections.abc import Sequence
from datetime import UTC, timedelta
from functools import cache
from typing import Any

from pydantic import AwareDatetime, TypeAdapter
from sqlalchemy import Float, Integer, Row, Select, Text, case, cast, func, select, text, tuple_
from sqlalchemy.dialects.postgresql import array
from sqlalchemy.orm import Session

from seasift.queries.scope.listing import StatementKey, page_parameters
from seasift.queries.scope.periods import reach_of
from seasift.queries.scope.resolving import Scope, origin_of, resolve
from seasift.schemas.paging import Page, RowId
from seasift.schemas.recordings import ClassSummary, RecordingQuery, RecordingView
from seasift.schemas.states import FileState
from seasift.store.database import in_ids, typed_parameter
from seasift.store.paging import earliest, next_cursor, stream_parameters, streams_of
from seasift.store.tables import Analysis, Job, Recording, SoundLevels, StoredSegment, Summary

# Recorders name a file a second or so after they start it.
NAME_TOLERANCE_S = 2

_STATES = {state.value: state for state in FileState}  # far quicker than calling the enum for each row
_CURSOR = TypeAdapter(tuple[AwareDatetime, RowId])
# Scored, yet every frame is out of the water, in an unusable period or in the skipped seconds.
_NO_FRAME_COUNTS = (
    (Analysis.state == FileState.DONE)
    & Analysis.effort_s.is_(None)
    & Analysis.derived_revision.is_not(None)
    & Analysis.lost_s.is_(None)
    & ~Analysis.flags.overlap(["silent", "invalid_samples", "too_short", "low_rate", "low_passed"])
)
# From the levels, which may be measured after the scores, and by another job.
_CLIPPED = (
    select(SoundLevels.channel)
    .join(Job, Job.channel == SoundLevels.channel)
    .where(SoundLevels.recording_id == Recording.id, SoundLevels.clipped, Job.id == Analysis.job_id)
    .correlate(Recording, Analysis)
    .exists()
)
FLAGS = (
    Recording.flags
    + Analysis.flags
    + case((_NO_FRAME_COUNTS, array(["not_counted"], type_=Text)))
    + case((_CLIPPED, array(["clipped"], type_=Text)))
    + case((Recording.stray, array(["stray_date"], type_=Text)))
    + case((Recording.missing, array(["missing"], type_=Text)))
    + case((func.abs(Recording.name_difference_s) > NAME_TOLERANCE_S, array(["name_disagrees"], type_=Text)))
)
_SUMMARIES = (
    select(Summary.analysis_id, Summary.class_name, Summary.effort_s, Summary.detected_s)
    .add_columns(Summary.frames, Summary.frames_detected, Summary.top_score)
    .where(in_ids(Summary.analysis_id))
)


def list_recordings(session: Session, query: RecordingQuery) -> Page[RecordingView]:
    scope = resolve(session, query)
    rows = _read_page(session, scope, query) if scope.jobs else []
    return Page(
        items=_views(session, rows[: query.limit], scope),
        next=next_cursor(rows, query.limit, lambda row: (row.sorts_at.astimezone(UTC), row.id)),
        notes=scope.notes,
    )


def describe_recordings(session: Session, scope: Scope, ids: Sequence[int]) -> list[RecordingView]:
    """Return the list's rows for some of the scope's recordings, in its order."""
    if not ids:
        return []
    parameters = {"ids": ids} | stream_parameters(_streams(scope), len(ids))
    rows = session.connection().execute(_page(StatementKey(frozenset({"ids"}), many=False)), parameters).all()
    return _views(session, rows, scope)


def count_flags(session: Session, job_id: int) -> dict[str, tuple[int, str]]:
    """Return, for each flag, how many of the job's files carry it, and the name of one."""
    flags = (
        select(func.unnest(FLAGS).label("flag"), Recording.file)
        .join_from(Recording, Analysis)
        .where(Analysis.job_id == job_id)
        .subquery()
    )
    counts = select(flags.c.flag, func.count(flags.c.file.distinct()), func.min(flags.c.file)).group_by(flags.c.flag)
    return {flag: (count, file) for flag, count, file in session.execute(counts.order_by(flags.c.flag))}


def _streams(scope: Scope) -> list[tuple[int, int, float]]:
    return [(job.id, job.deployment_id, reach_of(job.deployment).total_seconds()) for job in scope.jobs.values()]


def _read_page(session: Session, scope: Scope, query: RecordingQuery) -> Sequence[Row[*tuple[Any, ...]]]:
    shape, parameters = page_parameters(session, scope, query, _streams(scope), extra_filter="state", cursor=_CURSOR)
    if query.state in {None, FileState.DONE} and not query.file:
        # Postgres cannot see that a job has every file of its deployment, and would join and sort them all.
        session.execute(text("SET LOCAL enable_sort = off"))
    return session.connection().execute(_page(shape), parameters).all()


@cache
def _page(shape: StatementKey) -> Select[Any]:
    asked, many = shape
    jobs = streams_of(id=Integer, deployment_id=Integer, reach_s=Float)
    duration_s = func.coalesce(Analysis.duration_s, Recording.duration_s)
    stream = (
        select(Analysis.id.label("analysis_id"), Analysis.job_id, Recording.sorts_at, Recording.id, Recording.file)
        .add_columns(Recording.start, Recording.start_origin, Recording.name_difference_s, duration_s.label("audio_s"))
        .add_columns(Analysis.effort_s, cast(Analysis.state, Text).label("state"), Analysis.problem)
        .add_columns(func.array_to_string(FLAGS, " ").label("flags"), Recording.rate_hz)
        .join_from(Recording, Analysis)
        .where(Recording.deployment_id == jobs.c.deployment_id, Analysis.job_id == jobs.c.id)
    )
    if "ids" in asked:
        stream = stream.where(in_ids(Recording.id))
    if "state" in asked:
        stream = stream.where(Analysis.state == typed_parameter("state", Analysis.state))
    if "start" in asked:
        # The time that passed between a HARP file's segments, which its audio does not hold.
        pauses_s = select(func.max(StoredSegment.offset_s - StoredSegment.first_sample / Recording.rate_hz)).where(
            StoredSegment.recording_id == Recording.id
        )
        start = typed_parameter("start", Recording.start)
        end = Recording.start + (duration_s + pauses_s.scalar_subquery()) * timedelta(seconds=1)
        stream = stream.where((Recording.start >= start) | (end > start))
        stream = stream.where(Recording.sorts_at >= start - jobs.c.reach_s * timedelta(seconds=1))
    if "end" in asked:
        stream = stream.where(Recording.sorts_at < typed_parameter("end", Recording.start))
    order = Recording.sorts_at, Recording.id
    if "after_0" in asked:
        after = typed_parameter("after_0", Recording.start), typed_parameter("after_1", Recording.id)
        stream = stream.where(tuple_(*order) > tuple_(*after))
    return earliest(jobs, stream, order, many=many)


def _views(session: Session, rows: Sequence[Row[*tuple[Any, ...]]], scope: Scope) -> list[RecordingView]:
    # Also those that a file's model lacks, since a table takes its columns from the first row.
    classes = dict.fromkeys(scope.classes, ClassSummary())
    of_jobs = {job.id: origin_of(job) for job in scope.jobs.values()}
    items = {}
    for analysis_id, job_id, _, id_, file, start, origin, difference_s, duration_s, effort_s, *rest in rows:
        state, problem, flags, rate_hz = rest
        site, deployment, channel, model = of_jobs[job_id]
        items[analysis_id] = RecordingView(
            id=id_,
            site=site,
            deployment=deployment,
            file=file,
            start=start,
            start_origin=origin,
            name_difference_s=difference_s,
            duration_s=duration_s,
            effort_s=effort_s,
            state=_STATES[state],
            problem=problem,
            flags=sorted(set(flags.split())) if flags else [],
            rate_hz=rate_hz,
            channel=channel,
            model=model,
            classes=classes.copy(),
        )
    summaries = session.connection().execute(_SUMMARIES, {"ids": items}).all()
    for analysis_id, name, effort_s, detected_s, frames, detected, top_score in summaries:
        items[analysis_id].classes[name] = ClassSummary(
            effort_s=effort_s,
            detected_s=detected_s,
            frames=frames,
            frames_detected=detected,
            share=detected / frames,
            top_score=top_score,
        )
    return list(items.values())
