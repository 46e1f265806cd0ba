"""Searching by audio that is not in the archive: an uploaded clip, or a file on the user's disk."""

import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from seasift.acoustics.codes.clip_frames import ClipFrames, ClipRequest, embed_clip
from seasift.acoustics.codes.clip_process import embed_clip_apart
from seasift.acoustics.models.framing import MIN_TAIL_S
from seasift.acoustics.models.model import Model
from seasift.core.arrays import Codes
from seasift.core.errors import BadFileError, InvalidInputError
from seasift.core.text import printable
from seasift.queries.search.examples import Background, Example, clip_token, read_examples
from seasift.queries.search.matches import find_matches
from seasift.queries.search.scope import search_scope
from seasift.schemas.deployments import Channel, channel_number
from seasift.schemas.search import ClipQuery, SearchView
from seasift.store.catalogue import card_of
from seasift.store.codes import projection_of
from seasift.store.tables import Job, Recording

Embed = Callable[[ClipRequest, bytes, float], ClipFrames]


def search_by_clip(session: Session, query: ClipQuery, audio: bytes) -> SearchView:
    """Search by an uploaded clip, together with any other examples in the query. The clip is not kept."""
    if not audio:
        raise InvalidInputError("The clip is empty. Send a WAV, FLAC or AIFF file as the body of the request.")
    scope = search_scope(session, query)
    like, unlike = (read_examples(session, scope.jobs, names) for names in (query.like, query.unlike))
    with tempfile.NamedTemporaryFile(prefix="seasift-clip-") as file:
        file.write(audio)
        file.flush()
        clip = clip_example(
            session,
            scope.jobs,
            Path(file.name),
            query.offset_s,
            query.channel,
            label="the clip",
            embed=embed_clip_apart,
        )
    return find_matches(session, scope, query, [clip, *like], unlike).model_copy(update={"token": clip.name})


def _embed_here(clip: ClipRequest, onnx: bytes, gain_db: float) -> ClipFrames:
    return embed_clip(clip, Model.load(onnx).with_gain(gain_db))


def clip_example(
    session: Session,
    jobs: Sequence[Job],
    path: Path,
    offset_s: float | None,
    channel: Channel | None,
    *,
    label: str | None = None,
    embed: Embed = _embed_here,
) -> Example:
    """Give one frame of an audio file a code for each projection of these jobs."""
    label, codes, notes = label or printable(str(path)), dict[Job, Codes](), []
    number = None if channel is None else channel_number(channel)
    for job in {job.projection_id: job for job in jobs}.values():
        projection = projection_of(session, job)
        assert projection and job.projection_id
        try:
            frames = embed(ClipRequest(path, offset_s, number, job.channel), job.model.onnx, job.gain_db)
        except BadFileError as error:
            raise InvalidInputError(f"Cannot search by {label}: {str(error).rstrip('.')}.") from None
        of_frames = projection.encode(frames.embeddings)
        row = Background(session, jobs).most_distinctive(of_frames, job.projection_id)
        if not codes:
            notes = _frame_notes(frames, row, label) + _rate_notes(session, jobs, frames.rate_hz, label)
        codes[job], offset_s = of_frames[row], frames.offsets_s[row]  # every other model takes the same moment
    by_projection = {job.projection_id: code for job, code in codes.items() if job.projection_id}
    return Example(clip_token(codes), by_projection, None, tuple(notes))


def _frame_notes(frames: ClipFrames, row: int, label: str) -> list[str]:
    notes, offset_s, length_s = [], frames.offsets_s[row], frames.lengths_s[row]
    if len(frames.offsets_s) > 1:
        among = f"of its first {frames.read_to_s:g} s" if frames.read_to_s else "of it"
        notes.append(
            f"The example is {offset_s:g} to {offset_s + length_s:g} s of {label}: the part {among} that is least like "
            "the usual sound here. Give an offset to choose another."
        )
    if length_s < MIN_TAIL_S:
        notes.append(
            f"The sound in {label} lasts only {length_s:.2g} s, and was repeated to fill a frame. A few seconds with "
            "the sea around it match better."
        )
    return notes


def _rate_notes(session: Session, jobs: Sequence[Job], rate_hz: int, label: str) -> list[str]:
    highest_hz = 0
    for job in jobs:
        of_files = session.scalar(select(func.max(Recording.rate_hz)).filter_by(deployment_id=job.deployment_id))
        highest_hz = max(highest_hz, min(of_files or 0, card_of(job.model).rate_hz))
    if rate_hz >= 0.9 * highest_hz:  # 44.1 kHz will do for 48
        return []
    return [
        f"There is nothing above {rate_hz / 2000:g} kHz in {label}, while the recordings reach "
        f"{highest_hz / 2000:g} kHz. Matches may be poor: once you find the sound, search again from that frame."
    ]
