"""Pages of detections, in order of time."""

import hashlib
from datetime import datetime, timedelta
from itertools import groupby
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter
from sqlalchemy import ColumnElement, Float, Integer, Row, Text, column, exists, func, select, true, tuple_, values
from sqlalchemy.orm import Session, aliased

from seasift.deployments.request import Channel, channel_label
from seasift.fields import Instant, Name
from seasift.findings.notes import no_effort
from seasift.findings.scope import ClassFilters, OneFile, Scope, named, resolve
from seasift.paging import Page, PageQuery, RowId, next_cursor, read_cursor
from seasift.store.catalogue import card_of, model_id
from seasift.store.tables import Analysis, Confirmation, Detection, Recording

_CURSOR = TypeAdapter(tuple[Instant, RowId, Annotated[int, Field(ge=0, lt=2**63)], Name])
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


def list_detections(session: Session, query: DetectionQuery) -> Page[DetectionView]:
    scope = resolve(session, query)
    rows = _read_page(session, scope, query) if scope.jobs else []
    jobs = list(scope.jobs.values())
    heard = {(scope.jobs[row.job_id].deployment.site, row.class_name) for row in rows}
    notes = scope.notes + no_effort(session, jobs, scope.classes, query.start, query.end, but=heard)
    thresholds = [job.thresholds[name] for job in jobs for name in scope.classes_of(job)]
    if query.min_score is not None and any(query.min_score < threshold for threshold in thresholds):
        notes = [*notes, "min_score is below a threshold. To see weaker frames, lower the deployment's threshold."]
    return Page(
        items=[_view(row, scope) for row in rows[: query.limit]],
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


def _read_page(session: Session, scope: Scope, query: DetectionQuery) -> list[Row[Any]]:
    """Take one page from the index of each job and class, then the earliest of all those."""
    streams = values(column("job_id", Integer), column("name", Text), column("frame_s", Float), name="streams").data(
        [
            (job.id, name, max(card.frame_s, card.hop_s))
            for job in scope.jobs.values()
            for card in [card_of(job.model)]
            for name in scope.classes_of(job)
        ]
    )
    order = (Detection.start, Detection.analysis_id, Detection.first_sample)
    stream = select(Detection).where(
        *overlaps_period(streams.c.job_id, streams.c.name, streams.c.frame_s, query.start, query.end)
    )
    if query.file:
        stream = stream.where(
            Detection.analysis_id.in_(select(Analysis.id).join(Recording).where(named(session, query.file, scope)))
        )
    stream = stream.where(_scores_enough(query))
    if after := read_cursor(query.cursor, _CURSOR):
        stream = stream.where(tuple_(*order) >= after[:3], tuple_(*order, Detection.class_name) > after)
    heads = stream.order_by(*order).limit(query.limit + 1).lateral()
    keys = ("start", "analysis_id", "first_sample", "class_name")
    page = (
        select(heads)
        .select_from(streams)
        .join(heads, true())
        .order_by(*heads.c[keys])
        .limit(query.limit + 1)
        .subquery()
    )
    return list(
        session.execute(
            select(page, *_OF_FILE, _confirmed(page.c))
            .join(Analysis, Analysis.id == page.c.analysis_id)
            .join(Recording)
            .order_by(*page.c[keys])
        )
    )


def detections_in(
    session: Session, scope: Scope, query: DetectionQuery, analysis_ids: list[int]
) -> dict[int, list[DetectionView]]:
    """For each of some files that has any, those that the query keeps."""
    rows = session.execute(
        select(Detection.__table__, *_OF_FILE, _confirmed(Detection))
        .join_from(Detection, Analysis)
        .join(Recording)
        .where(Detection.analysis_id.in_(analysis_ids), Detection.class_name.in_(scope.classes), _scores_enough(query))
        .where(Detection.end > (query.start or Detection.start), Detection.start < (query.end or Detection.end))
        .order_by(Detection.analysis_id, Detection.first_sample, Detection.class_name)
    )
    return {key: [_view(row, scope) for row in group] for key, group in groupby(rows, lambda row: row.analysis_id)}


def _confirmed(detection: Any) -> ColumnElement[bool]:
    same = Confirmation.analysis_id == detection.analysis_id, Confirmation.class_name == detection.class_name
    return (
        exists().where(*same, Confirmation.start < detection.end, Confirmation.end > detection.start).label("confirmed")
    )


def _scores_enough(query: DetectionQuery) -> ColumnElement[bool]:
    return true() if query.min_score is None else Detection.score >= func.float4(query.min_score)


def _view(row: Row[Any], scope: Scope) -> DetectionView:
    job = scope.jobs[row.job_id]
    identity = (job.deployment_id, row.file, job.channel, job.model.sha256, row.class_name, row.first_sample)
    return DetectionView(
        id=hashlib.sha256(ascii(identity).encode()).hexdigest()[:20],
        site=job.deployment.site.name,
        class_name=row.class_name,
        start=row.start,
        end=row.end,
        score=row.score,
        file=row.file,
        offset_s=round(row.first_sample / row.rate_hz, 6),
        duration_s=(row.end - row.start).total_seconds(),
        channel=channel_label(job.channel),
        recording=row.recording_id,
        deployment=job.deployment_id,
        model=model_id(job.model),
        threshold=row.threshold,
        review="confirmed" if row.confirmed else "unreviewed",
    )
