"""Time and memory of the whole job, from a POST to committed rows, on Celery workers with one core each.

    python -m benchmarks.whole_job [N]

It starts its own Postgres, Redis and Garage. Run it on an idle machine. N keeps to the first N sets of files.
"""

import os
import sys
import tempfile
import time
from contextlib import closing, contextmanager, suppress
from datetime import datetime, timedelta
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

import psutil

from tests.support.cluster import cluster
from tests.support.garage import garage
from tests.support.processes import wait_for
from tests.support.proxy import Proxy
from tests.support.scenes import scene

FRAME_S = 3
LATE_S = 0.05
# For each set of files (suffix, rate in Hz, seconds a file, files), where it is read from and by how many workers.
CASES = {
    ("wav", 96_000, 1200, 6): [("folder", 1), ("folder", 2), ("S3", 1), ("S3", 2), ("late S3", 1)],
    ("wav", 96_000, 3600, 1): [("folder", 1)],
    ("wav", 96_000, 10, 250): [("folder", 1)],
    ("wav", 48_000, 600, 4): [("folder", 1)],
    ("wav", 192_000, 300, 5): [("folder", 1)],
    ("wav", 384_000, 150, 6): [("folder", 1)],
    ("flac", 48_000, 600, 4): [("folder", 1)],
    ("flac", 96_000, 1200, 6): [("folder", 1), ("S3", 1)],
    ("flac", 192_000, 300, 5): [("folder", 1)],
    ("flac", 384_000, 150, 6): [("folder", 1)],
}


class Measured(NamedTuple):
    wall_s: float
    start_s: float  # of that, before a worker had its first file, on average: the ticks and the scan
    workers_cpu_s: float
    servers_cpu_s: float  # Postgres, Redis, the API and the S3 server
    peak_mb: float  # of a worker with its scoring process


def write_archive(folder, suffix, rate_hz, file_s, n_files):
    paths = [
        folder / f"a_{datetime(2024, 1, 1) + timedelta(hours=2 * n):%Y%m%d_%H%M%S}.{suffix}" for n in range(n_files)
    ]
    for seed, path in enumerate(paths):
        # A file's audio decides whether it takes a masking probe, so copies of a short one would all take it or none.
        if seed and file_s > 60:
            os.link(paths[0], path)
        else:
            scene(path, file_s, ("tonal", 3, 3), ("clicks", 6, 3), rate_hz=rate_hz, seed=seed)


@contextmanager
def service_with_s3(scratch):
    """Yields the service, and a function that uploads a folder and returns its source."""
    write_archive(scratch / "warm-up", "wav", 96_000, 10, 8)
    with garage(scratch / "garage") as s3:
        bucket = s3.make_bucket()

        def upload(folder):
            s3.upload_folder(folder, bucket, f"{folder.name}/")
            return f"s3://{bucket}/{folder.name}/"

        with cluster(scratch / "service", s3.env | {"SEASIFT_ROOTS": f"{scratch},s3://{bucket}"}) as service:
            service.s3_pid, service.warm_up = s3.pid, upload(scratch / "warm-up")
            yield service, upload


def family(pid):
    return [process := psutil.Process(pid), *process.children(recursive=True)]


def cpu_s(pids):
    return sum(sum(each.cpu_times()[:4]) for pid in pids for each in family(pid))


def measure(service, source, n_workers=1, **env):
    """Each worker is held to a core of its own."""
    cores = sorted(os.sched_getaffinity(0))
    workers = [service.start_worker(["taskset", "-c", cores[n]], **env) for n in range(n_workers)]
    pids = [each.pid for each in workers]
    while not all(len(family(pid)) > 1 for pid in pids):  # each has started its scoring process
        service.finish(service.post(service.warm_up, site=f"Warm-up {time.monotonic()}"))
    postgres = int((service.folder / "postgres/postmaster.pid").read_text().split()[0])
    servers = [postgres, service.redis.pid, service.api.pid, service.s3_pid]
    before_s, peak_mb = (cpu_s(pids), cpu_s(servers)), 0
    job = service.post(source, site=f"Case {len(service.workers)}")
    while service.job(job["id"])["state"] in {"scanning", "running"}:
        with suppress(psutil.NoSuchProcess):
            peak_mb = max(peak_mb, sum(each.memory_info().rss for each in family(pids[0])) / 1e6)
        time.sleep(0.5)
    used_s = cpu_s(pids) - before_s[0], cpu_s(servers) - before_s[1]
    assert service.job(job["id"])["files"]["failed"] == 0
    ((wall,),) = service.sql(
        "SELECT max(finished_at) - min(posted_at) FROM analyses JOIN jobs ON jobs.id = job_id WHERE job_id = %s",
        job["id"],
    )
    starts = service.sql(
        "SELECT claimed_at - posted_at FROM analyses JOIN jobs ON jobs.id = job_id WHERE job_id = %s ORDER BY 1",
        job["id"],
    )
    start_s = sum(start.total_seconds() for (start,) in starts[:n_workers]) / n_workers
    for worker in workers:
        worker.terminate()
    wait_for(lambda: all(each.poll() is not None for each in workers))
    return Measured(wall.total_seconds(), start_s, *used_s, peak_mb)


def against_one(one, got):
    """Over the whole job, and without its start, which takes as long for a job of days."""
    return f"{one.wall_s / got.wall_s:.2f} ({(one.wall_s - one.start_s) / (got.wall_s - got.start_s):.2f})"


def main(scratch, n_sets=None):
    titles = (
        "From",
        "Workers",
        "Files",
        "ms a frame",
        "Times real time",
        "Start, s",
        "Times one worker (once started)",
        "Cores busy once started",
        "Workers' CPU, ms a frame",
        "Servers' CPU, ms a frame",
        "Peak MB",
    )
    print(f"| {' | '.join(titles)} |\n" + "| --- " * len(titles) + "|")
    with (
        service_with_s3(scratch) as (service, upload),
        closing(Proxy(urlsplit(service.env["AWS_ENDPOINT_URL"]).port)) as relay,
    ):
        relay.delay_s = LATE_S
        for index, ((suffix, rate_hz, file_s, n_files), ways) in enumerate([*CASES.items()][:n_sets]):
            write_archive(folder := scratch / str(index), suffix, rate_hz, file_s, n_files)
            prefix, alone = len(ways) > 1 and upload(folder), {}
            for where, n_workers in ways:
                env = {"AWS_ENDPOINT_URL": relay.url} if where == "late S3" else {}
                got, audio_s = (
                    measure(service, folder if where == "folder" else prefix, n_workers, **env),
                    file_s * n_files,
                )
                one = alone.setdefault(where, got)
                print(
                    f"| {where} | {n_workers} | {n_files} of {file_s:,} s, {rate_hz // 1000} kHz {suffix.upper()} "
                    f"| {1000 * got.wall_s * FRAME_S / audio_s:.1f} | {audio_s / got.wall_s:.0f} "
                    f"| {got.start_s:.1f} | {against_one(one, got) if n_workers > 1 else ''} "
                    f"| {got.workers_cpu_s / (got.wall_s - got.start_s) / n_workers:.0%} "
                    f"| {1000 * got.workers_cpu_s * FRAME_S / audio_s:.1f} "
                    f"| {1000 * got.servers_cpu_s * FRAME_S / audio_s:.1f} | {got.peak_mb:.0f} |",
                    flush=True,
                )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(Path(name), *map(int, sys.argv[1:]))
