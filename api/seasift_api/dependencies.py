"""What routes are handed."""

import threading
from collections import Counter
from collections.abc import AsyncIterator, Callable
from contextlib import ExitStack
from typing import Annotated, get_origin, get_type_hints

from fastapi import Depends, HTTPException, Path, Request

from seasift.core.errors import InvalidInputError
from seasift.core.fields import Input
from seasift.core.settings import Settings
from seasift.store.database import Database
from seasift.store.registry import Roots
from seasift.store.snapshot import Snapshot
from seasift_api.lanes import Lane


async def _live_database(request: Request) -> Database:
    database: Database = request.app.state.database
    return database


def _database_in(lane: str) -> Callable[[Request], AsyncIterator[Database]]:
    """A GET waits for its turn in that lane, and is then handed a snapshot."""

    async def database_for(request: Request) -> AsyncIterator[Database]:
        state = request.app.state
        if request.method != "GET":
            yield state.database
            return
        queue: Lane = getattr(state.lanes, lane)
        async with queue.snapshot(request, state.database, state.settings.query_timeout_s) as snapshot:
            yield snapshot

    return database_for


async def take_audio_turn(request: Request) -> AsyncIterator[None]:
    async with request.app.state.lanes.audio.turn(request):
        yield


async def _settings(request: Request) -> Settings:
    settings: Settings = request.app.state.settings
    return settings


async def _readable(request: Request) -> Roots:
    """Where audio may be read. On a user's own workspace, wherever they have registered it."""
    return None if request.app.state.own_workspace else (await _settings(request)).roots


async def _body(request: Request) -> bytes:
    return await request.body()


async def _snapshot_after_body(request: Request) -> AsyncIterator[Snapshot]:
    """For a POST that only reads. Its body comes first, so that a slow upload holds no turn."""
    await request.body()
    state = request.app.state
    async with state.lanes.answers.snapshot(request, state.database, state.settings.query_timeout_s) as snapshot:
        yield snapshot


async def _afterwards() -> AsyncIterator[ExitStack]:
    """Unwound when the response has been sent, or its client has gone."""
    with ExitStack() as stack:
        yield stack


def at_most(count: int, doing: str) -> Callable[[], AsyncIterator[None]]:
    """Limit the concurrent requests to a heavy route, which must leave room for queries."""
    slots = threading.BoundedSemaphore(count)

    async def take_slot() -> AsyncIterator[None]:
        if not slots.acquire(blocking=False):
            raise HTTPException(429, f"{count} {doing} already. Try again when one has ended.")
        try:
            yield
        finally:
            slots.release()

    return take_slot


async def refuse_repeats(request: Request) -> None:
    """`bin=day&bin=hour` would quietly answer for the last alone. Only a route's lists may be repeated."""
    counts = Counter(name for name, _ in request.query_params.multi_items())
    for name, count in counts.items():
        if count > 1 and name not in _list_parameters(request.scope["endpoint"]):
            raise InvalidInputError(
                f"{name!r:.80} is given more than once, and this route takes exactly one. Ask once for each value."
            )


def _list_parameters(endpoint: Callable[..., object]) -> set[str]:
    queries = [kind for kind in get_type_hints(endpoint).values() if isinstance(kind, type) and issubclass(kind, Input)]
    fields = (each for query in queries for each in query.model_fields.items())
    return {field.alias or name for name, field in fields if get_origin(field.annotation) is list}


async def refuse_parameters(request: Request) -> None:
    if request.query_params:
        raise InvalidInputError(f"Unknown {next(iter(request.query_params))!r}. This route takes no parameters.")


Db = Annotated[Database, Depends(_database_in("answers"))]
SnapshotDb = Annotated[Snapshot, Depends(_database_in("answers"))]  # the same, where a GET needs the type
QuickDb = Annotated[Database, Depends(_database_in("quick"))]  # for what costs little however large the archive
ExportDb = Annotated[Snapshot, Depends(_database_in("exports"))]
UploadDb = Annotated[Snapshot, Depends(_snapshot_after_body)]
LiveDb = Annotated[Database, Depends(_live_database)]  # holds no connection while a route waits for storage
Body = Annotated[bytes, Depends(_body)]
Afterwards = Annotated[ExitStack, Depends(_afterwards)]
Readable = Annotated[Roots, Depends(_readable)]
APPLICATIONS = at_most(4, "classes are being applied")
PREVIEWS = at_most(4, "previews are running")
Config = Annotated[Settings, Depends(_settings)]
Id = Annotated[int, Path(ge=1, lt=2**31, examples=[1])]
NO_PARAMETERS = [Depends(refuse_parameters)]
FILE_BODY = {  # for OpenAPI: the body is a file
    "requestBody": {
        "required": True,
        "content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}},
    }
}
