"""Draft the next migration from the tables: `python -m seasift_migrations "Add tags."`."""

import argparse
import tempfile
from pathlib import Path

from alembic import command

from seasift.store.database import open_engine
from seasift.store.embedded.workspace import embedded_postgres
from seasift.store.schema import alembic_config, revisions, upgrade

if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m seasift_migrations", description=__doc__)
    parser.add_argument("message")
    message, number = parser.parse_args().message, f"{int(revisions()[-1]) + 1:04d}"
    # The tables are compared with a new database that has every migration so far, and nothing else.
    with tempfile.TemporaryDirectory() as folder, embedded_postgres(Path(folder)) as url:
        engine = open_engine(url, lease_s=600)
        upgrade(engine)
        with engine.begin() as connection:
            command.revision(alembic_config(connection), message, autogenerate=True, rev_id=number)
        engine.dispose()
