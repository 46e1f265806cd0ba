"""A few seconds of a recording, to look at or to hear."""

from typing import Annotated

from fastapi import APIRouter, Depends, Query, Response

from seasift.acoustics.audio.clips import Clip
from seasift.acoustics.audio.listening import as_picture, as_playable
from seasift.schemas.deployments import channel_number
from seasift.schemas.excerpts import ExcerptQuery, PictureQuery, SoundQuery
from seasift.services.excerpts import excerpt
from seasift.store.database import Database
from seasift.store.registry import Roots
from seasift_api.dependencies import Id, LiveDb, Readable, take_audio_turn

router = APIRouter(prefix="/recordings/{id}", tags=["reviews"], dependencies=[Depends(take_audio_turn)])

# Another site's page may not embed it, and the browser keeps it while a queue is being worked.
_HEADERS = {"Cross-Origin-Resource-Policy": "same-origin", "Cache-Control": "private, max-age=600"}


def _read(database: Database, recording_id: int, roots: Roots, query: ExcerptQuery) -> Clip:
    channel = channel_number(query.channel)
    return excerpt(database, recording_id, roots, offset_s=query.offset_s, duration_s=query.duration_s, channel=channel)


@router.get("/spectrogram.png", response_class=Response, responses={200: {"content": {"image/png": {}}}})
def get_spectrogram(id: Id, query: Annotated[PictureQuery, Query()], database: LiveDb, roots: Readable) -> Response:
    """A spectrogram of part of a recording. Time runs to the right, and frequency upwards from 0."""
    picture = as_picture(_read(database, id, roots, query), query.top_hz, query.rows, query.columns)
    return Response(picture, media_type="image/png", headers=_HEADERS)


@router.get("/sound.wav", response_class=Response, responses={200: {"content": {"audio/wav": {}}}})
def get_sound(id: Id, query: Annotated[SoundQuery, Query()], database: LiveDb, roots: Readable) -> Response:
    """Part of a recording, normalised for listening. `samples.wav` has the samples as they were recorded."""
    clip = _read(database, id, roots, query)
    sound = as_playable(clip, low_hz=query.low_hz, high_hz=query.high_hz, speed=query.faster / query.slowed)
    return Response(sound, media_type="audio/wav", headers=_HEADERS)


@router.get("/samples.wav", response_class=Response, responses={200: {"content": {"audio/wav": {}}}})
def get_samples(id: Id, query: Annotated[ExcerptQuery, Query()], database: LiveDb, roots: Readable) -> Response:
    """Part of a recording as it was recorded, at its own rate and gain, in 32-bit floats."""
    clip = _read(database, id, roots, query)._replace(encoding="FLOAT")  # a mean of channels falls between the steps
    return Response(clip.as_wav(), media_type="audio/wav", headers=_HEADERS)
