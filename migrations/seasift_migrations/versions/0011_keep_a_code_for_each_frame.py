"""Keep a code for each frame."""

import sqlalchemy as sa
from alembic import op

revision = "0011"
down_revision = "0010"


def upgrade() -> None:
    op.create_table(
        "projections",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("original_sha256", sa.Text, nullable=False, unique=True),
        sa.Column("values", sa.LargeBinary),
    )
    op.add_column("jobs", sa.Column("projection_id", sa.Integer, sa.ForeignKey("projections.id")))
    op.add_column("jobs", sa.Column("fetches_codes", sa.Boolean, server_default="false", nullable=False))
    op.add_column("analyses", sa.Column("fetch_problem", sa.Text))
    op.create_table(
        "frame_codes",
        sa.Column("projection_id", sa.Integer, sa.ForeignKey("projections.id"), primary_key=True),
        sa.Column("gain_db", sa.Double, primary_key=True),
        sa.Column("recording_id", sa.Integer, sa.ForeignKey("recordings.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("channel", sa.Integer, primary_key=True),
        sa.Column("segment", sa.Integer, primary_key=True),
        sa.Column("codes", sa.LargeBinary, nullable=False),
        sa.Column("probes", sa.LargeBinary, nullable=False),
        sa.Column("true_rate_hz", sa.Integer, nullable=False),
        sa.Column("n_samples", sa.BigInteger, nullable=False),
        sa.Column("version", sa.Integer, server_default="1", nullable=False),
    )
    # Codes do not compress, and the attempt costs every commit and every search.
    op.execute("ALTER TABLE frame_codes ALTER codes SET STORAGE EXTERNAL")
