"""Claims and commits a second from 64 workers whose analysis is only a wait.

    python -m benchmarks.ledger

Each commit writes a 20-minute file's real rows. The workers share this machine with Postgres, so the rate is
theirs; what a server of its own could feed follows from Postgres's processor time for each file.
"""

import tempfile
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from datetime import datetime, timedelta
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import psutil
from sqlalchemy import text

from seasift.acoustics.results import CODES_TABLE, PROBE_CODE
from seasift.core.settings import Settings
from seasift.schemas.cards import CODE_BYTES
from seasift.services.jobs.analysis import analyse
from seasift.services.jobs.kinds import claim_next
from seasift.services.jobs.lease import Lease
from seasift.services.jobs.runner import Runner
from seasift.store.database import open_engine, sessions
from seasift.store.embedded.workspace import embedded_postgres
from seasift.store.schema import upgrade
from tests.support.bench import Bench
from tests.support.planted import RATE_HZ, recording, write_empty_files

PROCESSES, THREADS, JOBS, FILES = 2, 32, 12, 3600
WAIT_S = 0.05


def scored_file():
    scored = recording(tonal=[(start_s, 6) for start_s in range(0, 1200, 120)], clicks=[(300, 30), (600, 9)])
    (segment,), random_bytes = scored.segments, np.random.default_rng(0).bytes
    codes = {"codes": random_bytes(400 * CODE_BYTES), "probes": random_bytes(19 * PROBE_CODE.itemsize)}
    segment.rows[CODES_TABLE] = codes | {"true_rate_hz": RATE_HZ, "n_samples": segment.n_samples, "version": 1}
    return scored


class Waiter:
    scored = scored_file()

    def score(self, *_):
        time.sleep(WAIT_S)
        return self.scored


def work(url):
    database, settings = sessions(open_engine(url, lease_s=45)), Settings()

    def loop():
        while True:
            with database.begin() as session:
                claim = claim_next(session, settings.lease_s)
            if claim is None:
                return
            with Lease(database, claim, settings, threading.Event()) as lease:
                analyse(database, lease, Waiter(), settings)

    threads = [threading.Thread(target=loop) for _ in range(THREADS)]
    began_s = time.process_time()
    for step in (threading.Thread.start, threading.Thread.join):
        for thread in threads:
            step(thread)
    return time.process_time() - began_s


def postgres_cpu_s(workspace):
    server = psutil.Process(int((workspace / "postgres/postmaster.pid").read_text().split()[0]))
    return sum(sum(each.cpu_times()[:4]) for each in (server, *server.children()))


def main(scratch):
    with embedded_postgres(scratch / "workspace") as url:
        upgrade(engine := open_engine(url, lease_s=45))
        database = sessions(engine)
        bench = Bench(database, Runner(database, Settings(), threading.Event()), scratch)
        starts = [str(datetime(2023, 1, 1) + timedelta(hours=hour)) for hour in range(FILES // JOBS)]
        for job in range(JOBS):
            write_empty_files(scratch / str(job), dict.fromkeys(starts, Waiter.scored))
            bench.post(scratch / str(job), site=f"Site {job}")
        bench.work(JOBS)

        def one(statement):
            with engine.begin() as connection:
                return connection.execute(text(statement)).one()

        with engine.begin() as connection:
            connection.execute(text("ANALYZE"))
        before_s, most_connections = postgres_cpu_s(scratch / "workspace"), 0
        with ProcessPoolExecutor(PROCESSES, get_context("spawn")) as pool:
            running = [pool.submit(work, url) for _ in range(PROCESSES)]
            while not all(each.done() for each in running):
                most_connections = max(most_connections, *one("SELECT sum(numbackends) - 1 FROM pg_stat_database"))
                time.sleep(0.5)
            workers_s = sum(each.result() for each in running)
        time.sleep(1)
        server_s = postgres_cpu_s(scratch / "workspace") - before_s
        done, claims, took = one(
            "SELECT count(*), sum(claim - 1), max(finished_at) - min(claimed_at) FROM analyses WHERE state = 'done'"
        )
        print(f"{done:,} files from {claims:,} claims: {done / took.total_seconds():.0f} a second")
        print(
            f"For each file, Postgres {1000 * server_s / done:.1f} ms and the worker {1000 * workers_s / done:.1f} ms"
        )
        print(f"At most {most_connections} connections for {PROCESSES * THREADS} workers")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
