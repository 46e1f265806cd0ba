"""Put rescoring in the ledger: a model's job is filled from stored codes, with no audio."""

import sqlalchemy as sa
from alembic import op

revision = "0012"
down_revision = "0011"


def upgrade() -> None:
    op.create_table(
        "rescorings",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("claim", sa.Integer, server_default="0", nullable=False),
        sa.Column("lease_until", sa.DateTime(timezone=True)),
        sa.Column("claimed_at", sa.DateTime(timezone=True)),
        sa.Column("job_id", sa.Integer, sa.ForeignKey("jobs.id", ondelete="CASCADE"), nullable=False, unique=True),
        sa.Column("switch", sa.Boolean, nullable=False),
        sa.Column("looked_at", sa.DateTime(timezone=True), server_default=sa.func.now(), nullable=False),
        sa.Column("after_analysis_id", sa.Integer),
        sa.Column("is_filled", sa.Boolean, server_default="false", nullable=False),
    )
