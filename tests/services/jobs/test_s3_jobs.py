"""Whole jobs on buckets that are public, out of order, or hold an object that may not be read."""

import threading
from contextlib import closing
from datetime import UTC, datetime

import pytest

from seasift.core.settings import Settings
from seasift.services.jobs.runner import Runner
from tests.support.audio_files import noise, wav_bytes, write_soundtrap_log


@pytest.fixture
def bench(bench, stand_in):
    """With a scoring process of its own, which inherits this test's environment."""
    bench.serve(roots=["s3://bucket", "gs://bucket/site"])
    with closing(Runner(bench.database, Settings(), threading.Event())) as bench.runner:
        yield bench


def recording(number):
    return wav_bytes(noise(4, seed=number), 8000)


def test_denied_objects_fail_by_name_in_the_scan_and_the_worker_and_are_tried_again(bench, stand_in, keys, monkeypatch):
    monkeypatch.setenv("SEASIFT_REQUESTER_PAYS", "true")
    stand_in.objects = {f"20210610_0{hour}0000.wav": recording(hour) for hour in range(5)}
    first, second, *_ = stand_in.objects
    denied = {first}
    stand_in.refuse = lambda request: (
        (request.key in denied or "x-amz-request-payer" not in request.headers) and (403, "AccessDenied")
    )
    bench.post("s3://bucket")
    bench.work(at_most=1)
    denied.add(second)
    bench.work()
    assert (bench.job()["files"]["done"], bench.job()["files"]["failed"]) == (3, 2)
    files = bench.recordings()
    assert {name for name, file in files.items() if "kms:Decrypt" in (file["problem"] or "")} == denied

    denied.clear()
    assert bench.run("s3://bucket")["files"]["done"] == 5


def test_a_public_google_bucket_that_lists_out_of_order_is_timed_by_its_logs(bench, stand_in, tmp_path):
    audio, logs, starts = {}, {}, {}
    for hour in range(6):
        name = f"5678.2106101{hour + 2}0000.wav"  # in local time, two hours ahead
        log = write_soundtrap_log(tmp_path / name, datetime(2021, 6, 10, 10 + hour, tzinfo=UTC))
        audio[f"site/{name}"], logs[f"site/{log.name}"] = recording(hour), log.read_bytes()
        starts[name] = f"2021-06-10T1{hour}:00:00Z"
    stand_in.objects, stand_in.page_size = audio | logs, 3  # only the third page shows any disorder
    assert bench.run("gs://bucket/site")["files"]["done"] == 6
    assert {name: file["start"] for name, file in bench.recordings().items()} == starts


def test_a_spreadsheet_may_name_a_google_bucket_within_the_roots(bench, stand_in):
    def post(source):
        return bench.http.post("/deployments/import", content=f"site,source,timezone\nTolsta,{source},UTC\n")

    stand_in.objects = {"site/20210610_120000.wav": recording(1)}
    assert "SEASIFT_ROOTS" in post("gs://bucket/other").text
    assert post("gs://bucket/site").is_success
    bench.work()
    assert bench.job()["files"]["done"] == 1
