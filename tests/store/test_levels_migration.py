"""From levels that each job kept, with dead time blanked, to those of a recording and channel."""

import numpy as np
from alembic import command
from sqlalchemy import text

from seasift.acoustics.levels.bands import count_bands
from seasift.store.schema import alembic_config
from tests.store.test_schema import empty  # noqa: F401

BEFORE = """
    INSERT INTO sites VALUES (1, 'A', 'a');
    INSERT INTO models (id, sha256, card, onnx) VALUES (1, 'a', '{}', ''), (2, 'b', '{}', '');
    INSERT INTO deployments (id, site_id, source, settings, applied_revision) VALUES (1, 1, '/a', '{}', 1);
    INSERT INTO recordings (id, deployment_id, key, file, version, survey_version, size_bytes, rate_hz)
    VALUES (7, 1, 'a', 'a', '', '', 0, 48000);
    INSERT INTO jobs (id, deployment_id, model_id, channel, thresholds, current, takes_new_files)
    VALUES (1, 1, 1, 1, '{}', false, false), (2, 1, 2, 1, '{}', true, true), (3, 1, 1, 2, '{}', false, false);
    INSERT INTO analyses (id, job_id, recording_id, state, duration_s, flags)
    VALUES (1, 1, 7, 'done', 9, '{dead_sensor}'), (2, 2, 7, 'done', 9, '{}'), (3, 3, 7, 'done', 9, '{}');
    INSERT INTO frame_scores (analysis_id, segment, n_samples, scores, probes)
    SELECT id, 0, 432000, '', '' FROM analyses
"""


def test_each_channel_keeps_the_current_jobs_copy_and_each_job_its_dead_time(empty):  # noqa: F811
    copies = np.arange(1, 4, dtype="<f4")[:, None, None] * np.ones((3, 1 + count_bands(48_000)), "<f4")
    copies[0, 1:] = 0
    with empty.begin() as connection:
        command.upgrade(alembic_config(connection), "0009")
        connection.exec_driver_sql(BEFORE)
        rows = [{"id": id_, "power": each.tobytes()} for id_, each in enumerate(copies, 1)]
        connection.execute(text("INSERT INTO sound_levels (analysis_id, segment, power) VALUES (:id, 0, :power)"), rows)
        command.upgrade(alembic_config(connection), "0010")

        def found(statement):
            return connection.execute(text(statement)).all()

        assert found("SELECT recording_id, channel, n_samples, version, power FROM sound_levels ORDER BY channel") == [
            (7, 1, 432_000, 1, copies[1].tobytes()),
            (7, 2, 432_000, 1, copies[2].tobytes()),
        ]
        assert found("SELECT dead_pieces FROM frame_scores ORDER BY analysis_id") == [([1, 2],), ([],), ([],)]
        assert found("SELECT relist, derive_again FROM scans, deployments") == [(False, True)]
