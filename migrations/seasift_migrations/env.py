"""Alembic's entry point. `schema.py` hands it an open connection."""

from alembic import context

from seasift.store.tables import Base

context.configure(
    connection=context.config.attributes["connection"],
    target_metadata=Base.metadata,
    compare_server_default=True,
)
context.run_migrations()
