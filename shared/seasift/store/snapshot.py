"""The database as it was at one moment, so that no answer mixes what was there before a commit with what came after."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import psycopg
from psycopg.errors import IdleInTransactionSessionTimeout, QueryCanceled
from psycopg.pq import TransactionStatus
from sqlalchemy import Connection, Engine, event, text
from sqlalchemy.exc import DBAPIError
from sqlalchemy.orm import Session, sessionmaker

from seasift.core.errors import SeasiftError
from seasift.store.database import Database

# A reader at a pager may pause far longer than a worker. Not for ever, since no row can be vacuumed meanwhile.
MAX_IDLE_S = 3600
_CANCEL_TIMEOUT_S = 5

_SET_TIMEOUTS = text(
    "SELECT set_config('idle_in_transaction_session_timeout', :idle_ms, true), "
    "set_config('statement_timeout', coalesce(:statement_ms, current_setting('statement_timeout')), true)"
)


class QueryTimeoutError(SeasiftError):
    """Postgres gave up on one statement of an answer."""


class AbandonedError(SeasiftError):
    """Nobody is waiting for this answer any more."""


class Snapshot(sessionmaker[Session]):
    """A `Database` whose sessions all share one read-only transaction, which begins with the first of them.

    If its connection is lost it fails; it never goes on from a later moment. One thread may read it at a time, and
    any other may call `abandon`.
    """

    def __init__(self, database: Database, *, statement_timeout_s: float | None = None) -> None:
        super().__init__(expire_on_commit=False, join_transaction_mode="rollback_only")
        self._engine: Engine = database.kw["bind"]
        self._statement_timeout_s = statement_timeout_s
        self._connection: Connection | None = None
        self._driver: psycopg.Connection[Any] | None = None
        self._is_abandoned = self._was_cancelled = False
        self._cancelling = threading.Lock()

    def __call__(self, **options: Any) -> Session:
        if self._connection is None:
            self._begin()
        elif not self._connection.in_transaction():
            raise RuntimeError("This snapshot has ended.")
        else:
            # The list of recordings turns sorting off until the transaction ends.
            self._connection.execute(text("SET LOCAL enable_sort TO DEFAULT"))
        return super().__call__(bind=self._connection, **options)

    def abandon(self) -> None:
        """Cancel the statement that is running, and refuse all later ones."""
        with self._cancelling:
            self._is_abandoned = True
            if self._driver is not None and self._driver.info.transaction_status == TransactionStatus.ACTIVE:
                self._was_cancelled = True
                with suppress(psycopg.Error):
                    self._driver.cancel_safe(timeout=_CANCEL_TIMEOUT_S)

    def close(self) -> None:
        with self._cancelling:
            self._driver = None
        if self._connection is not None:
            if self._was_cancelled:
                self._connection.invalidate()  # a cancellation may still be on its way, and would hit the next user
            with suppress(DBAPIError):  # nothing was written, so nothing is lost with the connection
                self._connection.close()

    def explained(self, error: Exception) -> Exception:
        """The error in the user's terms, if it is one of the ways in which a snapshot ends early."""
        cause = error.orig if isinstance(error, DBAPIError) else None
        if isinstance(cause, QueryCanceled) and self._is_abandoned:
            return AbandonedError("The client has gone.")
        if isinstance(cause, QueryCanceled) and self._statement_timeout_s:
            return QueryTimeoutError(
                f"A query for this answer was stopped at its limit of {self._statement_timeout_s:g} s. Ask for one "
                "site or a shorter period, or raise SEASIFT_QUERY_TIMEOUT_S."
            )
        if isinstance(cause, IdleInTransactionSessionTimeout):
            return QueryTimeoutError(
                f"The answer is incomplete: it was left unread for over {MAX_IDLE_S / 60:g} minutes. Ask again, and "
                "write it to a file."
            )
        return error

    def _begin(self) -> None:
        self._refuse_if_abandoned()
        self._connection = self._engine.connect()
        self._connection.execution_options(isolation_level="REPEATABLE READ", postgresql_readonly=True)
        self._driver = self._connection.connection.driver_connection
        event.listen(self._connection, "before_cursor_execute", self._refuse_if_abandoned)
        # Nothing here outlasts the transaction, so a pooler may hand the connection to anyone afterwards.
        timeouts = {"idle_ms": MAX_IDLE_S, "statement_ms": self._statement_timeout_s}
        self._connection.execute(_SET_TIMEOUTS, {name: s and str(round(1000 * s)) for name, s in timeouts.items()})

    def _refuse_if_abandoned(self, *_: object) -> None:
        if self._is_abandoned:
            raise AbandonedError("The client has gone.")


@contextmanager
def snapshot_of(database: Database) -> Iterator[Snapshot]:
    """Open a snapshot for the block. One that is given is used as it is, and stays open."""
    if isinstance(database, Snapshot):
        yield database
        return
    snapshot = Snapshot(database)
    try:
        yield snapshot
    except DBAPIError as error:
        raise snapshot.explained(error) from None
    finally:
        snapshot.close()
