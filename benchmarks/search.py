"""Time and memory of a search over the reference archive's codes, beside the time of only reading them.

    python -m benchmarks.search FOLDER [--sites 12]

FOLDER becomes a workspace, which is loaded on the first run: about 8 GB for all 12 sites. The codes are random.
"""

import argparse
import os
import time
import tracemalloc
from pathlib import Path

import numpy as np
import psutil
from sqlalchemy import func, select

from benchmarks.reference_archive import SITES, add_codes, load
from seasift.core.settings import Settings
from seasift.queries.scope.resolving import jobs_asked
from seasift.queries.search.files import files_with_effort
from seasift.queries.search.matches import search
from seasift.schemas.search import SearchQuery
from seasift.store.codes import codes_key
from seasift.store.database import in_ids
from seasift.store.snapshot import snapshot_of
from seasift.store.tables import FrameCodes, Site
from seasift_cli.connection import connect

YEAR = {"site": "Site 2", "end": "2022-01-01T00:00:00Z", "like": "30000@30"}
SEVERAL = {"like": [f"{30_000 + n}@30" for n in range(5)], "unlike": [f"{31_000 + n}@30" for n in range(5)]}
CASES = {
    "A site-year": (YEAR, 7),
    "A site-year, 5 examples for and 5 against": (YEAR | SEVERAL, 5),
    "A site-year, 1,000 rows": (YEAR | {"limit": 1000}, 3),
    "All sites and years": ({"like": "30000@30"}, 1),
}


def only_read(session, query):
    n_bytes = 0
    for job in jobs_asked(session, query)[0]:
        ids = files_with_effort(session, job, query)["recording"].tolist()
        wanted = select(FrameCodes.codes).where(codes_key(job), in_ids(FrameCodes.recording_id))
        for first in range(0, len(ids), 320):
            found = session.connection().execute(
                wanted.execution_options(binary=True), {"ids": ids[first : first + 320]}
            )
            n_bytes += sum(map(len, found.scalars()))
    return n_bytes


def timed(database, work, query, n_runs):
    """The least seconds of the runs, by the clock and on the processor with Postgres's share; and the result."""
    times_s = []
    for _ in range(n_runs):
        with snapshot_of(database) as snapshot, snapshot() as session:
            server = psutil.Process(session.scalar(select(func.pg_backend_pid())))
            began_s = clocks_s(server)
            result = work(session, query)
            times_s.append(clocks_s(server) - began_s)
    return "{:.2f} ({:.2f})".format(*np.min(times_s, axis=0)), result


def clocks_s(server):
    return np.array([time.perf_counter(), time.process_time() + sum(server.cpu_times()[:2])])


def main(folder, n_sites):
    with connect(Settings(workspace=folder, database_url=None), create=True) as database:
        with database() as session:
            is_loaded = session.scalar(select(Site))
        if not is_loaded:
            load(database, 1, n_sites, findings=False)
            add_codes(database)
        print(
            "| Search | Codes, MB | Seconds (processor) | Only reading them | Memory, MB | Load |\n"
            + "| --- " * 6
            + "|"
        )
        for title, (parameters, n_runs) in CASES.items():
            query = SearchQuery.model_validate(parameters)
            search_s, found = timed(database, search, query, n_runs)
            assert len(found.items) == query.limit and found.items[0].similarity == 1
            read_s, n_bytes = timed(database, only_read, query, n_runs)
            tracemalloc.start()
            timed(database, search, query, 1)
            peak_mb = tracemalloc.get_traced_memory()[1] / 1e6
            tracemalloc.stop()
            cells = f"{n_bytes / 1e6:,.0f} | {search_s} | {read_s} | {peak_mb:.0f} | {os.getloadavg()[0]:.1f}"
            print(f"| {title} | {cells} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--sites", type=int, choices=range(2, SITES + 1), default=SITES)
    args = parser.parse_args()
    main(args.folder.resolve(), args.sites)
