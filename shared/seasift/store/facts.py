"""How the facts from a pass over the audio are packed into rows, and read back."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Select, insert, select
from sqlalchemy.orm import Session

from seasift.acoustics.masking.prober import PROBE
from seasift.acoustics.results import ScoredSegment
from seasift.core.arrays import Float32s
from seasift.store.database import in_ids
from seasift.store.tables import Analysis, FrameScores, Recording, SoundLevels, StoredSegment

_PACKED = np.dtype("<f4")
# Probes that begin with this mark, which is no frame's number, have all of PROBE's fields. Others have its first five.
_ALL_FIELDS = b"\xff\xff\xff\xff"
_SHORT_PROBE = np.dtype(PROBE.descr[:5])
_ADD_SCORES, _ADD_LEVELS = insert(FrameScores), insert(SoundLevels)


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


def write_facts(session: Session, analysis_id: int, segments: Sequence[ScoredSegment]) -> None:
    scores, levels = [], []
    for number, part in enumerate(segments):
        key = {"analysis_id": analysis_id, "segment": number}
        scores.append(
            key | {"n_samples": part.n_samples, "scores": _pack(part.scores), "probes": pack_probes(part.probes)}
        )
        levels.append(key | {"power": _pack(part.levels)})
    session.connection().execute(_ADD_SCORES, scores)
    session.connection().execute(_ADD_LEVELS, levels)


def unpack(packed: bytes, n_columns: int) -> Float32s:
    return np.frombuffer(packed, _PACKED).reshape(-1, n_columns)


def pack_probes(probes: NDArray[np.void]) -> bytes:
    return _ALL_FIELDS + probes.tobytes()


def unpack_probes(packed: bytes) -> NDArray[np.void]:
    if packed.startswith(_ALL_FIELDS):
        return np.frombuffer(packed, PROBE, offset=len(_ALL_FIELDS))
    return np.array([(*row, np.nan, np.nan) for row in np.frombuffer(packed, _SHORT_PROBE).tolist()], PROBE)


def select_segments() -> Select[Any]:
    """Each analysed segment, with what is needed to place it in time."""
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


def _pack(values: Float32s) -> bytes:
    return values.astype(_PACKED).tobytes()
