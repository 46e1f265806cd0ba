"""The compose files' own commands, settings and health checks, run as processes."""

import re
import shutil
import signal
import subprocess
import sys
from contextlib import closing

import httpx2
import psutil
import psycopg
import pytest
from botocore.exceptions import ClientError
from redis import AuthenticationError, Redis

from tests.deploy.compose import REPO, WORKER_FILE, Checkout, documented
from tests.deploy.stack import Stack
from tests.support.processes import wait_for
from tests.support.scenes import scene

pytestmark = pytest.mark.slow

N_FILES = 12


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    checkout = Checkout(tmp_path_factory.mktemp("checkout"))
    checkout.make_env("--s3")
    checkout.set(
        POSTGRES_PASSWORD='p@ss:w/rd?#%40 $HOME&"', RECORDINGS=tmp_path_factory.mktemp("archive"), SEASIFT_LEASE_S=6
    )
    with closing(Stack(checkout)) as stack:
        stack.up()
        stack.s3().create_bucket(Bucket="recordings")
        yield stack


@pytest.fixture
def stack(service):
    """Whatever an earlier test stopped is started again."""
    for name in service.services.keys() - service.running.keys() - {"migrate"}:
        service.up(name)
    return service


def post_bucket(stack, site, folder):
    file = scene(folder / "20190301_120000.wav", 30, ("clicks", 12, 6), rate_hz=96_000)
    stack.s3().upload_file(str(file), "recordings", f"{site}/{file.name}")
    return stack.post(f"s3://recordings/{site}/", site=site)


def assert_clicks_found(stack, site):
    assert stack.spans(site=site, class_="clicks") == [("clicks", "2019-03-01T12:00:12Z", "2019-03-01T12:00:18Z")]


def test_a_job_goes_from_the_bucket_to_detections(stack, tmp_path):
    job = stack.finish(post_bucket(stack, "Tolsta", tmp_path))
    assert job["state"] == "done"
    assert_clicks_found(stack, "Tolsta")

    logs = stack.logs(last=10**7)
    assert f'job={job["id"]} file="20190301_120000.wav" done' in logs
    secrets = [value for name, value in stack.checkout.env().items() if re.search("TOKEN|PASSWORD|SECRET", name)]
    assert secrets and [secret for secret in secrets if secret in logs] == []


def test_the_documented_metrics_are_served_to_the_read_token(stack):
    token = stack.checkout.env()["SEASIFT_READ_TOKEN"]
    served = re.findall(r"# TYPE (\w+)", stack.http.get("/metrics", headers={"Authorization": f"Bearer {token}"}).text)
    assert served
    assert set(served) == set(re.findall(r"^\| `(seasift_\w+)`", (REPO / "docs/service.md").read_text(), re.M))


def test_every_server_refuses_a_client_without_the_secret(stack):
    ports = stack.ports
    assert httpx2.get(f"http://127.0.0.1:{ports['8000']}/jobs").status_code == 401
    assert httpx2.get(f"http://127.0.0.1:{ports['8333']}/recordings").status_code == 403
    assert httpx2.put(f"http://127.0.0.1:{ports['8333']}/recordings/a.wav", content=b"a").status_code == 403
    with pytest.raises(ClientError, match="Invalid signature"):
        stack.s3(aws_secret_access_key="wrong").list_objects_v2(Bucket="recordings")
    with pytest.raises(AuthenticationError), Redis("127.0.0.1", int(ports["6379"])) as redis:
        redis.ping()
    with pytest.raises(psycopg.OperationalError, match="password"):
        psycopg.connect(stack.env("api")["SEASIFT_DATABASE_URL"])


def test_the_processes_keep_to_loopback(stack):
    processes = [psutil.Process(process.pid) for process in stack.running.values() if process.poll() is None]
    processes += psutil.Process(stack.running["s3"].pid).children()
    sockets = [each for process in processes for each in process.net_connections()]
    assert {end.ip for each in sockets for end in (each.laddr, each.raddr) if end} == {"127.0.0.1"}


def test_the_s3_server_has_no_port_that_works_without_a_secret(stack):
    (server,) = psutil.Process(stack.running["s3"].pid).children()
    listening = {str(each.laddr.port) for each in server.net_connections() if each.status == psutil.CONN_LISTEN}
    assert listening == {stack.ports["8333"], stack.ports["3901"]}

    def status(**env):
        return subprocess.run(["garage", "status"], env=stack.env("s3") | env, capture_output=True).returncode

    assert status() == 0 != status(GARAGE_RPC_SECRET="0" * 64)


def test_new_keys_take_over_the_bundled_buckets_and_end_the_old(checkout):
    def restart(**keys):
        stack.stop("s3")
        checkout.set(**keys)
        stack.services = checkout.services()

    checkout.make_env("--s3")
    with closing(Stack(checkout)) as stack:
        stack.up("s3")
        old = stack.s3()
        old.create_bucket(Bucket="recordings")
        old.put_object(Bucket="recordings", Key="a.wav", Body=b"audio")

        restart(AWS_SECRET_ACCESS_KEY="1" * 64)
        assert stack.start("s3").wait(30) == 1
        assert "a new AWS_ACCESS_KEY_ID" in stack.logs()

        restart(AWS_ACCESS_KEY_ID="GK" + "1" * 24)
        stack.up("s3")
        restart()
        stack.up("s3")
        assert stack.s3().get_object(Bucket="recordings", Key="a.wav")["Body"].read() == b"audio"
        with pytest.raises(ClientError, match="AccessDenied"):
            old.get_object(Bucket="recordings", Key="a.wav")


@pytest.mark.parametrize(
    ("name", "setting", "value"),
    [("s3", "AWS_SECRET_ACCESS_KEY", ""), ("s3", "AWS_ACCESS_KEY_ID", "ab12"), ("redis", "REDIS_PASSWORD", "a/b#c@d")],
)
def test_a_server_does_not_start_on_a_secret_that_would_not_work(checkout, name, setting, value):
    checkout.make_env("--s3")
    checkout.set(**{setting: value})
    with closing(Stack(checkout)) as stack:
        assert stack.start(name).wait(10) == 1
        assert setting in stack.logs()


def test_a_half_finished_job_goes_on_after_a_restore_with_the_same_answers(stack):
    (back_up,), (restore,) = documented("Back up the service"), documented("Restore the service")
    folder = stack.folder / stack.checkout.env()["RECORDINGS"] / "stanton"
    for hour in range(N_FILES):
        scene(folder / f"20190301_{hour:02}0000.wav", 60, ("tonal", hour, 6), seed=hour)

    def answers():
        detections = [each | {"id": None} for each in stack.detections(site="Stanton")]
        return detections, {file: each["classes"] for file, each in stack.recordings(site="Stanton").items()}

    job = stack.post(folder, site="Stanton")
    wait_for(lambda: stack.job(job["id"])["files"]["done"], explain=stack.logs)
    stack.running["worker"].send_signal(signal.SIGSTOP)  # with a file in hand, whose lease the backup then holds
    try:
        assert stack.shell(back_up).returncode == 0
        pending = stack.job(job["id"])["files"]["pending"]
    finally:
        stack.running["worker"].send_signal(signal.SIGCONT)
    assert 0 < pending < N_FILES
    assert stack.finish(job)["files"]["done"] == N_FILES
    undisturbed = answers()
    assert len(undisturbed[0]) >= N_FILES

    dump = (stack.checkout.folder / "seasift.dump").read_bytes()
    (stack.checkout.folder / "cut.dump").write_bytes(dump[: len(dump) // 2])
    assert "pg_restore: error" in stack.shell("deploy/restore.sh cut.dump").stderr
    assert "Stop the API and the workers" in stack.shell("deploy/restore.sh seasift.dump").stderr
    assert answers() == undisturbed

    stack.stop("worker", "api", "postgres")
    assert stack.shell(back_up).returncode != 0
    assert (stack.checkout.folder / "seasift.dump").read_bytes() == dump
    shutil.rmtree(stack.folder / "postgres")
    (stack.folder / "worker.out").unlink()

    result = stack.shell(restore)
    assert result.returncode == 0, result.stderr
    assert stack.finish(job)["files"]["done"] == N_FILES
    assert answers() == undisturbed
    assert (stack.folder / "worker.out").read_text().count('" done ') == pending


def test_another_containers_worker_cannot_answer_the_health_check(stack):
    script = "import socket, check_worker; socket.gethostname = lambda: 'other'; exit(check_worker.find_fault())"
    result = subprocess.run(
        [sys.executable, "-Bc", script], env=stack.env("worker"), cwd=REPO / "deploy", capture_output=True
    )
    assert b"does not answer" in result.stderr


def test_health_checks_fail_when_something_is_wrong(stack):
    stack.running["worker"].send_signal(signal.SIGSTOP)
    try:
        assert "does not answer" in stack.check("worker")
    finally:
        stack.running["worker"].send_signal(signal.SIGCONT)

    stack.stop("redis", "s3")
    assert stack.check("redis") and stack.check("s3")
    assert stack.check("worker").startswith("Redis:")
    stack.stop("postgres")
    assert stack.check("postgres")
    assert "503" in stack.check("api")
    assert stack.check("worker").startswith("Postgres:")

    stack.up()
    assert stack.s3().head_bucket(Bucket="recordings")


def test_the_worker_file_serves_a_job_alone(stack, tmp_path):
    stack.stop("worker")
    stack.checkout.set(SEASIFT_ADDRESS="127.0.0.1", AWS_ENDPOINT_URL="http://127.0.0.1:8333")
    stack.services["other"] = stack.checkout.services(*WORKER_FILE)["worker"]
    try:
        job = post_bucket(stack, "Hyskeir", tmp_path)
        assert "seasift_scans_pending 1.0" in stack.http.get("/metrics").text  # an autoscaler's cue
        stack.up("other")
        assert stack.finish(job)["state"] == "done"
        assert_clicks_found(stack, "Hyskeir")
    finally:
        stack.stop("other")
        del stack.services["other"]
