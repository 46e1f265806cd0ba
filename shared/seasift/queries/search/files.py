"""The codes of a job's files: in bulk for a scan, or file by file with their times and effort."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import REAL, cast, func, select
from sqlalchemy.orm import Session

from seasift.acoustics.codes.projection import has_code
from seasift.core.arrays import Codes, Integers, Mask
from seasift.core.spans import Times, to_us
from seasift.derive.findings import frames_of
from seasift.derive.timed_windows import is_detected
from seasift.derive.unusable import unusable_of
from seasift.queries.placed_frames import PlacedFrames
from seasift.queries.scope.periods import files_near
from seasift.schemas.cards import CODE_BYTES
from seasift.schemas.deployments import DeploymentSettings
from seasift.schemas.periods import PeriodQuery
from seasift.schemas.states import FileState
from seasift.store.catalogue import card_of
from seasift.store.codes import codes_key, read_codes, unpack_codes
from seasift.store.database import concatenated, in_ids
from seasift.store.facts import read_scores, unpack
from seasift.store.registry import applied_settings_of, applied_thresholds_of
from seasift.store.tables import Analysis, FrameCodes, FrameScores, Job, Recording, Summary

FILE = np.dtype([("recording", ">i4"), ("analysis", ">i4"), ("effort_s", ">f4")])
_FRAMES_PER_READ = 2**17  # 4 MB
_FRAMES_PER_BATCH = 2**12  # as float32 they stay in a core's cache


class CodeBatch(NamedTuple):
    """Whole segments, end to end."""

    recording_ids: list[int]  # of each segment
    firsts: Integers  # each segment's first row
    codes: Codes
    possible: Mask  # False for frames that plainly cannot be listed; the others may still be no effort


@dataclass(frozen=True)
class CodedFrames(PlacedFrames):
    """The frames of one file that are effort and have a code."""

    ends_us: Times
    codes: Codes

    def only(self, rows: Mask | NDArray[np.intp]) -> "CodedFrames":
        arrays: tuple[NDArray[Any], ...] = self.first_samples, self.lengths, self.starts_us, self.ends_us, self.codes
        return CodedFrames(self.job, self.recording_id, *(each[rows] for each in arrays))


def files_with_effort(
    session: Session, job: Job, period: PeriodQuery | None = None, classes: Sequence[str] = (), *, coded: bool = False
) -> NDArray[np.void]:
    """Records of FILE, in order of recording. With `classes` only files with a detection; `coded`, only with codes."""
    columns = func.int4send(Analysis.recording_id), func.int4send(Analysis.id)
    files = concatenated(*columns, func.float4send(cast(Analysis.effort_s, REAL))).select_from(Analysis)
    files = files.where(Analysis.job_id == job.id, Analysis.state == FileState.DONE, Analysis.effort_s.is_not(None))
    if period and (period.start or period.end):
        files = files.join(Recording).where(*files_near(job.deployment, period.start, period.end))
        files = files.where(Analysis.audio_end > period.start) if period.start else files
    if classes:
        detected = Summary.analysis_id == Analysis.id, Summary.class_name.in_(classes), Summary.frames_detected > 0
        files = files.where(select(Summary).where(*detected).exists())
    if coded:
        files = files.where(
            select(FrameCodes).where(codes_key(job), FrameCodes.recording_id == Analysis.recording_id).exists()
        )
    found = np.frombuffer(session.scalar(files) or b"", FILE)
    return found[np.argsort(found["recording"])]


def code_batches(
    session: Session, job: Job, files: NDArray[np.void], classes: Sequence[str] = ()
) -> Iterator[CodeBatch]:
    """Stream the codes of these files. Each read is a statement of its own, so none runs long or holds much."""
    wanted = select(FrameCodes.recording_id, FrameCodes.segment, FrameCodes.codes)
    wanted = wanted.where(codes_key(job), in_ids(FrameCodes.recording_id)).execution_options(binary=True)
    if classes:
        of_file = (Analysis.recording_id == FrameCodes.recording_id) & (Analysis.job_id == job.id)
        of_segment = (FrameScores.analysis_id == Analysis.id) & (FrameScores.segment == FrameCodes.segment)
        wanted = wanted.add_columns(FrameScores.scores).join(Analysis, of_file).join(FrameScores, of_segment)
    hop_s = card_of(job.model).hop_s
    settings = applied_settings_of(job.deployment)
    n_skipped = int(settings.skip_s / hop_s)
    for read in _runs(files["effort_s"] / hop_s, _FRAMES_PER_READ):
        found = session.connection().execute(wanted, {"ids": files["recording"][read].tolist()}).all()
        rows = [row for row in found if row[2]]
        unusable = _unusable_frames(session, job, settings, files["analysis"][read].tolist())
        counts = np.array([len(row[2]) // CODE_BYTES for row in rows], np.int64)
        for part in _runs(counts, _FRAMES_PER_BATCH):
            recording_ids, segments, packed, *scores = zip(*rows[part], strict=True)
            codes, ends = unpack_codes(b"".join(packed)), np.cumsum(counts[part])
            firsts = ends - counts[part]
            possible = codes.view(np.int64)[:, 0] != 0  # settles nearly all, far sooner than `has_code`
            if not possible.all():
                possible[~possible] = has_code(codes[~possible])
            if classes:
                sizes = (4 * len(job.thresholds) * counts[part]).tolist()
                fitted = (each[:size].ljust(size, b"\0") for each, size in zip(scores[0], sizes, strict=True))
                possible &= _detected(job, unpack(b"".join(fitted), len(job.thresholds)), classes)
            if n_skipped:  # a recorder's opening tones are alike in every file, and would have each one looked into
                for first, end, segment in zip(firsts, ends, segments, strict=True):
                    possible[first : min(first + n_skipped, end)] &= segment > 0
            if unusable:
                for first, end, *segment_key in zip(firsts, ends, recording_ids, segments, strict=True):
                    if (marked := unusable.get(tuple(segment_key))) is not None:
                        possible[first + marked[marked < end - first]] = False
            yield CodeBatch(list(recording_ids), firsts, codes, possible)


def coded_frames(session: Session, job: Job, analysis_id: int, classes: Sequence[str] = ()) -> CodedFrames | None:
    """A file's frames that are effort, or None if it has none. With `classes`, only those detected as one of them."""
    card, settings = card_of(job.model), applied_settings_of(job.deployment)
    stored = next(read_scores(session, [analysis_id], len(card.classes)), None)
    coded = stored and next(read_codes(session, job, [stored.recording_id]), None)
    if not (stored and coded):
        return None
    parts = []
    for segment, part in zip(stored.segments, coded.segments, strict=False):
        frames = frames_of(segment, stored.start, stored.rate_hz, card, settings)
        kept = _detected(job, segment.scores, classes) if classes else ~np.isnan(segment.scores).all(axis=1)
        # Another job may have stored the codes when the file was cut shorter.
        rows = np.flatnonzero((kept & frames.counted & (frames.ends <= part.n_samples))[: len(part.codes)])
        if len(rows := rows[has_code(part.codes[rows])]):
            starts, ends = frames.starts[rows], frames.ends[rows]
            times_us = frames.times_us(starts), frames.times_us(ends)
            parts.append((segment.first_sample + starts, ends - starts, *times_us, part.codes[rows]))
    return CodedFrames(job, stored.recording_id, *map(np.concatenate, zip(*parts, strict=True))) if parts else None


def _unusable_frames(
    session: Session, job: Job, settings: DeploymentSettings, analysis_ids: list[int]
) -> dict[tuple[int, ...], Integers]:
    """By recording and segment, the frames in unusable periods. Only the files that touch one are looked into."""
    if not len(unusable_of(settings).periods.starts):
        return {}
    spans = select(Analysis.id, Recording.start, Analysis.audio_end).join(Recording).where(in_ids(Analysis.id))
    found = session.execute(spans, {"ids": analysis_ids})
    rows = [(id_, to_us(start), to_us(end)) for id_, start, end in found if start and end]
    ids, starts_us, ends_us = np.array(rows, np.int64).reshape(-1, 3).T
    card, touched = card_of(job.model), ids[unusable_of(settings).times(starts_us, ends_us)].tolist()
    return {
        (stored.recording_id, number): np.flatnonzero(
            frames_of(segment, stored.start, stored.rate_hz, card, settings).is_unusable
        )
        for stored in read_scores(session, touched, len(card.classes))
        for number, segment in enumerate(stored.segments)
    }


def _detected(job: Job, scores: NDArray[np.float32], classes: Sequence[str]) -> Mask:
    thresholds, found = applied_thresholds_of(job), np.zeros(len(scores), bool)
    for column, name in enumerate(card_of(job.model).class_names):
        if name in classes:
            found |= is_detected(scores[:, column], thresholds[name])
    return found


def _runs(sizes: NDArray[Any], total: int) -> Iterator[slice]:
    """Cut a list into runs whose sizes add up to about `total`."""
    if len(sizes):
        cuts = (np.flatnonzero(np.diff(np.cumsum(sizes, dtype=float) // total)) + 1).tolist()
        yield from map(slice, [0, *cuts], [*cuts, len(sizes)])
