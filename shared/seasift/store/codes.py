"""Reads frames' codes, and the projections that made them."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import ColumnElement, and_, bindparam, select
from sqlalchemy.orm import Session

from seasift.acoustics.codes.projection import Projection
from seasift.acoustics.results import PROBE_CODE
from seasift.core.arrays import Codes
from seasift.schemas.cards import CODE_BYTES
from seasift.store.database import in_ids
from seasift.store.tables import FrameCodes, Job, StoredModel, StoredProjection

_PROJECTION = select(StoredProjection.values).filter_by(id=bindparam("id")).execution_options(binary=True)


class SegmentCodes(NamedTuple):
    segment: int
    n_samples: int  # where a job's scores have another number, they tell of other audio
    codes: Codes  # one for each frame of the scores; zeros where nothing was heard
    probes: NDArray[np.void]  # records of PROBE_CODE, for the probes of the job that stored them
    true_rate_hz: int


class StoredCodes(NamedTuple):
    recording_id: int
    segments: list[SegmentCodes]


def original_sha256(model: StoredModel) -> str:
    """The hash of the model whose projection it shares: the one that it was adapted from, or itself."""
    return str(model.card.get("parent") or model.sha256)


def find_projection(session: Session, model: StoredModel) -> StoredProjection | None:
    """None until a scan has made it. Its `values` are None if the model can have no codes."""
    return session.scalar(select(StoredProjection).filter_by(original_sha256=original_sha256(model)))


def projection_of(session: Session, job: Job) -> Projection | None:
    """None while the job stores no codes."""
    values = session.scalar(_PROJECTION, {"id": job.projection_id}) if job.projection_id else None
    return Projection.from_bytes(values) if values else None


def codes_key(job: Job | type[Job]) -> ColumnElement[bool]:
    """A condition on `FrameCodes`: they suit this job, or the query's `Job`. Add one on their recording."""
    return and_(
        FrameCodes.projection_id == job.projection_id,
        FrameCodes.gain_db == job.gain_db,
        FrameCodes.channel == job.channel,
    )


def unpack_codes(packed: bytes) -> Codes:
    return np.frombuffer(packed, np.int8).reshape(-1, CODE_BYTES)


def read_codes(session: Session, job: Job, recording_ids: Sequence[int]) -> Iterator[StoredCodes]:
    """The codes of those of these recordings that have any, in order of id. All are held at once, so ask in batches."""
    wanted = (
        select(FrameCodes.recording_id, *(getattr(FrameCodes, name) for name in SegmentCodes._fields))
        .where(codes_key(job), in_ids(FrameCodes.recording_id))
        .order_by(FrameCodes.recording_id, FrameCodes.segment)
    )
    rows = session.execute(wanted, {"ids": recording_ids}).all()
    for recording_id, parts in groupby(rows, key=lambda row: row.recording_id):
        segments = [
            SegmentCodes(number, n_samples, unpack_codes(codes), np.frombuffer(probes, PROBE_CODE), true_rate_hz)
            for _, number, n_samples, codes, probes, true_rate_hz in parts
        ]
        yield StoredCodes(recording_id, segments)
