"""What codes add to a job, in a worker's processor time, and to Postgres, in bytes.

    OPENBLAS_NUM_THREADS=1 python -m benchmarks.codes

Each file is planned, scored and committed in this process, with codes and without in turn. It is sampled at 48 kHz,
since the job is then at its cheapest with all its classes, and the codes' share at its largest.
"""

import tempfile
import threading
import time
from pathlib import Path
from types import SimpleNamespace

import numpy as np
from sqlalchemy import text

from seasift.acoustics.models.files import default_model_bytes
from seasift.acoustics.models.model import Model
from seasift.core.settings import Settings
from seasift.services.jobs.kinds import claim_next
from seasift.services.jobs.runner import Runner
from seasift.services.jobs.scoring_process import _score
from seasift.store.database import open_engine, sessions
from seasift.store.embedded.workspace import embedded_postgres
from seasift.store.schema import upgrade
from tests.support.bench import Bench
from tests.support.in_process import InProcess
from tests.support.scenes import scene

PAIRS_BY_FILE_S = {10: 100, 60: 30, 600: 9}
N_ROWS = 2000  # enough that the size of an empty table does not count
_START_AGAIN = """
    DELETE FROM frame_scores; DELETE FROM sound_levels; DELETE FROM frame_codes; DELETE FROM detections;
    DELETE FROM summaries; UPDATE analyses SET state = 'pending', duration_s = NULL;
    UPDATE jobs SET projection_id = (SELECT id FROM projections WHERE {with_codes})
"""
_MULTIPLY = f"""
    INSERT INTO frame_codes (projection_id, gain_db, recording_id, channel, segment, codes, probes, true_rate_hz,
        n_samples)
    SELECT projection_id, gain_db, recording_id, channel, number, codes, probes, true_rate_hz, n_samples
    FROM frame_codes, generate_series(1, {N_ROWS - 1}) AS number
"""


class Loaded(InProcess):
    model = Model.load(default_model_bytes())

    def score(self, assignment, *_):
        return _score(assignment, self.model, SimpleNamespace(send=lambda _: None))


def time_file(bench, *, with_codes):
    with bench.database.begin() as session:
        session.execute(text(_START_AGAIN.format(with_codes=with_codes)))
    began_s = time.process_time()
    with bench.database.begin() as session:
        claim = claim_next(session, 45)
    Loaded().analyse(bench, claim)
    return time.process_time() - began_s


def measure(database, root, file_s, n_pairs):
    with database.begin() as session:
        session.execute(text("TRUNCATE sites CASCADE"))
    root.mkdir()
    bench = Bench(database, Runner(database, Settings(), threading.Event()), root)
    scene(bench.folder / "a_20240101_100000.wav", file_s, ("tonal", 3, 3), rate_hz=48_000)
    bench.post()
    bench.work(1)
    times_s = np.array([[time_file(bench, with_codes=each) for each in (False, True)] for _ in range(n_pairs + 1)])[1:]
    added = np.percentile(times_s[:, 1] / times_s[:, 0] - 1, [25, 50, 75])
    with database.begin() as session:
        session.execute(text("CREATE TEMP TABLE one ON COMMIT DROP AS TABLE frame_codes; TRUNCATE frame_codes"))
        session.execute(text(f"INSERT INTO frame_codes TABLE one; {_MULTIPLY}"))
        size_bytes = session.scalar(text("SELECT pg_total_relation_size('frame_codes')")) / N_ROWS
    without_ms, with_ms = 1000 * np.median(times_s, axis=0)
    print(
        f"| {file_s} s | {without_ms:.1f} | {with_ms:.1f} | {added[1]:.1%} ({added[0]:.1%} to {added[2]:.1%}) "
        f"| {size_bytes:,.0f} | {size_bytes * 3600 / file_s / 1000:.0f} |",
        flush=True,
    )


def main(scratch):
    titles = ("File", "ms without", "ms with", "Added: median (quartiles)", "Bytes a file", "kB an hour")
    print(f"| {' | '.join(titles)} |\n" + "| --- " * len(titles) + "|")
    with embedded_postgres(scratch / "postgres") as url:
        upgrade(engine := open_engine(url, lease_s=45))
        for file_s, n_pairs in PAIRS_BY_FILE_S.items():
            measure(sessions(engine), scratch / str(file_s), file_s, n_pairs)
        engine.dispose()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
