"""Keep the thresholds that users had set before, so that a change can be undone."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects.postgresql import JSONB

revision = "0017"
down_revision = "0016"


def upgrade() -> None:
    op.add_column("jobs", sa.Column("earlier_thresholds", JSONB, nullable=False, server_default="{}"))
