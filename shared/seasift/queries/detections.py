"""Detections, in order of time."""

import hashlib
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import timedelta
from functools import cache
from itertools import accumulate, pairwise, starmap
from operator import itemgetter
from typing import Annotated, Any

import numpy as np
from pydantic import Field, TypeAdapter
from sqlalchemy import (
    ColumnElement,
    Float,
    Integer,
    Select,
    Text,
    bindparam,
    exists,
    func,
    select,
    true,
    tuple_,
)
from sqlalchemy.orm import Session, aliased
from sqlalchemy.sql.util import ClauseAdapter

from seasift.core.arrays import rounded
from seasift.core.fields import Instant, Name
from seasift.core.spans import SECOND_US
from seasift.queries.columns import Column, Columns, ColumnStream, Repeated, time_column
from seasift.queries.scope.listing import StatementKey, page_parameters
from seasift.queries.scope.notes import no_effort
from seasift.queries.scope.resolving import Origin, Scope, origin_of, resolve
from seasift.schemas.detections import DetectionQuery, DetectionView
from seasift.schemas.paging import Page, RowId
from seasift.store.catalogue import card_of
from seasift.store.database import POSTGRES_EPOCH_US, in_ids, typed_parameter
from seasift.store.paging import COUNT, cursor_of, earliest, streams_of
from seasift.store.registry import applied_thresholds_of
from seasift.store.tables import Analysis, Confirmation, Detection, Job, Recording

_CURSOR = TypeAdapter(tuple[Instant, RowId, Annotated[int, Field(ge=0, lt=2**63)], Name])
_RARE_ROWS = 20_000  # few enough to sort
_ORDER = (Detection.start, Detection.analysis_id, Detection.first_sample, Detection.class_name)
_INDEXED = (*_ORDER, Detection.end, Detection.score, Detection.threshold, Detection.job_id)
_FILES = select(Analysis.id, Analysis.recording_id, Recording.file, Recording.rate_hz, Analysis.job_id).join(Recording)
_FILES = _FILES.where(in_ids(Analysis.id))
_STREAMS = streams_of(job_id=Integer, name=Text, frame_s=Float)
# Only what both indexes hold, so that the table itself is never read.
_STREAM = select(*_INDEXED).where(Detection.job_id == _STREAMS.c.job_id, Detection.class_name == _STREAMS.c.name)
_REACHES_MIN_SCORE = Detection.score >= func.float4(bindparam("min_score", type_=Float))


def list_detections(session: Session, query: DetectionQuery) -> Page[DetectionView]:
    return stream_detections(session, query).page(query.limit)


def stream_detections(session: Session, query: DetectionQuery) -> ColumnStream[DetectionView]:
    scope = resolve(session, query)
    first_rows = _read_page(session, scope, query) if scope.classes else []

    def parts(rows: Sequence[Sequence[Any]]) -> Iterator[Columns[DetectionView]]:
        while rows:
            yield (part := _columns(session, rows, scope))
            if len(rows) <= query.limit:
                return
            rows = _read_page(session, scope, query.model_copy(update={"cursor": cursor_of(part.last_key())}))

    jobs = list(scope.jobs.values())
    listed = set(map(itemgetter(3, 2), first_rows))
    with_effort = {(scope.jobs[job_id].deployment.site, name) for job_id, name in listed}
    notes = scope.notes + no_effort(session, jobs, scope.classes, query.start, query.end, but=with_effort)
    thresholds = [applied_thresholds_of(job)[name] for job in jobs for name in scope.classes_of(job)]
    if query.min_score is not None and any(query.min_score < threshold for threshold in thresholds):
        notes = [*notes, "min_score is below a threshold. To see weaker frames, lower the deployment's threshold."]
    return ColumnStream(parts(first_rows), notes)


def overlaps_period(job_id: Any, class_name: Any, frame_s: Any, start: Any, end: Any) -> list[ColumnElement[bool]]:
    """Conditions that keep one job's and class's detections in the period, and that the index can serve."""
    conditions = [Detection.job_id == job_id, Detection.class_name == class_name]
    if start is not None:
        other = aliased(Detection)
        most_frames = select(func.max(other.n_frames)).where(other.job_id == job_id, other.class_name == class_name)
        longest = (most_frames.correlate_except(other).scalar_subquery() + 1) * frame_s * timedelta(seconds=1)
        conditions += [Detection.start >= start - longest, Detection.end > start]
    if end is not None:
        conditions.append(Detection.start < end)
    return conditions


def _read_page(session: Session, scope: Scope, query: DetectionQuery) -> Sequence[Sequence[Any]]:
    """Take one page from the index of each job and class, then the earliest of all those."""
    streams = [
        (job.id, name, max(card.frame_s, card.hop_s))
        for job in scope.jobs.values()
        for card in [card_of(job.model)]
        for name in scope.classes_of(job)
    ]
    shape, parameters = page_parameters(session, scope, query, streams, extra_filter="min_score", cursor=_CURSOR)
    connection = session.connection()
    rare = query.min_score is not None and connection.scalars(_count_passing(), parameters).one() < _RARE_ROWS
    with connection.execute(_page(shape, rare=rare), parameters) as result:
        return result.cursor.fetchall()  # plain tuples, which the garbage collector need not follow


@cache
def _page(shape: StatementKey, *, rare: bool) -> Select[*tuple[Any, ...]]:
    asked, many = shape
    keys, stream = [each.key for each in _ORDER], _STREAM.where(_REACHES_MIN_SCORE) if "min_score" in asked else _STREAM
    period = (typed_parameter(name, Detection.start) if name in asked else None for name in ("start", "end"))
    wanted = overlaps_period(_STREAMS.c.job_id, _STREAMS.c.name, _STREAMS.c.frame_s, *period)
    if "ids" in asked:
        wanted.append(Detection.analysis_id.in_(select(Analysis.id).where(in_ids(Analysis.recording_id))))
    if "after_0" in asked:
        after = [typed_parameter(f"after_{index}", each) for index, each in enumerate(_ORDER)]
        wanted += [tuple_(*_ORDER[:3]) >= tuple_(*after[:3]), tuple_(*_ORDER) > tuple_(*after)]
    if rare:
        # The offset keeps Postgres from reading them by time, which would pass over all the others.
        few = stream.offset(0).lateral()
        kept = select(few).select_from(_STREAMS).join(few, true()).where(*map(ClauseAdapter(few).traverse, wanted))
        page = kept.order_by(*few.c[*keys]).limit(COUNT).subquery()
    else:
        page = earliest(_STREAMS, stream.where(*wanted), _ORDER, many=many).subquery()
    return _select_rows(page.c).order_by(*page.c[*keys])


@cache
def _count_passing() -> Select[int]:
    passed = _STREAM.where(_REACHES_MIN_SCORE).with_only_columns(Detection.score).order_by(Detection.score).lateral()
    some = select(passed).select_from(_STREAMS).join(passed, true()).limit(_RARE_ROWS).subquery()
    return select(func.count()).select_from(some)


def detections_in(
    session: Session, scope: Scope, query: DetectionQuery, analysis_ids: list[int], *, with_ids: bool = True
) -> tuple[Columns[DetectionView] | None, dict[int, slice]]:
    """Return the detections that the query keeps in some files, and which rows each analysis has, if any."""
    statement = (
        _select_rows(Detection)
        .where(in_ids(Detection.analysis_id), Detection.class_name.in_(scope.classes), _REACHES_MIN_SCORE)
        .where(Detection.end > (query.start or Detection.start), Detection.start < (query.end or Detection.end))
        .order_by(Detection.analysis_id, Detection.first_sample, Detection.class_name)
    )
    with session.connection().execute(statement, {"ids": analysis_ids, "min_score": query.min_score or 0}) as result:
        rows = result.cursor.fetchall()
    counts = Counter(map(itemgetter(0), rows))
    places = starmap(slice, pairwise(accumulate(counts.values(), initial=0)))
    return _columns(session, rows, scope, with_ids=with_ids) if rows else None, dict(zip(counts, places, strict=True))


def _select_rows(detection: Any) -> Select[*tuple[Any, ...]]:
    """What `_columns` takes. The two times come as bytes, since making a datetime of each costs more than the rest."""
    same = Confirmation.analysis_id == detection.analysis_id, Confirmation.class_name == detection.class_name
    confirmed = exists().where(*same, Confirmation.start < detection.end, Confirmation.end > detection.start)
    span = func.timestamptz_send(detection.start).op("||")(func.timestamptz_send(detection.end))
    named = detection.analysis_id, detection.first_sample, detection.class_name, detection.job_id
    return select(*named, span, detection.score, detection.threshold, confirmed)


def _columns(
    session: Session, rows: Sequence[Sequence[Any]], scope: Scope, *, with_ids: bool = True
) -> Columns[DetectionView]:
    """What is the same for a whole job or file is looked up once."""
    analysis_ids, first_samples, names, job_ids, spans, scores, thresholds, confirmed = (
        list(map(itemgetter(column), rows)) for column in range(len(rows[0]))
    )
    analyses, jobs, classes = Repeated.of(analysis_ids), Repeated.of(job_ids), Repeated.of(names)
    found = {each[0]: each[1:] for each in session.connection().execute(_FILES, {"ids": analyses.values}).all()}
    recording_ids, files, rates_hz, jobs_of_files = zip(*map(found.__getitem__, analyses.values), strict=True)
    origins = zip(*(origin_of(scope.jobs[job_id]) for job_id in jobs.values), strict=True)
    starts_us, ends_us = np.frombuffer(b"".join(spans), ">i8").reshape(-1, 2).T + POSTGRES_EPOCH_US
    samples = np.array(first_samples)
    fields: dict[str, Column] = {
        **{name: Repeated(values, jobs.picks) for name, values in zip(Origin._fields, origins, strict=True)},
        "class_name": classes,
        "start": time_column(starts_us),
        "end": time_column(ends_us),
        "score": np.array(scores),
        "file": Repeated(files, analyses.picks),
        "offset_s": rounded(samples / np.array(rates_hz)[analyses.picks], 6),
        "duration_s": (ends_us - starts_us) / SECOND_US,
        "recording": Repeated(recording_ids, analyses.picks),
        "threshold": np.array(thresholds),
        "review": Repeated(["unreviewed", "confirmed"], np.array(confirmed, np.int64)),
    }
    if with_ids:  # which take half of the time
        identities = Repeated([*map(_identity, map(scope.jobs.__getitem__, jobs_of_files), files)], analyses.picks)
        fields["id"] = [
            hashlib.sha256(f"({of_file}, {name!a}, {sample})".encode()).hexdigest()[:20]
            for of_file, name, sample in zip(identities.cells(), names, first_samples, strict=True)
        ]
    return Columns(DetectionView, fields, [fields["start"], analyses, samples, classes], len(rows))


def _identity(job: Job, file: str) -> str:
    """What the ids of one file's detections are made from, besides their classes and first samples."""
    return f"{job.deployment_id}, {file!a}, {job.channel}, {job.model.sha256!a}"
