"""A real Celery worker: over TLS, and what its exit status says."""

import signal

import pytest
from redis import Redis

from tests.support.cluster import cluster
from tests.support.processes import free_port, wait_for
from tests.support.scenes import scene
from tests.support.servers import Certificate

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    folder = tmp_path_factory.mktemp("service")
    with cluster(folder, {"SEASIFT_ROOTS": str(folder)}) as service:
        yield service


@pytest.fixture(autouse=True)
def fresh_redis(service):
    yield
    for process in [*service.workers, service.redis]:
        service.kill(process)
    service.start_redis()


def wait_for_log(service, worker, words):
    wait_for(lambda: words in service.log_of(worker), explain=service.logs)


def test_a_job_runs_over_tls_only_for_a_worker_that_trusts_the_server(service, tmp_path):
    certificate = Certificate(tmp_path)
    service.kill(service.redis)
    service.start_redis(certificate)
    url = service.env["SEASIFT_BROKER_URL"].replace("redis://", "rediss://")
    job = service.post(scene(service.folder / "audio" / "a_20240101_000000.wav", 9, ("tonal", 3, 3)).parent)

    wary = service.start_worker(SEASIFT_BROKER_URL=url)
    wait_for_log(service, wary, "Cannot connect")
    wait_for_log(service, wary, "waiting for Redis")
    assert "certificate verify failed" in service.log_of(wary)
    assert service.job(job["id"])["state"] == "scanning"
    service.kill(wary)

    worker = service.start_worker(
        SEASIFT_BROKER_URL=f"{url}?ssl_cert_reqs=CERT_REQUIRED&ssl_ca_certs={certificate.path}"
    )
    assert service.finish(job)["files"]["done"] == 1
    assert service.spans() == [("tonal", "2024-01-01T00:00:03Z", "2024-01-01T00:00:06Z")]
    assert "Traceback" not in service.log_of(worker)


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGINT])
def test_a_worker_that_is_asked_to_stop_exits_with_zero(service, how):
    worker = service.start_worker()
    wait_for_log(service, worker, " ready.")
    worker.send_signal(how)
    assert worker.wait(60) == 0, service.logs()


def test_a_worker_that_is_stopped_while_it_waits_for_postgres_exits_with_zero(service):
    worker = service.start_worker(SEASIFT_DATABASE_URL=f"postgresql://127.0.0.1:{free_port()}/seasift")
    wait_for_log(service, worker, "waiting for the database")
    worker.send_signal(signal.SIGTERM)
    assert worker.wait(60) == 0, service.logs()


def test_a_worker_that_crashes_exits_with_one(service):
    with Redis.from_url(service.env["SEASIFT_BROKER_URL"]) as redis:
        redis.execute_command("ACL", "SETUSER", "default", "resetchannels")  # Celery cannot work without them
    worker = service.start_worker()
    assert worker.wait(60) == 1, service.logs()
    assert "The worker crashed" in service.log_of(worker)
