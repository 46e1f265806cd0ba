"""Draft a migration from the tables: `python -m seasift_migrations NUMBER "Add tags."`.

SEASIFT_DATABASE_URL must name a database that has the schema so far.
"""

import os
import sys

from alembic import command

from seasift.store.database import open_engine
from seasift.store.schema import alembic_config

if __name__ == "__main__":
    revision, message = sys.argv[1:]
    with open_engine(os.environ["SEASIFT_DATABASE_URL"], lease_s=600).begin() as connection:
        command.revision(alembic_config(connection), message, autogenerate=True, rev_id=revision)
