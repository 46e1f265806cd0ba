"""Know a recording by its samples, and keep one whose file has been replaced until its successor is scored."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"

# Reviews of audio that its file no longer holds get a recording of their own, to which that audio can return.
_SET_ASIDE_REVIEWS = """
    WITH earlier AS (
        SELECT nextval('recordings_id_seq') AS id, heard.*
        FROM (
            SELECT DISTINCT recording_id, audio FROM reviews JOIN recordings ON recordings.id = recording_id
            WHERE audio <> coalesce(fingerprint, size_bytes::text)
        ) AS heard
    ), added AS (
        INSERT INTO recordings (
            id, deployment_id, key, file, version, survey_version, size_bytes, fingerprint, missing, replaced
        )
        SELECT earlier.id, deployment_id, key, file, '', '',
            CASE WHEN length(audio) < 32 THEN audio::bigint ELSE 0 END,
            CASE WHEN length(audio) = 32 THEN audio END, true, true
        FROM earlier JOIN recordings ON recordings.id = recording_id
    )
    UPDATE reviews SET recording_id = earlier.id FROM earlier
    WHERE reviews.recording_id = earlier.recording_id AND reviews.audio = earlier.audio
"""


def upgrade() -> None:
    op.add_column("recordings", sa.Column("n_samples", sa.BigInteger))
    op.add_column("recordings", sa.Column("sketch", sa.LargeBinary))
    for name in ("identity", "spots", "md5"):
        op.add_column("recordings", sa.Column(name, sa.Text))
    found_at = sa.Column("found_at", sa.DateTime(timezone=True), server_default=sa.func.now(), nullable=False)
    op.add_column("recordings", found_at)
    for name in ("replaced", "analyse_again", "stray"):
        op.add_column("recordings", sa.Column(name, sa.Boolean, server_default="false", nullable=False))
    # With no version to go by, the next scan reads each header once, which gives the identity.
    op.execute("UPDATE recordings SET survey_version = '', n_samples = round(duration_s * rate_hz)")
    op.drop_constraint("recordings_deployment_id_key_key", "recordings")
    for name, columns, where in (
        ("recordings_by_key", ["deployment_id", "key"], "NOT replaced"),
        ("recordings_replaced", ["deployment_id", "key"], "replaced"),
        ("recordings_by_identity", ["identity"], "identity IS NOT NULL"),
        ("recordings_without_identity", ["fingerprint"], "identity IS NULL"),
    ):
        op.create_index(name, "recordings", columns, unique=name == "recordings_by_key", postgresql_where=where)
    op.execute(_SET_ASIDE_REVIEWS)
    op.drop_column("reviews", "audio")
    op.drop_column("scans", "moved")
    # Each rescan used to spend an id for every file.
    op.execute("SELECT setval('analyses_id_seq', max(id)) FROM analyses HAVING count(*) > 0")
