"""Pages of detections, in order of time."""

import hashlib
from collections.abc import Sequence
from datetime import datetime, timedelta
from itertools import groupby
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter
from sqlalchemy import (
    ColumnElement,
    Float,
    FromClause,
    Integer,
    Row,
    Select,
    Text,
    exists,
    func,
    select,
    true,
    tuple_,
)
from sqlalchemy.orm import Session, aliased
from sqlalchemy.sql.util import ClauseAdapter

from seasift.deployments.request import Channel
from seasift.fields import Instant, Name
from seasift.findings.notes import no_effort
from seasift.findings.scope import ClassFilters, OneFile, Scope, job_fields, named, resolve
from seasift.paging import Page, PageQuery, RowId, earliest, next_cursor, read_cursor, streams_of
from seasift.store.catalogue import card_of
from seasift.store.tables import Analysis, Confirmation, Detection, Recording

_CURSOR = TypeAdapter(tuple[Instant, RowId, Annotated[int, Field(ge=0, lt=2**63)], Name])
_RARE_ROWS = 20_000  # few enough to sort
_ORDER = (Detection.start, Detection.analysis_id, Detection.first_sample, Detection.class_name)
_INDEXED = (*_ORDER, Detection.end, Detection.score, Detection.job_id)
_OF_FILE = (Analysis.recording_id, Recording.file, Recording.rate_hz)


class DetectionQuery(ClassFilters, OneFile, PageQuery):
    min_score: float | None = Field(None, ge=0, le=1, description="It cannot reach below the threshold.")


class DetectionView(BaseModel):
    model_config = ConfigDict(
        validate_by_name=True,
        serialize_by_alias=True,
        json_schema_extra={
            "examples": [
                {
                    "id": "5be0c2a71d904f3a9c41",
                    "site": "Tolsta",
                    "class": "clicks",
                    "start": "2019-03-01T04:02:09Z",
                    "end": "2019-03-01T04:02:18Z",
                    "score": 0.9812,
                    "file": "67416073.190301040000.wav",
                    "offset_s": 129.0,
                    "duration_s": 9.0,
                    "channel": 1,
                    "recording": 5,
                    "deployment": 1,
                    "model": "3f9c1b7a52de",
                    "threshold": 0.6,
                    "review": "unreviewed",
                }
            ]
        },
    )

    id: str = Field(description="Made from the deployment, file, channel, model, class and first sample.")
    site: str
    class_name: str = Field(alias="class")
    start: datetime
    end: datetime
    score: float = Field(description="Of its best frame.")
    file: str
    offset_s: float = Field(description="Where it starts in the file's audio.")
    duration_s: float
    channel: Channel
    recording: int
    deployment: int
    model: str
    threshold: float
    review: Literal["confirmed", "unreviewed"] = Field(description="Confirmed if a reviewer heard the class in it.")


_VIEWS = TypeAdapter(list[DetectionView])


def list_detections(session: Session, query: DetectionQuery) -> Page[DetectionView]:
    scope = resolve(session, query)
    rows = _read_page(session, scope, query) if scope.jobs else []
    jobs = list(scope.jobs.values())
    heard = {
        (scope.jobs[job_id].deployment.site, name) for job_id, name in {(row.job_id, row.class_name) for row in rows}
    }
    notes = scope.notes + no_effort(session, jobs, scope.classes, query.start, query.end, but=heard)
    thresholds = [job.thresholds[name] for job in jobs for name in scope.classes_of(job)]
    if query.min_score is not None and any(query.min_score < threshold for threshold in thresholds):
        notes = [*notes, "min_score is below a threshold. To see weaker frames, lower the deployment's threshold."]
    return Page(
        items=_views(rows[: query.limit], scope),
        next=next_cursor(rows, query.limit, lambda row: (row.start, row.analysis_id, row.first_sample, row.class_name)),
        notes=notes,
    )


def overlaps_period(
    job_id: Any, class_name: Any, frame_s: Any, start: datetime | None, end: datetime | None
) -> list[ColumnElement[bool]]:
    """Conditions that keep one job's and class's detections in the period, and that the index can serve."""
    conditions = [Detection.job_id == job_id, Detection.class_name == class_name]
    if start:
        other = aliased(Detection)
        most_frames = select(func.max(other.n_frames)).where(other.job_id == job_id, other.class_name == class_name)
        longest = (most_frames.correlate_except(other).scalar_subquery() + 1) * frame_s * timedelta(seconds=1)
        conditions += [Detection.start >= start - longest, Detection.end > start]
    if end:
        conditions.append(Detection.start < end)
    return conditions


def _read_page(session: Session, scope: Scope, query: DetectionQuery) -> list[Row[*tuple[Any, ...]]]:
    """Take one page from the index of each job and class, then the earliest of all those."""
    rows = [
        (job.id, name, max(card.frame_s, card.hop_s))
        for job in scope.jobs.values()
        for card in [card_of(job.model)]
        for name in scope.classes_of(job)
    ]
    streams = streams_of(rows, job_id=Integer, name=Text, frame_s=Float)
    keys, count = [each.key for each in _ORDER], query.limit + 1
    own = Detection.job_id == streams.c.job_id, Detection.class_name == streams.c.name
    # Only what both indexes hold, so that rows which are passed over are never fetched.
    stream = select(*_INDEXED).where(*own, _scores_enough(query))
    wanted = overlaps_period(streams.c.job_id, streams.c.name, streams.c.frame_s, query.start, query.end)
    if query.file:
        in_file = select(Analysis.id).join(Recording).where(named(session, query.file, scope))
        wanted.append(Detection.analysis_id.in_(in_file))
    if after := read_cursor(query.cursor, _CURSOR):
        wanted += [tuple_(*_ORDER[:3]) >= after[:3], tuple_(*_ORDER) > after]
    if query.min_score is not None and _is_rare(session, streams, stream):
        # The offset keeps Postgres from reading them by time, which would pass over all the others.
        rare = stream.offset(0).lateral()
        conditions = map(ClauseAdapter(rare).traverse, wanted)
        page = (
            select(rare)
            .select_from(streams)
            .join(rare, true())
            .where(*conditions)
            .order_by(*rare.c[*keys])
            .limit(count)
            .subquery()
        )
    else:
        page = earliest(streams, len(rows), stream.where(*wanted), _ORDER, count).subquery()
    return list(
        session.connection()
        .execute(
            select(page, Detection.threshold, *_OF_FILE, _confirmed(page.c))
            .join_from(page, Detection, tuple_(*_ORDER[1:]) == tuple_(*page.c[*keys[1:]]))
            .join(Analysis, Analysis.id == page.c.analysis_id)
            .join(Recording)
            .order_by(*page.c[*keys])
        )
        .all()
    )


def _is_rare(session: Session, streams: FromClause, stream: Select[*tuple[Any, ...]]) -> bool:
    passed = stream.with_only_columns(Detection.score).order_by(Detection.score).lateral()
    some = select(passed).select_from(streams).join(passed, true()).limit(_RARE_ROWS).subquery()
    return session.scalars(select(func.count()).select_from(some)).one() < _RARE_ROWS


def detections_in(
    session: Session, scope: Scope, query: DetectionQuery, analysis_ids: list[int]
) -> dict[int, list[DetectionView]]:
    """For each of some files that has any, those that the query keeps."""
    rows = session.execute(
        select(*_INDEXED, Detection.threshold, *_OF_FILE, _confirmed(Detection))
        .join_from(Detection, Analysis)
        .join(Recording)
        .where(Detection.analysis_id.in_(analysis_ids), Detection.class_name.in_(scope.classes), _scores_enough(query))
        .where(Detection.end > (query.start or Detection.start), Detection.start < (query.end or Detection.end))
        .order_by(Detection.analysis_id, Detection.first_sample, Detection.class_name)
    )
    return {key: _views(list(group), scope) for key, group in groupby(rows, lambda row: row.analysis_id)}


def _confirmed(detection: Any) -> ColumnElement[bool]:
    same = Confirmation.analysis_id == detection.analysis_id, Confirmation.class_name == detection.class_name
    return (
        exists().where(*same, Confirmation.start < detection.end, Confirmation.end > detection.start).label("confirmed")
    )


def _scores_enough(query: DetectionQuery) -> ColumnElement[bool]:
    return true() if query.min_score is None else Detection.score >= func.float4(query.min_score)


def _views(rows: Sequence[Row[*tuple[Any, ...]]], scope: Scope) -> list[DetectionView]:
    """Whatever is the same for a whole job is looked up once, since a page has thousands of rows."""
    of_jobs = {job.id: (job_fields(job), job.channel, job.model.sha256) for job in scope.jobs.values()}
    fields = []
    for start, _, first_sample, name, end, score, job_id, threshold, recording_id, file, rate_hz, confirmed in rows:
        own, channel, sha256 = of_jobs[job_id]
        identity = (own["deployment"], file, channel, sha256, name, first_sample)
        fields.append(
            {
                "id": hashlib.sha256(ascii(identity).encode()).hexdigest()[:20],
                "class": name,
                "start": start,
                "end": end,
                "score": score,
                "file": file,
                "offset_s": round(first_sample / rate_hz, 6),
                "duration_s": (end - start).total_seconds(),
                "recording": recording_id,
                "threshold": threshold,
                "review": "confirmed" if confirmed else "unreviewed",
                **own,
            }
        )
    return _VIEWS.validate_python(fields)
