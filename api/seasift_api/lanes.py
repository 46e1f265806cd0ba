"""How many reads run at once. The others wait their turn without a thread or a connection, until their client goes."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

import anyio
from anyio.to_thread import run_sync
from fastapi import HTTPException, Request

from seasift.core.settings import Settings
from seasift.store.database import Database
from seasift.store.snapshot import AbandonedError, Snapshot

QUICK_READS = 8
AUDIO_READS = 8
MAX_WAITING = 200  # in each lane
MAX_WAIT_S = 60
_RETRY = {"Retry-After": "10"}
# A cancellation that reaches Postgres just before a statement does is lost.
_CANCEL_AGAIN_S = 0.5


class Lane:
    def __init__(self, width: int, doing: str) -> None:
        self.width, self._doing = width, doing
        self._slots = anyio.Semaphore(width)

    @property
    def n_waiting(self) -> int:
        return self._slots.statistics().tasks_waiting

    @asynccontextmanager
    async def turn(self, request: Request, abandon: Callable[[], None] = lambda: None) -> AsyncIterator[None]:
        """Wait for a slot, for a request with no body. Once its client has gone, a thread keeps calling `abandon`."""
        waiting = anyio.move_on_after(MAX_WAIT_S)

        async def watch() -> None:
            while (await request.receive())["type"] != "http.disconnect":
                pass
            waiting.cancel()
            while True:
                await _on_spare_thread(abandon)
                await anyio.sleep(_CANCEL_AGAIN_S)

        has_turn, watcher = False, asyncio.create_task(watch())
        try:
            with waiting:
                if self.n_waiting < MAX_WAITING:
                    await self._slots.acquire()
                    has_turn = True
            if not has_turn:
                if await request.is_disconnected():
                    raise AbandonedError("The client has gone.")
                raise HTTPException(429, f"The server is busy with {self._doing}. Try again shortly.", _RETRY)
            yield
        finally:
            watcher.cancel()
            if has_turn:
                self._slots.release()

    @asynccontextmanager
    async def snapshot(self, request: Request, database: Database, timeout_s: float) -> AsyncIterator[Snapshot]:
        snapshot = Snapshot(database, statement_timeout_s=timeout_s)
        async with self.turn(request, snapshot.abandon):
            try:
                yield snapshot
            except Exception as error:
                raise snapshot.explained(error) from error.__cause__
            finally:
                with anyio.CancelScope(shield=True):
                    await _on_spare_thread(snapshot.close)


class Lanes:
    """Apart, so that slow downloads hold up no answer, and heavy answers no list."""

    def __init__(self, settings: Settings) -> None:
        self.answers = Lane(settings.heavy_queries, "other heavy questions")
        self.exports = Lane(settings.heavy_queries, "other exports")
        self.quick = Lane(QUICK_READS, "other requests")
        self.audio = Lane(AUDIO_READS, "other pictures and sounds")

    @property
    def width(self) -> int:
        return sum(lane.width for lane in (self.answers, self.exports, self.quick, self.audio))


async def _on_spare_thread(work: Callable[[], None]) -> None:
    """What frees a thread must not wait for one."""
    await run_sync(work, limiter=anyio.CapacityLimiter(1))
