"""The frames that sound like an example."""

from typing import Annotated

from fastapi import APIRouter, Depends, Header, HTTPException, Query

from seasift.queries.search.matches import search
from seasift.schemas.search import MAX_CLIP_BYTES, ClipQuery, SearchQuery, SearchView
from seasift.services.search import search_by_clip
from seasift_api.dependencies import FILE_BODY, Body, Db, UploadDb, at_most

router = APIRouter(prefix="/search", tags=["search"])


@router.get("")
def get_search(query: Annotated[SearchQuery, Query()], database: Db) -> SearchView:
    """The frames that are most like the examples, from stored codes. No audio is read."""
    with database() as session:
        return search(session, query)


async def _refuse_forms(content_type: Annotated[str, Header(include_in_schema=False)] = "") -> None:
    if content_type.lower().startswith("multipart/"):
        raise HTTPException(415, "Send the audio file itself as the body, as `curl --data-binary @clip.wav` does.")


@router.post(
    "",
    openapi_extra=FILE_BODY,
    max_body_size=MAX_CLIP_BYTES,
    dependencies=[Depends(_refuse_forms), Depends(at_most(4, "searches by a clip are running"))],
)
def post_search(audio: Body, query: Annotated[ClipQuery, Query()], database: UploadDb) -> SearchView:
    """The frames most like the WAV, FLAC or AIFF clip in the body. Nothing is stored, so a read-only token will do."""
    with database() as session:
        return search_by_clip(session, query, audio)
