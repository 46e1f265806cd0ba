"""After each fault the job finishes by itself, with the rows of an undisturbed run."""

import signal

import psutil
import pytest

from tests.support import faults
from tests.support.processes import is_alive, wait_for
from tests.support.scenes import scene

pytestmark = pytest.mark.slow

N_FILES = 6
FIRST = "a_20240101_000000.wav"
# Past any listing or header, and well inside a file.
MID_FILE_BYTES = 200_000


@pytest.fixture(scope="module")
def service(tmp_path_factory, s3):
    folder = tmp_path_factory.mktemp("faults")
    for minute in range(N_FILES):
        events = [("tonal", 3, 6), ("clicks", 15, 6)]
        suffix = "flac" if minute == N_FILES - 1 else "wav"  # only that goes through the spool
        scene(folder / "audio" / f"a_20240101_00{minute:02}00.{suffix}", 30, *events, seed=minute)
    with faults.breakable_service(folder, s3) as service:
        service.audio = folder / "audio"
        s3.upload_folder(service.audio, service.bucket, "audio/")
        service.start_worker()
        service.undisturbed = faults.rows_of(service, service.finish(service.post(f"s3://{service.bucket}/audio")))
        assert len(service.undisturbed[1]) >= 2 * N_FILES
        yield service


@pytest.fixture
def worker(service):
    """The one worker that is running."""
    running = [each for each in service.workers if each.poll() is None]
    for extra in running[1:]:
        service.kill(extra)
    return running[0] if running else service.start_worker()


@pytest.fixture
def post(service, worker, request):
    def post(hold_after_bytes=None, prefix="audio"):
        service.proxy.hold_after_bytes = hold_after_bytes
        job = service.post(f"s3://{service.bucket}/{prefix}", site=request.node.name)
        if hold_after_bytes is not None:
            wait_for(lambda: service.proxy.holding, explain=service.logs)
        return job

    yield post
    service.proxy.release()


def assert_recovers(service, job):
    service.proxy.release()
    job = service.finish(job)
    assert (job["state"], job["files"]["done"], job["waiting"]) == ("done", N_FILES, None)
    assert faults.rows_of(service, job) == service.undisturbed
    wait_for(lambda: not faults.temporary_files(service), 10)
    secrets = [service.token, service.env["AWS_SECRET_ACCESS_KEY"], service.env["SEASIFT_BROKER_URL"]]
    assert not any(secret in service.logs(last=10**8) for secret in secrets)


def assert_is_claimed(service, job, work):
    """The fault must strike the work that the test names."""
    claimed_files = service.sql("SELECT 1 FROM analyses WHERE job_id = %s AND lease_until IS NOT NULL", job["id"])
    assert (service.job(job["id"])["state"], len(claimed_files)) == {"scan": ("scanning", 0), "file": ("running", 1)}[
        work
    ]


def reason_for_waiting(service, job):
    return wait_for(lambda: service.job(job["id"])["waiting"], explain=service.logs)


@pytest.mark.parametrize(("work", "when_bytes"), [("scan", 0), ("file", MID_FILE_BYTES)], ids=["scan", "file"])
def test_kill_9(service, worker, post, work, when_bytes):
    job = post(when_bytes)
    assert_is_claimed(service, job, work)
    children = psutil.Process(worker.pid).children()
    assert children or work == "scan"
    service.kill(worker)
    wait_for(lambda: not any(map(is_alive, children)), 10)
    service.start_worker()
    assert_recovers(service, job)


def test_vanishing_workers_never_count_against_a_file(service, worker, post):
    job = post(MID_FILE_BYTES)
    for _ in range(3):
        service.kill(worker)
        wait_for(lambda: not service.sql("SELECT 1 FROM analyses WHERE lease_until > now()"))
        worker = service.start_worker()
        wait_for(lambda worker=worker: f'job={job["id"]} file="{FIRST}" started' in service.log_of(worker))
    assert_recovers(service, job)


def test_sigterm_hands_the_file_back_at_once(service, worker, post):
    job = post(MID_FILE_BYTES)
    assert_is_claimed(service, job, "file")
    children = psutil.Process(worker.pid).children()
    assert children, "no scoring process is running, so none could be left behind"
    worker.terminate()
    assert worker.wait(20) == 0
    assert not any(map(is_alive, children))
    assert service.sql("SELECT 1 FROM analyses WHERE lease_until IS NOT NULL") == []
    service.start_worker()
    assert_recovers(service, job)


def test_a_frozen_worker_is_replaced_and_commits_nothing_when_it_wakes(service, worker, post):
    job = post(MID_FILE_BYTES)
    worker.send_signal(signal.SIGSTOP)
    service.proxy.release()
    service.start_worker()
    service.finish(job)
    worker.send_signal(signal.SIGCONT)
    wait_for(lambda: "dropped: taken over" in service.log_of(worker), explain=service.logs)
    assert_recovers(service, job)


def test_redis_flushed_then_restarted(service, worker, post):
    job = post(MID_FILE_BYTES)
    service.flush_redis()
    assert_recovers(service, job)
    service.kill(service.redis)
    job = service.post(f"s3://{service.bucket}/audio", site="While Redis is down")
    wait_for(lambda: "waiting for Redis" in service.log_of(worker))
    service.start_redis()
    assert_recovers(service, job)


def test_postgres_crashes_and_restarts(service, worker, post):
    job = post(MID_FILE_BYTES)
    with service.postgres_down():
        service.proxy.release()
        assert service.http.get("/health").status_code == 503
        assert service.http.get("/detections").status_code == 503
        latecomer = service.start_worker()
        wait_for(lambda: all("waiting for the database" in service.log_of(each) for each in (worker, latecomer)))
    assert_recovers(service, job)
    wait_for(lambda: "ready" in service.log_of(latecomer))


@pytest.mark.parametrize("when_bytes", [0, MID_FILE_BYTES], ids=["scan", "file"])
def test_s3_down(service, post, when_bytes):
    job = post(when_bytes)
    service.s3.stop()
    try:
        service.proxy.release()
        assert "S3" in reason_for_waiting(service, job)
    finally:
        service.s3.start()
    assert_recovers(service, job)


def test_s3_slower_than_the_lease(service, worker, post):
    job = post(MID_FILE_BYTES)
    held = "SELECT claim FROM analyses WHERE lease_until > now() AND claimed_at < now() - make_interval(secs => %s)"
    assert wait_for(lambda: service.sql(held, 2 * faults.LEASE_S)) == [(1,)]
    service.proxy.delay_s = 0.3
    try:
        assert_recovers(service, job)
    finally:
        service.proxy.delay_s = 0


def test_s3_denies_access(service, post):
    job = post(MID_FILE_BYTES)
    service.s3.deny(service.bucket)
    try:
        service.proxy.release()
        assert "den" in reason_for_waiting(service, job).lower()
    finally:
        service.s3.allow(service.bucket)
    assert_recovers(service, job)


def test_an_object_is_replaced_during_its_read(service, post):
    service.s3.upload_folder(service.audio, service.bucket, "replaced/")
    earlier = scene(service.folder / FIRST, 30, ("vessel", 0, 30))
    service.s3.client.put_object(Bucket=service.bucket, Key=f"replaced/{FIRST}", Body=earlier.read_bytes())
    job = post(MID_FILE_BYTES, "replaced")
    service.s3.client.put_object(
        Bucket=service.bucket, Key=f"replaced/{FIRST}", Body=(service.audio / FIRST).read_bytes()
    )
    assert_recovers(service, job)


def test_the_api_restarts_during_a_scan(service, post):
    job = post(0)
    service.kill(service.api)
    service.start_api()
    assert service.job(job["id"])["state"] == "scanning"
    assert_recovers(service, job)


@pytest.mark.skipif(not faults.can_mount(), reason="this system allows no private mount for a small spool")
def test_the_spool_is_full(service, worker, post):
    service.kill(worker)
    worker, spool = faults.start_worker_with_small_spool(service, megabytes=8)
    wait_for(lambda: "ready" in service.log_of(worker), explain=service.logs)
    with faults.filled(spool):
        job = post()
        assert "spool" in reason_for_waiting(service, job).lower()
    assert_recovers(service, job)
    assert list(spool.iterdir()) == []


def test_files_that_crash_or_hang_the_decoder_fail_alone(service, worker, post):
    service.kill(worker)
    worker = service.start_worker(**faults.FAULTY_DECODER)
    service.s3.upload_folder(service.audio, service.bucket, "poison/")
    for second, rate_hz in enumerate([faults.CRASHING_RATE_HZ, faults.HANGING_RATE_HZ]):
        path = scene(service.folder / f"a_20230101_00000{second}.wav", 3, rate_hz=rate_hz)
        service.s3.client.put_object(Bucket=service.bucket, Key=f"poison/{path.name}", Body=path.read_bytes())
    job = service.finish(post(prefix="poison"))
    (crashed, hung, *healthy), *results = faults.rows_of(service, job)
    assert "3 times" in crashed["problem"] and "Segmentation fault" in crashed["problem"]
    assert "3 times" in hung["problem"] and "no progress" in hung["problem"]
    assert [healthy, *results] == service.undisturbed
    assert faults.temporary_files(service) == []
    service.kill(worker)
