"""A few seconds of a recording, to look at or to hear."""

from typing import Annotated

from fastapi import APIRouter, Depends, Query, Response
from pydantic import Field

from seasift.acoustics.audio.clips import Clip
from seasift.acoustics.audio.listening import as_picture, as_playable
from seasift.core.fields import Input
from seasift.schemas.deployments import Channel, channel_number
from seasift.services.excerpts import excerpt
from seasift.store.database import Database
from seasift.store.registry import Roots
from seasift_api.dependencies import Id, LiveDb, Readable, take_audio_turn

router = APIRouter(prefix="/recordings/{id}", tags=["reviews"], dependencies=[Depends(take_audio_turn)])

# Another site's page may not embed it, and the browser keeps it while a queue is being worked.
_HEADERS = {"Cross-Origin-Resource-Policy": "same-origin", "Cache-Control": "private, max-age=600"}


class ExcerptQuery(Input):
    offset_s: float = Field(0, ge=0, le=1e9)
    duration_s: float = Field(3, ge=0.01, le=40)
    channel: Channel = 1

    def read(self, database: Database, recording_id: int, roots: Roots) -> Clip:
        where = {"offset_s": self.offset_s, "duration_s": self.duration_s}
        return excerpt(database, recording_id, roots, channel=channel_number(self.channel), **where)


class PictureQuery(ExcerptQuery):
    top_hz: float = Field(48_000, ge=50, le=288_000, description="Or half the sample rate, if that is less.")
    rows: int = Field(192, ge=16, le=512)
    columns: int = Field(480, ge=16, le=2000)


class SoundQuery(ExcerptQuery):
    low_hz: float = Field(0, ge=0, le=100_000, description="What lies under this is filtered out.")
    slowed: int = Field(1, ge=1, le=16, description="Times slower, and so lower, than it was recorded.")


@router.get("/spectrogram.png", response_class=Response, responses={200: {"content": {"image/png": {}}}})
def get_spectrogram(id: Id, query: Annotated[PictureQuery, Query()], database: LiveDb, roots: Readable) -> Response:
    """Time runs to the right, and frequency upwards from 0."""
    picture = as_picture(query.read(database, id, roots), query.top_hz, query.rows, query.columns)
    return Response(picture, media_type="image/png", headers=_HEADERS)


@router.get("/sound.wav", response_class=Response, responses={200: {"content": {"audio/wav": {}}}})
def get_sound(id: Id, query: Annotated[SoundQuery, Query()], database: LiveDb, roots: Readable) -> Response:
    """Normalised for listening. For the samples as they were recorded, export clips."""
    sound = as_playable(query.read(database, id, roots), low_hz=query.low_hz, slowed=query.slowed)
    return Response(sound, media_type="audio/wav", headers=_HEADERS)
