"""Time to apply a model to a site-year from stored codes: 8,760 files of 20 minutes, with no audio.

    python -m benchmarks.rescoring [SHARE_OF_A_YEAR]

The first model has one taught class. The second also has a head on `clicks`, whose context must be undone.
"""

import sys
import tempfile
import threading
import time
from contextlib import closing
from pathlib import Path

import numpy as np
from sqlalchemy import func, select, text

from benchmarks.reference_archive import FILE_S, RATE_HZ, load
from seasift.acoustics.codes.projection import CODE_LENGTH
from seasift.acoustics.results import PROBE_CODE
from seasift.core.settings import Settings
from seasift.lab.projections import projection_for
from seasift.schemas.cards import CODE_BYTES
from seasift.services.jobs.runner import Runner
from seasift.store.database import copy_rows
from seasift.store.facts import unpack_probes
from seasift.store.tables import Analysis, Detection, FrameCodes, FrameScores, Job, StoredProjection
from seasift_cli.connection import connect
from tests.support.default_model import default_model
from tests.support.heads import apply, with_classes


def random_codes(rng, count):
    points = rng.standard_normal((count, CODE_BYTES), np.float32)
    return np.rint(points * CODE_LENGTH / np.linalg.norm(points, axis=1, keepdims=True)).astype(np.int8)


def add_codes(database):
    rng, model = np.random.default_rng(0), default_model()
    with database.begin() as session:
        projection = StoredProjection(original_sha256=model.sha256, values=projection_for(model).to_bytes())
        session.add(projection)
        session.flush()
        job = session.scalars(select(Job).where(Job.current)).one()
        job.projection_id = projection.id
        files = select(Analysis.recording_id, FrameScores.n_samples, FrameScores.probes).join(FrameScores)
        rows = []
        for recording_id, n_samples, packed in session.execute(files.where(Analysis.job_id == job.id)):
            probes = unpack_probes(packed)
            probes = probes[~np.isnan(probes["level_db"])]
            fields = probes["frame"], probes["column"], probes["level_db"], random_codes(rng, len(probes))
            packed_codes = random_codes(rng, FILE_S // 3).tobytes(), np.rec.fromarrays(fields, PROBE_CODE).tobytes()
            rows.append((recording_id, 1, projection.id, 0, 0, n_samples, *packed_codes, RATE_HZ))
        columns = "recording_id channel projection_id gain_db segment n_samples codes probes true_rate_hz"
        copy_rows(session, FrameCodes, columns.split(), rows)
        session.execute(text("ANALYZE"))


def postgres_cpu_s(database):
    """Of the server's processes for our connections, which the pool keeps open. Linux only."""
    with database() as session:
        pids = session.scalars(text("SELECT pid FROM pg_stat_activity WHERE datname = current_database()")).all()
    paths = [path for pid in pids if (path := Path(f"/proc/{pid}/schedstat")).exists()]
    return {path: int(path.read_text().split()[0]) / 1e9 for path in paths}


def measure(database, settings, model):
    server_before_s = postgres_cpu_s(database)
    began_s, began_cpu_s = time.monotonic(), time.process_time()
    job_id = apply(database, model)
    with closing(Runner(database, settings, threading.Event())) as runner:
        while runner.work_once():
            pass
    wall_s, cpu_s = time.monotonic() - began_s, time.process_time() - began_cpu_s
    server_s = sum(used_s - server_before_s.get(path, 0) for path, used_s in postgres_cpu_s(database).items())
    with database() as session:
        assert session.get_one(Job, job_id).current
        n_files = session.scalar(select(func.count()).where(Analysis.job_id == job_id, Analysis.state == "done"))
        n_detections = session.scalar(select(func.count()).where(Detection.job_id == job_id))
    print(
        f"{model.card.name}: {n_files:,} files, {n_detections:,} detections, {wall_s:.1f} s "
        f"(processor time: {cpu_s:.1f} s, and {server_s:.1f} s in Postgres)",
        flush=True,
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        settings = Settings(workspace=Path(folder), database_url=None)
        with connect(settings, create=True) as database:
            load(database, float(sys.argv[1]) if sys.argv[1:] else 1, n_sites=1, years=[2021])
            add_codes(database)
            measure(database, settings, with_classes("taught", spread=0.005, bias=-1.5, minke=1))
            measure(database, settings, with_classes("adapted", spread=0.005, bias=-1.5, minke=1, clicks=2))
