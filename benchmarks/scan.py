"""Time and peak memory of a worker that scans an S3 prefix of 10,000 objects, and one of 100,000.

python -m benchmarks.scan [COUNT ...]
"""

import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta
from pathlib import Path

import psutil

from tests.support.audio_files import noise, wav_bytes
from tests.support.cluster import cluster
from tests.support.garage import garage


def main(scratch, counts):
    tiny = wav_bytes(noise(0.01), 8000)
    with garage(scratch / "garage") as s3:
        bucket = s3.make_bucket()

        def put(number):
            key = f"a_{datetime(2020, 1, 1) + timedelta(minutes=20 * number):%Y%m%d_%H%M%S}.wav"
            s3.client.put_object(Bucket=bucket, Key=key, Body=tiny)

        with cluster(scratch / "service", s3.env | {"SEASIFT_ROOTS": f"s3://{bucket}"}) as service:
            for before, count in zip([0, *counts], counts, strict=False):
                with ThreadPoolExecutor(8) as pool:
                    list(pool.map(put, range(before, count)))
                worker, peak_mb, began_s = psutil.Process(service.start_worker().pid), 0, time.monotonic()
                service.steer("pause", service.post(f"s3://{bucket}/", site=f"Of {count}")["id"])
                while service.sql("SELECT 1 FROM scans"):
                    peak_mb = max(peak_mb, worker.memory_info().rss / 1e6)
                    time.sleep(0.25)
                print(f"{count:,} objects: {time.monotonic() - began_s:.0f} s, {peak_mb:.0f} MB", flush=True)
                service.kill(service.workers[-1])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder), [int(each) for each in sys.argv[1:]] or [10_000, 100_000])
