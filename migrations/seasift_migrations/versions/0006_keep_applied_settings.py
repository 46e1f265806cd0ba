"""Keep the settings and thresholds that the derived rows follow, so that no answer mixes them with newer ones."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects.postgresql import JSONB

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.add_column("deployments", sa.Column("applied_settings", JSONB))
    op.add_column("jobs", sa.Column("applied_thresholds", JSONB))
    op.execute("UPDATE deployments SET applied_settings = settings WHERE applied_revision > 0")
    op.execute("UPDATE jobs SET applied_thresholds = thresholds")
