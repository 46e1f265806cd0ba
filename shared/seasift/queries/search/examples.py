"""Turns the values of `like` and `unlike` into codes: frames of analysed recordings, and the tokens of clips."""

import base64
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from seasift.acoustics.codes.projection import has_code, similarities
from seasift.core.arrays import Codes
from seasift.core.errors import InvalidInputError
from seasift.queries.search.files import CodedFrames, coded_frames
from seasift.queries.search.scanning import random_codes
from seasift.schemas.cards import CODE_BYTES
from seasift.schemas.search import CLIP_PREFIX, name_of_frame, read_frame_name
from seasift.schemas.states import FileState
from seasift.store.codes import original_sha256
from seasift.store.tables import Analysis, Job, Recording
from seasift.store.verdicts import SampleRange

_TOKEN_PART = np.dtype([("model", "V4"), ("code", "i1", CODE_BYTES)])  # 48 characters in base 64
_BACKGROUND_FRAMES = 1000
_NEAREST_SHARE = 0.1


class Example(NamedTuple):
    name: str  # as a value of `like`, with the offset of the frame that was taken
    codes: dict[int, Codes]  # by projection: one (CODE_BYTES,) code for each of the jobs' projections that has it
    samples: SampleRange | None  # None for a clip
    notes: tuple[str, ...] = ()  # such as which frame was taken, where the user left that open


class Background:
    """The usual sound of what is searched. It is read on first use."""

    def __init__(self, session: Session, jobs: Sequence[Job]) -> None:
        self._session, self._jobs = session, jobs
        self._codes: dict[int, Codes] = {}

    def most_distinctive(self, codes: Codes, projection_id: int) -> int:
        """The row that is least like the tenth of the background that is nearest to it."""
        if len(codes) == 1:
            return 0
        if projection_id not in self._codes:
            jobs = [job for job in self._jobs if job.projection_id == projection_id]
            self._codes[projection_id] = random_codes(self._session, jobs, _BACKGROUND_FRAMES)
        usual = self._codes[projection_id] if len(self._codes[projection_id]) else codes[:_BACKGROUND_FRAMES]
        n_nearest = int(np.ceil(_NEAREST_SHARE * len(usual)))
        parts = (similarities(part, usual) for part in np.array_split(codes, len(codes) // 1000 + 1))
        return int(np.concatenate([np.sort(part, axis=1)[:, -n_nearest:].mean(axis=1) for part in parts]).argmin())


def read_examples(session: Session, jobs: Sequence[Job], names: Sequence[str]) -> list[Example]:
    """Find the examples' codes, for searching these jobs. Each has a code for at least one of them, or it raises."""
    background, examples = Background(session, jobs), []
    for name in dict.fromkeys(names):
        place = read_frame_name(name)
        examples.append(_of_recording(session, jobs, background, *place) if place else _of_token(jobs, name))
    return examples


def codes_for(examples: Sequence[Example], job: Job) -> Codes:
    """The codes of those examples that can be compared with this job's."""
    found = [each.codes[job.projection_id] for each in examples if job.projection_id in each.codes]
    return np.array(found, np.int8).reshape(-1, CODE_BYTES)


def clip_token(codes: Mapping[Job, Codes]) -> str:
    """A clip's code for each job's projection, as text for an address. Nothing is stored."""
    parts = np.array([(_model_mark(job), code) for job, code in codes.items()], _TOKEN_PART)
    return CLIP_PREFIX + base64.urlsafe_b64encode(parts.tobytes()).decode()


def _model_mark(job: Job) -> bytes:
    return bytes.fromhex(original_sha256(job.model)[:8])


def _of_token(jobs: Sequence[Job], token: str) -> Example:
    parts = np.frombuffer(base64.urlsafe_b64decode(token.removeprefix(CLIP_PREFIX)), _TOKEN_PART)
    by_model = {part["model"].tobytes(): part["code"] for part in parts[has_code(parts["code"])]}
    codes = {
        job.projection_id: by_model[mark]
        for job in jobs
        if job.projection_id and (mark := _model_mark(job)) in by_model
    }
    if not codes:
        raise InvalidInputError("That clip was read for another model than the one in use here. Upload it again.")
    return Example(token, codes, None)


def _of_recording(
    session: Session, jobs: Sequence[Job], background: Background, recording_id: int, offset_s: float | None
) -> Example:
    recording = session.get(Recording, recording_id) if recording_id < 2**31 else None
    if recording is None:
        raise InvalidInputError(f"Unknown recording {recording_id}. The list of recordings gives their ids.")
    analysed = select(Analysis.id, Job).join(Job).where(Analysis.recording_id == recording_id)
    analyses = session.execute(analysed.where(Analysis.state == FileState.DONE).order_by(Job.id.desc())).all()
    wanted = {job.projection_id for job in jobs if job.projection_id}
    files: dict[int, CodedFrames] = {}  # by projection
    for analysis_id, job in sorted(analyses, key=lambda row: (row[1] not in jobs, not row[1].current)):
        if job.projection_id in wanted - files.keys() and (frames := coded_frames(session, job, analysis_id)):
            files[job.projection_id] = frames
    if not files:
        reason = _why_not([job for _, job in analyses], wanted)
        raise InvalidInputError(f"{recording.file} cannot be an example: {reason}")
    (projection_id, frames), rate_hz, notes = next(iter(files.items())), recording.rate_hz or 1, []
    if offset_s is None:
        whole = frames.only(frames.lengths == frames.lengths.max())  # a mirrored end stands out for that alone
        offset_s = whole.first_samples[background.most_distinctive(whole.codes, projection_id)] / rate_hz
        notes.append(
            f"The example is the frame at {offset_s:g} s of {recording.file}: the one that is least like the usual "
            "sound here. Give an offset to choose another."
        )
    rows = {key: row for key, each in files.items() if (row := _row_at(each, round(offset_s * rate_hz))) is not None}
    if not rows:
        nearest_s = frames.first_samples[np.abs(frames.first_samples - offset_s * rate_hz).argmin()] / rate_hz
        raise InvalidInputError(
            f"{recording.file} has no frame at {offset_s:g} s: that is past its end, or is no effort. "
            f"Its nearest frame starts at {nearest_s:g} s."
        )
    samples = next(files[key].sample_range(row) for key, row in rows.items())
    # Another model's frames may be cut elsewhere, so with several the offset stays as it was given.
    name = name_of_frame(recording_id, samples.first_sample / rate_hz if len(rows) == 1 else offset_s)
    return Example(name, {key: files[key].codes[row].copy() for key, row in rows.items()}, samples, tuple(notes))


def _row_at(frames: CodedFrames, sample: int) -> int | None:
    """The last frame that holds this sample."""
    holding = np.flatnonzero((frames.first_samples <= sample) & (sample < frames.first_samples + frames.lengths))
    return int(holding[-1]) if len(holding) else None


def _why_not(jobs: Sequence[Job], wanted: set[int]) -> str:
    if not jobs:
        return "it has not been analysed. Give a clip of it instead."
    if all(job.projection_id and job.projection_id not in wanted for job in jobs):
        return "it was analysed by another model than what is searched. Give a clip of it instead."
    return (
        "it has no codes, or none of it is effort. `seasift codes` fetches codes for "
        f"deployment {jobs[0].deployment_id}; or give a clip of it instead."
    )
