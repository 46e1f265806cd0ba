"""Upgrade a database to this release's schema, or check that it is there.

Alembic is imported only for an upgrade, since it would add a tenth to the start of every command.
"""

from importlib.resources import files
from typing import TYPE_CHECKING

from sqlalchemy import Connection, Engine, func, select, text

from seasift.core.errors import ConflictError
from seasift.store.database import Lock

if TYPE_CHECKING:
    from alembic.config import Config


def alembic_config(connection: Connection) -> "Config":
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", "seasift_migrations:")  # the folder of that package
    return config


def upgrade(engine: Engine) -> None:
    """All or nothing, and safe to run from several processes at once."""
    with engine.begin() as connection:
        connection.execute(select(func.pg_advisory_xact_lock(Lock.MIGRATION.value, 0)))
        if not _is_current(connection):
            from alembic import command

            command.upgrade(alembic_config(connection), "head")


def require_current(engine: Engine) -> None:
    with engine.connect() as connection:
        if not _is_current(connection):
            raise ConflictError("The database does not have this release's schema yet. Run `seasift migrate`.")


def revisions() -> list[str]:
    """Return the migrations' numbers, with which their files' names begin, from first to last."""
    names = (each.name for each in files("seasift_migrations").joinpath("versions").iterdir())
    return sorted(name[:4] for name in names if name[:4].isdigit() and name.endswith(".py"))


def _is_current(connection: Connection) -> bool:
    if connection.scalar(text("SELECT to_regclass('alembic_version')")) is None:
        return False
    found, known = connection.scalar(text("SELECT version_num FROM alembic_version")), revisions()
    if found and found not in known:
        raise ConflictError(
            f"This database was written by a newer Seasift (schema {found}), and is left untouched. Upgrade Seasift."
        )
    return bool(found == known[-1])
