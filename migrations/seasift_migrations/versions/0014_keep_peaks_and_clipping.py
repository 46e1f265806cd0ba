"""Keep peaks and clipping beside the levels. Stored levels have none, and are not fetched again for them."""

import sqlalchemy as sa
from alembic import op

revision = "0014"
down_revision = "0013"


def upgrade() -> None:
    op.add_column("sound_levels", sa.Column("peaks", sa.LargeBinary))
    op.add_column("sound_levels", sa.Column("clipped", sa.Boolean, server_default="false", nullable=False))
    to_note = sa.text("clipped OR peaks IS NULL")
    op.create_index("sound_levels_to_note", "sound_levels", ["recording_id"], postgresql_where=to_note)
