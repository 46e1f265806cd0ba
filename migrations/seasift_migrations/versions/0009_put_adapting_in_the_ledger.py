"""Make adapting work in the ledger, so that it shows progress and survives a restart."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects.postgresql import ARRAY

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    op.create_table(
        "adaptation_runs",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("claim", sa.Integer, server_default="0", nullable=False),
        sa.Column("lease_until", sa.DateTime(timezone=True)),
        sa.Column("claimed_at", sa.DateTime(timezone=True)),
        sa.Column("site_id", sa.Integer, sa.ForeignKey("sites.id", ondelete="CASCADE"), nullable=False),
        sa.Column("name", sa.Text),
        sa.Column("roots", ARRAY(sa.Text)),
        sa.Column("digest", sa.Text, nullable=False),
        sa.Column("starts", sa.Integer, server_default="0", nullable=False),
        sa.Column("frames", sa.Integer, nullable=False),
        sa.Column("frames_read", sa.Integer, server_default="0", nullable=False),
        sa.Column("finished_at", sa.DateTime(timezone=True)),
        sa.Column("adaptation_id", sa.Integer, sa.ForeignKey("adaptations.id", ondelete="CASCADE")),
        sa.Column("error", sa.Text),
        sa.Column("problem", sa.Text),
    )
    op.create_index(
        "adaptation_runs_one_pending",
        "adaptation_runs",
        ["site_id"],
        unique=True,
        postgresql_where=sa.text("finished_at IS NULL"),
    )
