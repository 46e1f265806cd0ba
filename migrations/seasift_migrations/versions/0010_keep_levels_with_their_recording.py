"""Keep levels once for each recording and channel, give facts a version, and have all derived rows derived again."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects.postgresql import ARRAY

revision = "0010"
down_revision = "0009"

# Dead time used to be blanked in a job's own copy of the levels. A piece is a float32 of seconds and one for each band.
_NOTE_DEAD_PIECES = r"""
    UPDATE frame_scores SET dead_pieces = ARRAY(
        SELECT piece FROM generate_series(0, length(power) / piece_bytes - 1) AS piece
        WHERE substring(power FROM piece * piece_bytes + 1 FOR 4) = '\x00000000'
    )
    FROM sound_levels JOIN analyses ON analyses.id = analysis_id JOIN recordings ON recordings.id = recording_id,
        LATERAL (SELECT 4 * greatest(1, floor(10 * log(rate_hz / 2.0) - 0.5) - 8)::integer AS piece_bytes) AS sizes
    WHERE 'dead_sensor' = ANY(analyses.flags)
        AND (frame_scores.analysis_id, frame_scores.segment) = (sound_levels.analysis_id, sound_levels.segment)
"""
# The current job's copy is the one that answers have shown.
_DROP_COPIES = """
    DELETE FROM sound_levels USING (
        SELECT analyses.id, row_number() OVER (
            PARTITION BY recording_id, channel ORDER BY jobs.current DESC, finished_at DESC
        ) AS rank
        FROM analyses JOIN jobs ON jobs.id = job_id WHERE duration_s IS NOT NULL
    ) AS ranked
    WHERE ranked.id = analysis_id AND rank > 1
"""
_MOVE_TO_RECORDINGS = """
    UPDATE sound_levels SET recording_id = analyses.recording_id, channel = jobs.channel,
        n_samples = frame_scores.n_samples, band_scheme = 'base-10 third octaves from 10 Hz'
    FROM frame_scores JOIN analyses ON analyses.id = analysis_id JOIN jobs ON jobs.id = job_id
    WHERE (frame_scores.analysis_id, frame_scores.segment) = (sound_levels.analysis_id, sound_levels.segment)
"""


def upgrade() -> None:
    for table in ("frame_scores", "sound_levels"):
        op.add_column(table, sa.Column("version", sa.Integer, server_default="1", nullable=False))
    op.add_column("frame_scores", sa.Column("dead_pieces", ARRAY(sa.BigInteger), server_default="{}", nullable=False))
    op.execute(_NOTE_DEAD_PIECES)
    op.execute(_DROP_COPIES)
    added = {"recording_id": sa.Integer, "channel": sa.Integer, "n_samples": sa.BigInteger, "band_scheme": sa.Text}
    for name, kind in added.items():
        op.add_column("sound_levels", sa.Column(name, kind))
    op.execute(_MOVE_TO_RECORDINGS)
    op.drop_column("sound_levels", "analysis_id")
    for name in added:
        op.alter_column("sound_levels", name, nullable=False)
    op.create_primary_key("sound_levels_pkey", "sound_levels", ["recording_id", "channel", "segment"])
    op.create_foreign_key(None, "sound_levels", "recordings", ["recording_id"], ["id"], ondelete="CASCADE")

    op.add_column("analyses", sa.Column("lacks_facts", sa.Boolean, server_default="false", nullable=False))
    op.drop_index("analyses_pending", "analyses")
    pending = "state = 'pending' OR lacks_facts"
    op.create_index("analyses_pending", "analyses", ["job_id", "deferrals", "id"], postgresql_where=pending)

    # Probe results are derived in a new way. A scan that lists nothing reads no audio; old rows serve meanwhile.
    op.add_column("deployments", sa.Column("derive_again", sa.Boolean, server_default="false", nullable=False))
    op.execute("UPDATE deployments SET derive_again = true WHERE applied_revision > 0")
    op.execute(
        "INSERT INTO scans (deployment_id, relist) SELECT id, false FROM deployments"
        " WHERE derive_again AND problem IS NULL ON CONFLICT (deployment_id) DO NOTHING"
    )
