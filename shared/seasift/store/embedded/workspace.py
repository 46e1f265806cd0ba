"""Share one Postgres between all the commands that use a workspace: the last one out stops it."""

import fcntl
import logging
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from seasift.core.errors import UnavailableError
from seasift.store.embedded.server import Server

log = logging.getLogger(__name__)

_WATCH_EVERY_S = 1
_PAUSE_AFTER_FAULT_S = 5


@contextmanager
def embedded_postgres(workspace: Path) -> Iterator[str]:
    """Run the workspace's Postgres for the block, and yield its URL. A server that dies is started again.

    A server left behind by a command that was killed is adopted, and stopped in its turn.
    """
    workspace = workspace.expanduser().resolve()
    workspace.mkdir(mode=0o700, parents=True, exist_ok=True)
    server, leaving = Server(workspace), threading.Event()
    # Those who use the server share a lock on this file, and it names the folder in which they look for the socket.
    with (workspace / "users.lock").open("a+") as users:
        try:
            with _exclusive_lock(workspace):
                if not _is_only_user(users):
                    users.seek(0)
                    server.sockets = users.read()
                fcntl.flock(users, fcntl.LOCK_SH)
                url = server.ensure_running()
                users.truncate(0)
                print(server.sockets, end="", file=users, flush=True)
            threading.Thread(target=_restart_if_dead, args=(workspace, server, leaving), daemon=True).start()
            yield url
        finally:
            with _uninterrupted():
                leaving.set()
                with _exclusive_lock(workspace):
                    if _is_only_user(users):
                        server.stop()
                    fcntl.flock(users, fcntl.LOCK_UN)


def _is_only_user(users: IO[str]) -> bool:
    try:
        fcntl.flock(users, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def _restart_if_dead(workspace: Path, server: Server, leaving: threading.Event) -> None:
    while not leaving.wait(_WATCH_EVERY_S):
        try:
            with _exclusive_lock(workspace):
                # One whose data has been deleted must not come back empty.
                if not leaving.is_set() and server.exists() and not server.is_alive():
                    log.warning("the workspace's Postgres has stopped; starting it again")
                    server.ensure_running()
        except (UnavailableError, OSError) as error:
            log.error("the workspace's Postgres could not be started again: %s", error)
            leaving.wait(_PAUSE_AFTER_FAULT_S)


@contextmanager
def _exclusive_lock(workspace: Path) -> Iterator[None]:
    with (workspace / "door.lock").open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """A second Ctrl-C must not leave the server running."""
    is_main = threading.current_thread() is threading.main_thread()  # no other is interrupted, or may set handlers
    numbers = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP) if is_main else ()
    handlers = {number: signal.signal(number, signal.SIG_IGN) for number in numbers}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
