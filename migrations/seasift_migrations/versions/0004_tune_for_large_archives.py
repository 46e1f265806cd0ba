"""Tune for large archives."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.add_column("deployments", sa.Column("longest_s", sa.Double(), nullable=True))
    op.add_column("jobs", sa.Column("lacks_files", sa.Boolean(), server_default="false", nullable=False))
    op.execute(
        "UPDATE jobs SET lacks_files = NOT takes_new_files AND (SELECT count(*) FROM analyses WHERE job_id = jobs.id)"
        " < (SELECT count(*) FROM recordings WHERE deployment_id = jobs.deployment_id)"
    )
    op.drop_index("detections_by_time", "detections")
    by_time = ["job_id", "class_name", "start", "analysis_id", "first_sample"]
    op.create_index("detections_by_time", "detections", by_time, postgresql_include=["end", "score"])
    carried = ["start", "end", "analysis_id", "first_sample"]
    op.create_index("detections_by_score", "detections", ["job_id", "class_name", "score"], postgresql_include=carried)
    # Floats do not compress, and the attempt costs every commit.
    for table, column in (("frame_scores", "scores"), ("sound_levels", "power")):
        op.execute(f"ALTER TABLE {table} ALTER {column} SET STORAGE EXTERNAL")
