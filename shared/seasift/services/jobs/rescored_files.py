"""Fills a batch of a job's files from another job's scores and the stored codes."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

import numpy as np
from sqlalchemy import ColumnElement, Row, bindparam, case, func, or_, select, update
from sqlalchemy.orm import Session

from seasift.acoustics.codes.projection import has_code
from seasift.acoustics.codes.rescoring import Heard, Rescorer, Segment
from seasift.acoustics.models.framing import Framing
from seasift.core.arrays import Float32s
from seasift.derive.rows import write_derived_rows
from seasift.queries.rescoring import Source, can_be_rescored_from
from seasift.schemas.cards import Card
from seasift.schemas.lost_effort import Cause
from seasift.schemas.states import FileState
from seasift.services.jobs.reconcile import update_states
from seasift.store.codes import SegmentCodes, read_codes
from seasift.store.database import copy_rows, in_ids
from seasift.store.facts import pack_probes, unpack, unpack_probes
from seasift.store.tables import Analysis, FrameScores, Job, Recording

# A batch is one transaction of about a second, for which a review of its files waits.
_BATCH_FILES, _BATCH_AUDIO_S = 200, 500_000
_LOW_RATE = "low_rate"
_SCORE_COLUMNS = ("analysis_id", "segment", "n_samples", "version", "scores", "probes", "dead_pieces")
_SET_SCORED = (
    update(Analysis)
    .where(Analysis.id == bindparam("of_analysis"))
    .values(claim=Analysis.claim + 1, lease_until=None, claimed_at=func.now(), finished_at=func.clock_timestamp())
)


def fill_batch(session: Session, job: Job, sources: list[Source], *among: ColumnElement[bool]) -> int:
    """Fill the next files that some source can serve. Returns the id of the last analysis tried, or 0 if none was."""
    if not sources:
        return 0
    serves = [can_be_rescored_from(each) for each in sources]
    unscored = (
        select(Analysis.id, Analysis.recording_id, Recording.rate_hz, Recording.duration_s)
        .add_columns(case(*((each, number) for number, each in enumerate(serves))).label("source"))
        .join(Recording)
        .where(Analysis.job_id == job.id, Analysis.duration_s.is_(None), or_(*serves), *among)
        .order_by(Analysis.id)
        .limit(_BATCH_FILES)
        .with_for_update(of=Analysis)  # so a review of these files is either seen below, or derived afterwards
    )
    files = session.execute(unscored).all()
    audio_s = np.cumsum([each.duration_s or 0 for each in files])
    if not (files := files[: 1 + int(np.searchsorted(audio_s, _BATCH_AUDIO_S))]):
        return 0
    totals, segments = [], []
    for number, source in enumerate(sources):
        for total, rows in _rescore_files(session, source, [each for each in files if each.source == number]):
            totals.append(total)
            segments += rows
    if totals:
        session.connection().execute(_SET_SCORED, totals)
        copy_rows(session, FrameScores, _SCORE_COLUMNS, segments)
        filled = Analysis.id.in_([each["of_analysis"] for each in totals])
        update_states(session, job, filled)
        done = select(Analysis.id).where(filled, Analysis.state == FileState.DONE)
        write_derived_rows(session, job, session.scalars(done).all())
    return int(files[-1].id)


def _rescore_files(
    session: Session, source: Source, files: Sequence[Row[Any]]
) -> Iterator[tuple[dict[str, object], list[tuple[object, ...]]]]:
    """For each file that can be rescored exactly, the values of its analysis and its rows of scores."""
    if not (by_id := {each.recording_id: each for each in files}):
        return
    codes = dict(read_codes(session, source.job, list(by_id)))
    stored = (
        select(Analysis.recording_id, Analysis.duration_s, Analysis.flags, Analysis.lost_s, *FrameScores.__table__.c)
        .join_from(Analysis, FrameScores)
        .where(Analysis.job_id == source.job.id, in_ids(Analysis.recording_id))
        .order_by(Analysis.recording_id, FrameScores.segment)
    )
    rows = session.execute(stored, {"ids": list(by_id)}).all()
    for recording_id, parts in groupby(rows, key=lambda row: row.recording_id):
        if found := _rescore_file(source.rescorer, by_id[recording_id], list(parts), codes.get(recording_id, [])):
            yield found


def _rescore_file(
    rescorer: Rescorer, file: Row[Any], parts: list[Row[Any]], codes: list[SegmentCodes]
) -> tuple[dict[str, object], list[tuple[object, ...]]] | None:
    if [(each.segment, each.n_samples) for each in parts] != [(each.segment, each.n_samples) for each in codes]:
        return None
    flags, lost_s = set(parts[0].flags), dict(parts[0].lost_s or {})
    rows: list[tuple[object, ...]] = []
    low_passed_s = 0.0
    for part, coded in zip(parts, codes, strict=True):
        stored = Segment(unpack(part.scores, len(rescorer.source.classes)), unpack_probes(part.probes))
        heard = Heard(coded.codes, coded.probes, min(file.rate_hz, coded.true_rate_hz), Cause.HIGH_PASSED in flags)
        if (found := rescorer.rescore(stored, heard)) is None:
            return None
        low_passed_s += _low_passed_s(rescorer.target, found.scores, coded, file.rate_hz)
        packed = found.scores.astype("<f4").tobytes(), pack_probes(found.probes)
        rows.append((file.id, part.segment, part.n_samples, part.version, *packed, part.dead_pieces))
    # These two depend on the model's classes. The other causes take a frame from all of them.
    flags -= {_LOW_RATE, Cause.LOW_PASSED}
    lost_s.pop(Cause.LOW_PASSED, None)
    if low_passed_s:
        flags.add(Cause.LOW_PASSED.value)
        lost_s[Cause.LOW_PASSED.value] = low_passed_s
    if any(file.rate_hz < each.min_rate_hz for each in rescorer.target.classes):
        flags.add(_LOW_RATE)
    total = {"duration_s": parts[0].duration_s, "flags": sorted(flags), "lost_s": lost_s or None}
    return total | {"of_analysis": file.id}, rows


def _low_passed_s(card: Card, scores: Float32s, coded: SegmentCodes, rate_hz: int) -> float:
    emptied = [coded.true_rate_hz < each.min_rate_hz <= rate_hz for each in card.classes]
    if not any(emptied):
        return 0
    frames = has_code(coded.codes) & np.isnan(scores[:, emptied]).any(axis=1)
    return float(Framing.of(card, rate_hz).lengths(coded.n_samples)[frames].sum() / rate_hz)
