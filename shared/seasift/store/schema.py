"""Upgrade a database to this release's schema, or check that it is there."""

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Connection, Engine, func, select

from seasift.core.errors import ConflictError
from seasift.store.database import Lock


def alembic_config(connection: Connection) -> Config:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", "seasift_migrations:")  # the folder of that package
    return config


def upgrade(engine: Engine) -> None:
    """All or nothing, and safe to run from several processes at once."""
    with engine.begin() as connection:
        connection.execute(select(func.pg_advisory_xact_lock(Lock.MIGRATION.value, 0)))
        if not _is_current(connection):
            command.upgrade(alembic_config(connection), "head")


def require_current(engine: Engine) -> None:
    with engine.connect() as connection:
        if not _is_current(connection):
            raise ConflictError("The database does not have this release's schema yet. Run `seasift migrate`.")


def _is_current(connection: Connection) -> bool:
    scripts = ScriptDirectory.from_config(alembic_config(connection))
    found = MigrationContext.configure(connection).get_current_revision()
    if found and found not in {script.revision for script in scripts.walk_revisions()}:
        raise ConflictError(
            f"This database was written by a newer Seasift (schema {found}), and is left untouched. Upgrade Seasift."
        )
    return found == scripts.get_current_head()
