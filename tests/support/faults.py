"""A service on real processes, with the means to break it. The fault suite and the soak both use this."""

import os
import subprocess
from contextlib import closing, contextmanager
from pathlib import Path

import psutil

from seasift.acoustics.models.checking import default_model
from seasift.store.catalogue import add_model
from seasift.store.database import open_engine, sessions
from tests.support.cluster import cluster
from tests.support.proxy import Proxy

LEASE_S = 4
# A worker started with these settings has a decoder that really segfaults, or hangs, on these rates.
CRASHING_RATE_HZ, HANGING_RATE_HZ = 44_101, 44_102
_FAULTY_PATH = [str(Path(__file__).with_name("faulty_decoder")), os.environ.get("PYTHONPATH")]
FAULTY_DECODER = {"PYTHONPATH": os.pathsep.join(filter(None, _FAULTY_PATH)), "SEASIFT_STALL_S": "4"}


@contextmanager
def breakable_service(folder, s3):
    bucket = s3.make_bucket()
    with closing(Proxy(s3.port)) as proxy:
        env = s3.env | {
            "AWS_ENDPOINT_URL": proxy.url,
            "SEASIFT_ROOTS": f"s3://{bucket}",
            "SEASIFT_LEASE_S": str(LEASE_S),
        }
        with cluster(folder, env) as service:
            service.s3, service.bucket, service.proxy = s3, bucket, proxy
            _store_default_model(service.env["SEASIFT_DATABASE_URL"])
            yield service


def _store_default_model(url):
    """Or the first job would import onnx in its transaction, which on a busy machine outlasts so short a lease."""
    engine = open_engine(url, lease_s=45)
    with sessions(engine).begin() as session:
        add_model(session, default_model())
    engine.dispose()


def can_mount():
    return subprocess.run(["unshare", "-rm", "true"], capture_output=True).returncode == 0


def start_worker_with_small_spool(service, megabytes):
    """Its spool is a file system of its own. Returns the worker and a way into that spool from here."""
    mount = f'mount -t tmpfs -o size={megabytes}m tmpfs "$SEASIFT_SPOOL_DIR" && exec "$@"'
    worker = service.start_worker(["unshare", "-rm", "sh", "-c", mount, "sh"])
    return worker, Path(f"/proc/{worker.pid}/root{service.spool}")


@contextmanager
def filled(spool):
    filler = spool / "filler"
    with filler.open("wb", buffering=0) as file:
        try:
            while file.write(bytes(65536)):
                pass
        except OSError:
            pass
    try:
        yield
    finally:
        filler.unlink()


def temporary_files(service):
    """On disk, or unlinked but still held open by one of the service's processes."""
    held = []
    for worker in service.workers:
        if worker.poll() is None:
            for process in [psutil.Process(worker.pid), *psutil.Process(worker.pid).children()]:
                held += [os.path.realpath(link) for link in Path(f"/proc/{process.pid}/fd").iterdir()]
    return [*service.spool.iterdir(), *(path for path in held if path.startswith(str(service.spool)))]


def rows_of(service, job):
    """All that a job stored, but for ids and the site."""
    deployment = job["deployment"]
    own = {"id", "site", "deployment", "recording", "reviewed_at"}
    pages = [
        [
            {name: value for name, value in item.items() if name not in own}
            for item in service.items(path, deployment=deployment)
        ]
        for path in ("/recordings", "/detections", "/reviews")
    ]
    scores = service.sql(
        """SELECT file, segment, frame_scores.n_samples, md5(scores) FROM frame_scores
        JOIN analyses ON analyses.id = analysis_id JOIN recordings ON recordings.id = recording_id
        WHERE job_id = %s ORDER BY 1, 2""",
        job["id"],
    )
    codes = service.sql(
        """SELECT file, segment, frame_codes.n_samples, true_rate_hz, md5(codes), md5(probes) FROM frame_codes
        JOIN jobs USING (projection_id, channel, gain_db) JOIN recordings ON recordings.id = recording_id
        WHERE jobs.id = %s AND recordings.deployment_id = jobs.deployment_id ORDER BY 1, 2""",
        job["id"],
    )
    return [*pages, scores, codes]
