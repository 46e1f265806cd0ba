"""How the facts from a pass over the audio are packed into rows, and read back."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from functools import cache
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import ColumnElement, Select, delete, exists, select, tuple_, update
from sqlalchemy.dialects.postgresql import Insert, insert
from sqlalchemy.orm import Session

from seasift.acoustics.results import PROBE, ScoredSegment
from seasift.core.arrays import Float32s
from seasift.store.database import in_ids
from seasift.store.tables import (
    Analysis,
    AnalysisFact,
    FrameCodes,
    FrameScores,
    Job,
    Recording,
    RecordingFact,
    SegmentFact,
    StoredSegment,
)

# Probes begin with a mark, which is no frame's number, of how many of PROBE's fields they have. With none it is five.
_ALL_FIELDS, _SEVEN_FIELDS = b"\xfe\xff\xff\xff", b"\xff\xff\xff\xff"


class SegmentFacts(NamedTuple):
    first_sample: int
    offset_s: float
    n_samples: int
    scores: Float32s  # (frames, classes); NaN is no effort
    probes: NDArray[np.void]


class StoredScores(NamedTuple):
    analysis_id: int
    recording_id: int
    start: datetime
    rate_hz: int
    segments: list[SegmentFacts]


def fact_table(name: str) -> type[SegmentFact]:
    return next(table for table in SegmentFact.tables() if table.__tablename__ == name)


def fact_key(name: str, analysis: Analysis | type[Analysis], job: Job) -> dict[str, Any]:
    """The columns and values that pick out a file's rows in a table of facts, for one analysis or within a query."""
    if issubclass(table := fact_table(name), AnalysisFact):
        return {"analysis_id": analysis.id}
    return {"recording_id": analysis.recording_id} | {column: getattr(job, column) for column in _job_columns(table)}


def has_facts(name: str, version: int, job: Job) -> ColumnElement[bool]:
    """A condition on analyses: their file has rows in this table, of this version or a later one."""
    table = fact_table(name)
    rows = select(table).filter_by(**fact_key(name, Analysis, job)).where(table.version >= version)
    return rows.correlate(Analysis).exists()


def write_facts(session: Session, analysis: Analysis, job: Job, segments: Sequence[ScoredSegment]) -> None:
    """Store the rows of a pass. Where another job has just stored the same, its rows stay."""
    for name in sorted(segments[0].rows):  # in one order, so that two jobs cannot deadlock
        key = fact_key(name, analysis, job)
        rows = [
            key | {"segment": number} | {column: _pack(value) for column, value in part.rows[name].items()}
            for number, part in enumerate(segments)
        ]
        session.connection().execute(_upsert(fact_table(name)), rows)


def move_facts(session: Session, moves: Mapping[int, int]) -> None:
    """Move facts from one recording to another with the same audio, except those of a kind that the target has."""
    for table in RecordingFact.tables():
        kind = [getattr(table, column) for column in _job_columns(table)]
        for source, target in moves.items():
            measured = select(*kind).filter_by(recording_id=target).correlate(None)
            moved = update(table).where(table.recording_id == source, tuple_(*kind).not_in(measured))
            session.connection().execute(moved.values(recording_id=target))


def delete_unused_facts(session: Session, deployment_id: int) -> None:
    """A recording's facts go with the last scores of the jobs that share them, since its audio may then change."""
    for table in RecordingFact.tables():
        scored = Analysis.job_id == Job.id, Analysis.duration_s.is_not(None)
        shares = (getattr(Job, column) == getattr(table, column) for column in _job_columns(table))
        is_used = exists().where(Analysis.recording_id == table.recording_id, *shares, *scored)
        of_deployment = table.recording_id == Recording.id, Recording.deployment_id == deployment_id
        session.connection().execute(delete(table).where(*of_deployment, ~is_used))


def unpack(packed: bytes, n_columns: int) -> Float32s:
    return np.frombuffer(packed, "<f4").reshape(-1, n_columns)


def pack_probes(probes: NDArray[np.void]) -> bytes:
    return _ALL_FIELDS + probes.tobytes()


def unpack_probes(packed: bytes) -> NDArray[np.void]:
    if packed.startswith(_ALL_FIELDS):
        return np.frombuffer(packed, PROBE, offset=len(_ALL_FIELDS))
    n_fields, offset = (7, len(_SEVEN_FIELDS)) if packed.startswith(_SEVEN_FIELDS) else (5, 0)
    rows = np.frombuffer(packed, PROBE.descr[:n_fields], offset=offset).tolist()
    return np.array([row + (np.nan,) * (len(PROBE.descr) - n_fields) for row in rows], PROBE)


def select_segments() -> Select[Any]:
    """Select each analysed segment, with what is needed to time it."""
    return (
        select(Analysis.id, Recording.start, Recording.rate_hz)
        .add_columns(StoredSegment.first_sample, StoredSegment.offset_s, FrameScores.n_samples)
        .join_from(Analysis, Recording)
        .join_from(Analysis, FrameScores)
        .join(
            StoredSegment, (StoredSegment.recording_id == Recording.id) & (StoredSegment.number == FrameScores.segment)
        )
    )


_SCORES = (
    select_segments()
    .add_columns(Analysis.recording_id, FrameScores.scores, FrameScores.probes)
    .where(in_ids(Analysis.id))
    .order_by(Analysis.id, FrameScores.segment)
)


def read_scores(session: Session, analysis_ids: Sequence[int], n_classes: int) -> Iterator[StoredScores]:
    rows = session.execute(_SCORES, {"ids": analysis_ids}).all()
    for file, parts in groupby(rows, key=lambda row: (row.id, row.recording_id, row.start, row.rate_hz)):
        segments = [
            SegmentFacts(
                part.first_sample,
                part.offset_s,
                part.n_samples,
                unpack(part.scores, n_classes),
                unpack_probes(part.probes),
            )
            for part in parts
        ]
        yield StoredScores(*file, segments)


def _job_columns(table: type[SegmentFact]) -> tuple[str, ...]:
    """Jobs share a recording's facts if they agree in these columns, which have the same names in both tables."""
    return ("channel", "projection_id", "gain_db") if table is FrameCodes else ("channel",)


def _pack(value: object) -> object:
    if not isinstance(value, np.ndarray):
        return value
    return pack_probes(value) if value.dtype == PROBE else value.astype(value.dtype.newbyteorder("<")).tobytes()


@cache
def _upsert(table: type[SegmentFact]) -> Insert:
    """A stored row gives way to a later version or to more of the audio, but never to an earlier one or to less."""
    added = insert(table)
    is_better = (table.version < added.excluded.version) | (table.n_samples < added.excluded.n_samples)
    is_better &= (table.version <= added.excluded.version) & (table.n_samples <= added.excluded.n_samples)
    return added.on_conflict_do_update(f"{table.__tablename__}_pkey", set_=dict(added.excluded), where=is_better)
