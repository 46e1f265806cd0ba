"""Keep how much of each file was no effort and why, so that answers can say so."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects.postgresql import JSONB

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.add_column("analyses", sa.Column("lost_s", JSONB))
    op.create_index("analyses_with_losses", "analyses", ["job_id"], postgresql_where=sa.text("lost_s IS NOT NULL"))
