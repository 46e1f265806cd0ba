"""Open the database that a command or a client is to use: SEASIFT_DATABASE_URL, or else the workspace's own."""

import logging
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from sqlalchemy import Engine

from seasift.core.errors import InvalidInputError
from seasift.core.settings import Settings
from seasift.store.database import OUTAGES, Database, open_engine, reason_for, sessions
from seasift.store.embedded.workspace import embedded_postgres
from seasift.store.schema import require_current, upgrade

log = logging.getLogger(__name__)

_RETRY_S = 2


@contextmanager
def connect(
    settings: Settings, *, create: bool = False, migrate: bool = False, wait: bool = False
) -> Iterator[Database]:
    """Open the database. A workspace is always migrated; a shared one only when asked, since others may be using it.

    With `wait`, for a command that nobody is watching, it waits for a database that is down.
    """
    with ExitStack() as stack:
        if settings.database_url:
            url = settings.database_url.get_secret_value()
        elif create or has_workspace(settings):
            url, migrate = stack.enter_context(embedded_postgres(settings.workspace)), True
        else:
            raise InvalidInputError(
                f"There is no workspace at {settings.workspace} yet. Begin with `seasift run`, or give --workspace."
            )
        engine = open_engine(url, lease_s=settings.lease_s)
        stack.callback(engine.dispose)
        if wait:
            _wait_for(engine)
        (upgrade if migrate else require_current)(engine)
        yield sessions(engine)


def _wait_for(engine: Engine) -> None:
    while True:
        try:
            with engine.connect():
                return
        except OUTAGES as error:
            log.warning("waiting for the database: %s", reason_for(error))
            time.sleep(_RETRY_S)


def has_workspace(settings: Settings) -> bool:
    return (settings.workspace.expanduser() / "postgres").is_dir()
