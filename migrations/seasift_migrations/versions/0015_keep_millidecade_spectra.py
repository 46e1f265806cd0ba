"""Keep millidecade spectra."""

import sqlalchemy as sa
from alembic import op

revision = "0015"
down_revision = "0014"


def upgrade() -> None:
    op.create_table(
        "spectra",
        sa.Column("pieces", sa.LargeBinary, nullable=False),
        sa.Column("levels", sa.LargeBinary, nullable=False),
        sa.Column("recording_id", sa.Integer, sa.ForeignKey("recordings.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("channel", sa.Integer, primary_key=True),
        sa.Column("segment", sa.Integer, primary_key=True),
        sa.Column("n_samples", sa.BigInteger, nullable=False),
        sa.Column("version", sa.Integer, server_default="1", nullable=False),
    )
    # Uncompressed, a part of a long file's levels can be read without the rest.
    op.execute("ALTER TABLE spectra ALTER levels SET STORAGE EXTERNAL")
