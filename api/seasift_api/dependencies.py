"""What routes are handed."""

import threading
from collections import Counter
from collections.abc import AsyncIterator, Callable
from contextlib import ExitStack
from typing import Annotated

from fastapi import Depends, HTTPException, Path, Request

from seasift.deployments.registry import Roots
from seasift.errors import InvalidInputError
from seasift.settings import Settings
from seasift.store.database import Database


async def _database(request: Request) -> Database:
    database: Database = request.app.state.database
    return database


async def _settings(request: Request) -> Settings:
    settings: Settings = request.app.state.settings
    return settings


async def _readable(request: Request) -> Roots:
    """Where audio may be read. On a user's own workspace, wherever they have registered it."""
    return None if request.app.state.own_workspace else (await _settings(request)).roots


async def _body(request: Request) -> bytes:
    return await request.body()


async def _afterwards() -> AsyncIterator[ExitStack]:
    """Unwound when the response has been sent, or its client has gone."""
    with ExitStack() as stack:
        yield stack


def at_most(count: int, doing: str) -> Callable[[], AsyncIterator[None]]:
    """For a heavy route, which must leave room for queries."""
    places = threading.BoundedSemaphore(count)

    async def take_place() -> AsyncIterator[None]:
        if not places.acquire(blocking=False):
            raise HTTPException(429, f"{count} {doing} already. Try again when one has ended.")
        try:
            yield
        finally:
            places.release()

    return take_place


async def refuse_repeats(request: Request) -> None:
    """`site=A&site=B` would quietly answer for B alone."""
    counts = Counter(name for name, _ in request.query_params.multi_items() if name not in {"class", "statistic"})
    if repeated := [name for name, count in counts.items() if count > 1]:
        raise InvalidInputError(f"{repeated[0]!r} is given more than once. Ask once for each value.")


async def refuse_parameters(request: Request) -> None:
    if request.query_params:
        raise InvalidInputError(f"Unknown {next(iter(request.query_params))!r}. This route takes no parameters.")


Db = Annotated[Database, Depends(_database)]
Body = Annotated[bytes, Depends(_body)]
Afterwards = Annotated[ExitStack, Depends(_afterwards)]
Readable = Annotated[Roots, Depends(_readable)]
PREVIEWS = at_most(4, "previews are running")
Config = Annotated[Settings, Depends(_settings)]
Id = Annotated[int, Path(ge=1, lt=2**31, examples=[1])]
NO_PARAMETERS = [Depends(refuse_parameters)]
