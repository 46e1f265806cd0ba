"""Read and write the records of a deployment's files, with what people and workers have added to each."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import ColumnElement, delete, exists, insert, select, update
from sqlalchemy.orm import Session

from seasift.acoustics.audio import header
from seasift.acoustics.audio.identity import PLAIN
from seasift.inputs.archive.records import FileRecord, carried_over
from seasift.schemas.cards import AUDIO_MARK
from seasift.schemas.states import FileState
from seasift.store.database import copy_rows, in_ids
from seasift.store.tables import Analysis, Recording, Review, StoredSegment

_COLUMNS = FileRecord._fields[:-1]
_HAS_SCORES = exists().where(Analysis.recording_id == Recording.id, Analysis.duration_s.is_not(None))

IS_SCORED = _HAS_SCORES.correlate(Recording)
IS_REVIEWED = exists().where(Review.recording_id == Recording.id).correlate(Recording)
# Decoding met a fault that the header did not show, so another copy with the same header may be whole.
DECODING_FAILED = _HAS_SCORES.where(
    Analysis.flags.overlap(["damaged", "truncated"]), ~Recording.flags.overlap(["truncated"])
).correlate(Recording)


class StoredFile(NamedTuple):
    record: FileRecord
    found_at: datetime
    scored: bool
    reviewed: bool
    decoding_failed: bool
    analyse_again: bool

    def reusable_record(self, new: FileRecord) -> FileRecord | None:
        """The record under which results stay valid for a file with the same audio, or None if they must be redone."""
        if self.analyse_again or (self.decoding_failed and new.version != self.record.version):
            return None
        return carried_over(self.record, new)


def read_files(session: Session, condition: ColumnElement[bool], **parameters: object) -> dict[int, StoredFile]:
    """The stored files that meet a condition, by their recordings' ids."""
    columns = [getattr(Recording, name) for name in _COLUMNS]
    states = [each.label(None) for each in (IS_SCORED, IS_REVIEWED, DECODING_FAILED)]
    extras = (Recording.found_at, *states, Recording.analyse_again)
    rows = session.execute(select(Recording.id, *columns, *extras).where(condition), parameters).all()
    if not rows:
        return {}
    segments = defaultdict(list)
    parts = select(
        StoredSegment.recording_id, StoredSegment.first_sample, StoredSegment.n_samples, StoredSegment.offset_s
    )
    parts = parts.where(in_ids(StoredSegment.recording_id)).order_by(StoredSegment.recording_id, StoredSegment.number)
    for recording_id, first_sample, n_samples, offset_s in session.execute(parts, {"ids": [row[0] for row in rows]}):
        segments[recording_id].append(header.Segment(first_sample, n_samples, offset_s))
    n = len(_COLUMNS)
    return {
        recording_id: StoredFile(FileRecord._make([*rest[:n], tuple(segments[recording_id])]), *rest[n:])
        for recording_id, *rest in rows
    }


def add_files(session: Session, deployment_id: int, records: Sequence[FileRecord], found_at: datetime) -> None:
    if records:
        rows = [_row(record) | {"deployment_id": deployment_id, "found_at": found_at} for record in records]
        ids = dict(session.connection().execute(insert(Recording).returning(Recording.key, Recording.id), rows).all())
        _write_segments(session, {ids[record.key]: record for record in records})


def rewrite_files(session: Session, records: Mapping[int, FileRecord]) -> None:
    """Replace the records of these recordings, and mark them as present."""
    if records:
        present = {"missing": False, "replaced": False, "analyse_again": False}
        session.execute(update(Recording), [_row(each) | present | {"id": id_} for id_, each in records.items()])
        session.connection().execute(
            delete(StoredSegment).where(in_ids(StoredSegment.recording_id)), {"ids": list(records)}
        )
        _write_segments(session, records)


def update_files(session: Session, ids: Collection[int], **values: object) -> None:
    if ids:
        session.connection().execute(update(Recording).where(in_ids(Recording.id)).values(values), {"ids": ids})


def reset_analyses(session: Session, ids: Collection[int]) -> None:
    """Forget the failures of files that have changed, and take them from any worker that is reading them."""
    if ids:
        unscored = update(Analysis).where(in_ids(Analysis.recording_id), Analysis.duration_s.is_(None))
        fresh = {"state": FileState.PENDING, "problem": None, "crashes": 0, "finished_at": None, "lease_until": None}
        session.connection().execute(unscored.values(claim=Analysis.claim + 1, **fresh), {"ids": ids})


def _row(record: FileRecord) -> dict[str, object]:
    return dict(zip(_COLUMNS, record, strict=False))


def _write_segments(session: Session, records: Mapping[int, FileRecord]) -> None:
    rows = (
        (recording_id, number, part.first_sample, part.n_samples, part.offset_s)
        for recording_id, record in records.items()
        for number, part in enumerate(record.segments)
    )
    copy_rows(session, StoredSegment, ["recording_id", "number", "first_sample", "n_samples", "offset_s"], rows)


def audio_marks(session: Session, recording_ids: Collection[int]) -> list[str]:
    """How a model's file names recordings that it learned from. A plain identity is left out: others share it."""
    known = select(Recording.identity).where(in_ids(Recording.id), ~Recording.identity.startswith(PLAIN))
    return [f"{AUDIO_MARK}{identity}" for identity in session.scalars(known, {"ids": recording_ids})]
