"""Upgrade a database to this release's schema, or check that it is there.

Alembic is imported only for an upgrade, since it would add a tenth to the start of every command.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.resources import files
from typing import TYPE_CHECKING

from psycopg.errors import InsufficientPrivilege, InvalidSchemaName
from sqlalchemy import Connection, Engine, func, select, text
from sqlalchemy.exc import ProgrammingError

from seasift.core.errors import ConflictError, InvalidInputError
from seasift.store.connection_setup import wrong_encoding
from seasift.store.database import Lock, reason_for

if TYPE_CHECKING:
    from alembic.config import Config


def alembic_config(connection: Connection) -> "Config":
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", "seasift_migrations:")  # the folder of that package
    return config


def upgrade(engine: Engine) -> None:
    """All or nothing, and safe to run from several processes at once."""
    with _rights_explained(), engine.begin() as connection:
        connection.execute(select(func.pg_advisory_xact_lock(Lock.MIGRATION.value, 0)))
        # One that holds results already must still open.
        if not _has_schema(connection) and (encoding := connection.scalar(text("SHOW server_encoding"))) != "UTF8":
            raise wrong_encoding(encoding)
        if not _is_current(connection):
            from alembic import command

            command.upgrade(alembic_config(connection), "head")


def require_current(engine: Engine) -> None:
    with _rights_explained(), engine.connect() as connection:
        if not _is_current(connection):
            raise ConflictError("The database does not have this release's schema yet. Run `seasift migrate`.")


def revisions() -> list[str]:
    """Return the migrations' numbers, with which their files' names begin, from first to last."""
    names = (each.name for each in files("seasift_migrations").joinpath("versions").iterdir())
    return sorted(name[:4] for name in names if name[:4].isdigit() and name.endswith(".py"))


@contextmanager
def _rights_explained() -> Iterator[None]:
    """Since Postgres 15 a new user may create no table, unless it owns the database or a schema."""
    try:
        yield
    except ProgrammingError as error:
        if not isinstance(error.orig, InsufficientPrivilege | InvalidSchemaName):
            raise
        raise InvalidInputError(
            f"Postgres refused: {reason_for(error)}. The user in SEASIFT_DATABASE_URL must own Seasift's tables, and "
            "the database or an existing schema on its search_path."
        ) from None


def _has_schema(connection: Connection) -> bool:
    return connection.scalar(text("SELECT to_regclass('alembic_version')")) is not None


def _is_current(connection: Connection) -> bool:
    if not _has_schema(connection):
        return False
    found, known = connection.scalar(text("SELECT version_num FROM alembic_version")), revisions()
    if found and found not in known:
        raise ConflictError(
            f"This database was written by a newer Seasift (schema {found}), and is left untouched. Upgrade Seasift."
        )
    return bool(found == known[-1])
