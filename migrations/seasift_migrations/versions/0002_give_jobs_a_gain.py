"""Give jobs a gain."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("jobs", sa.Column("gain_db", sa.Double(), server_default="0", nullable=False))
    op.drop_constraint("jobs_deployment_id_model_id_channel_key", "jobs")
    columns = ["deployment_id", "model_id", "channel", "gain_db"]
    op.create_unique_constraint("jobs_deployment_id_model_id_channel_gain_db_key", "jobs", columns)
