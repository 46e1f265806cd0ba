"""Keep, with a request to adapt, what its heads are to read."""

import sqlalchemy as sa
from alembic import op

revision = "0013"
down_revision = "0012"


def upgrade() -> None:
    op.add_column("adaptation_runs", sa.Column("heads", sa.Text, server_default="auto", nullable=False))
