"""Answers through HTTP on the reference archive, while a job commits.

    python -m benchmarks.archive_queries FOLDER [--share 0.1] [--limit 100]

FOLDER keeps the database, which is loaded only if it is not there: about 7 GB and a few minutes at full size.
"""

import argparse
import os
import tempfile
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np

from benchmarks.reference_archive import RARE_SCORE, SITES, YEARS, load
from seasift.store.database import open_engine, sessions
from seasift.store.paging import next_cursor
from tests.support.cluster import cluster
from tests.support.scenes import scene

REQUESTS = 40


def cases(rng, share):
    """For each kind of question, a path and a function that draws its parameters."""

    def site():
        return {"site": f"Site {rng.integers(SITES) + 1}"}

    def instant():
        return datetime(rng.choice(YEARS), 1, 1, tzinfo=UTC) + timedelta(hours=int(rng.integers(8760 * share)))

    def cursor(*key):
        return {"cursor": next_cursor([key, None], 1, lambda row: row)}

    def year():
        chosen = rng.choice(YEARS)
        return {"start": f"{chosen}-01-01T00:00:00Z", "end": f"{chosen + 1}-01-01T00:00:00Z", "limit": 10_000}

    def deep():
        return cursor(instant(), 1, 0, "clicks")

    return {
        "Detections of a site and class, first page": ("/detections", lambda: site() | {"class": "clicks"}),
        "The same, deep cursor": ("/detections", lambda: site() | {"class": "clicks"} | deep()),
        "The same, from a time": ("/detections", lambda: site() | {"class": "clicks", "start": instant().isoformat()}),
        "The second model's": ("/detections", lambda: {"site": "Site 1", "model": "second"} | deep()),
        "A rare `min_score`": ("/detections", lambda: site() | {"min_score": RARE_SCORE}),
        "`min_score` that one in fifty passes": ("/detections", lambda: site() | {"min_score": 0.998} | deep()),
        "All sites and classes, deep cursor": ("/detections", deep),
        "All sites, a rare `min_score`": ("/detections", lambda: {"min_score": RARE_SCORE}),
        "Recordings of a site, deep cursor": ("/recordings", lambda: site() | cursor(instant(), 1)),
        "Recordings of a site, from a time": ("/recordings", lambda: site() | {"start": instant().isoformat()}),
        "Recordings that failed: none": ("/recordings", lambda: site() | {"state": "failed"}),
        "Recordings of all sites, deep cursor": ("/recordings", lambda: cursor(instant(), 1)),
        "A site-year of hourly presence": ("/presence", lambda: site() | year() | {"class": "clicks"}),
        "The same for `tonal,clicks`": ("/presence", lambda: site() | year() | {"class": "tonal,clicks"}),
    }


def timed_ms(service, path, parameters):
    began_s = time.perf_counter()
    response = service.http.get(path, params=parameters)
    took_ms = 1000 * (time.perf_counter() - began_s)
    assert response.is_success, response.text
    return took_ms, len(response.json()["items"])


def describe(service):
    ((files, hours),) = service.sql("SELECT count(*), sum(duration_s) / 3600 FROM analyses WHERE state = 'done'")
    ((detections, size),) = service.sql("SELECT count(*), pg_database_size(current_database()) FROM detections")
    print(f"{files:,} analyses and {detections:,} detections in {size / 1e9:.2f} GB")
    print(f"{size / hours / 1000:.1f} kB for an hour of audio")


def main(folder, share, limit, scratch):
    with cluster(folder, {"SEASIFT_ROOTS": str(scratch)}) as service:
        if not service.sql("SELECT 1 FROM sites"):
            began_s = time.monotonic()
            load(sessions(open_engine(service.env["SEASIFT_DATABASE_URL"], lease_s=3000)), share)
            print(f"Loaded in {time.monotonic() - began_s:.0f} s")
        describe(service)
        first = scene(scratch / "a_20240101_000000.wav", 60, ("clicks", 3, 9))
        for minute in range(1, 5000):
            os.link(first, scratch / f"a_{datetime(2024, 1, 1) + timedelta(minutes=minute):%Y%m%d_%H%M%S}.wav")
        service.start_worker()
        job = service.post(scratch, site="Newcomer")
        while not service.job(job["id"])["files"]["done"]:
            time.sleep(0.5)
        print("| Question | Items | Median ms | 95th percentile |\n" + "| --- " * 4 + "|")
        for title, (path, draw) in cases(np.random.default_rng(1), share).items():
            count = REQUESTS if path != "/presence" else REQUESTS // 2
            times_ms, items = np.array(
                [timed_ms(service, path, {"limit": limit} | draw()) for _ in range(count + 2)][2:]
            ).T
            cells = [f"{each:,.0f}" for each in (np.median(items), *np.percentile(times_ms, [50, 95]))]
            print(f"| {title} | {' | '.join(cells)} |", flush=True)
        job = service.job(job["id"])
        print(f"Meanwhile the job committed {job['files']['done']:,} files, and is {job['state']}")
        threshold = service.get("/deployments/5")["thresholds"]["clicks"]
        began_s = time.monotonic()
        service.http.patch(
            "/deployments/5", json={"thresholds": {"clicks": round(threshold + 0.001, 3)}}
        ).raise_for_status()
        while service.sql("SELECT 1 FROM scans"):
            time.sleep(0.2)
        print(f"A new threshold for one deployment-year: {time.monotonic() - began_s:.0f} s")
        service.http.delete(f"/deployments/{job['deployment']}").raise_for_status()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--share", type=float, default=1, help="of each year's hours")
    parser.add_argument("--limit", type=int, default=1000, help="of a page of detections or recordings")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        main(args.folder.resolve(), args.share, args.limit, Path(name))
