"""Check each new connection's server, and apply Seasift's settings, whether or not a pooler lies in between."""

from typing import Any

import psycopg
from sqlalchemy import Connection, Engine, event
from sqlalchemy.pool import ConnectionPoolEntry

from seasift.core.errors import InvalidInputError

OLDEST_POSTGRES = 14  # the first with multiranges
_POOLED = "seasift_pooled"


def set_up_connections(engine: Engine, settings: dict[str, str | int]) -> None:
    """Apply Postgres settings to every connection, as statements: PgBouncer refuses or drops startup parameters.

    Behind a pooler each transaction may run in another session, which other programs use too. So there they are
    set for each transaction alone, and no statement is prepared.
    """
    for_session, for_transaction = (
        "; ".join(f"SET {scope} {name} = '{value}'" for name, value in settings.items())
        for scope in ("SESSION", "LOCAL")
    )

    @event.listens_for(engine, "connect", insert=True)
    def on_connect(connection: psycopg.Connection[Any], entry: ConnectionPoolEntry) -> None:
        try:
            _require_version(connection)
            if connection.info.parameter_status("client_encoding") == "SQL_ASCII":  # all text would come as bytes
                raise wrong_encoding("SQL_ASCII")
            connection.autocommit = True
            entry.info[_POOLED] = _is_pooled(connection)
            if entry.info[_POOLED]:
                connection.prepare_threshold = None
            else:
                connection.execute(for_session.encode())
            connection.autocommit = False
        except BaseException:
            connection.close()
            raise

    @event.listens_for(engine, "begin")
    def on_begin(connection: Connection) -> None:
        # SET, unlike set_config(), takes no snapshot, so the transaction can still choose its isolation level.
        if connection.info[_POOLED] and not connection.connection.autocommit:
            connection.exec_driver_sql(for_transaction)


def wrong_encoding(encoding: str) -> InvalidInputError:
    return InvalidInputError(
        f"The database's encoding is {encoding}, and Seasift needs UTF8 for the names of sites and files. "
        "Make one with: CREATE DATABASE seasift OWNER seasift ENCODING 'UTF8' LOCALE 'C' TEMPLATE template0"
    )


def _require_version(connection: psycopg.Connection[Any]) -> None:
    if (major := connection.info.server_version // 10_000) < OLDEST_POSTGRES:
        raise InvalidInputError(
            f"The database runs Postgres {major}, and Seasift needs {OLDEST_POSTGRES} or later. Upgrade that server, "
            "or unset SEASIFT_DATABASE_URL to use a workspace, which brings its own."
        )


def _is_pooled(connection: psycopg.Connection[Any]) -> bool:
    """Whether a pooler lies in between. It gives the client a made-up process id in place of the server's."""
    return connection.execute("SELECT pg_backend_pid()").fetchone() != (connection.info.backend_pid,)
