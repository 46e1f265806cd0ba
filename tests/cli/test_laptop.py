"""The embedded Postgres and the local workers: interrupted, shared, and never left behind."""

import json
import os
import re
import shutil
import signal
import subprocess
from contextlib import suppress
from datetime import datetime, timedelta

import httpx2
import psutil
import pytest

from seasift.lab.simulate import demo
from seasift.store.embedded.workspace import embedded_postgres
from tests.exports.report.test_report import words
from tests.support.processes import SEASIFT, free_port, is_alive, seasift, wait_for
from tests.support.scenes import scene

pytestmark = pytest.mark.slow

N_FILES = 24


@pytest.fixture(scope="module")
def audio(tmp_path_factory):
    folder = tmp_path_factory.mktemp("long audio")
    first = scene(folder / "a_20240101_000000.wav", 120, ("tonal", 30, 6))
    for hour in range(1, N_FILES):
        os.link(first, folder / f"a_20240101_{hour:02}0000.wav")
    return folder


@pytest.fixture
def workspace(tmp_path):
    return tmp_path / ("a workspace with spaces and a path too long for a socket " * 2).strip()


@pytest.fixture
def start(workspace):
    started = []

    def start(*arguments):
        command = [SEASIFT, *map(str, arguments), "--workspace", str(workspace)]
        env = os.environ | {"SEASIFT_LEASE_S": "8"}  # with less, a busy machine may not import onnx in time
        started.append(
            subprocess.Popen(command, env=env, stderr=subprocess.PIPE, text=True, preexec_fn=as_in_a_terminal)
        )
        return started[-1]

    yield start
    for process in started:
        with process:
            process.terminate()


def as_in_a_terminal():
    os.setsid()
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # a test run started in the background hands it down ignored


def run_arguments(audio):
    return ["run", audio, "--site", "Tolsta", "--timezone", "UTC"]


def family_at_work(run):
    """Its processes, once a scoring process has been through several files."""

    def busy():
        family = psutil.Process(run.pid).children(recursive=True)
        with suppress(psutil.NoSuchProcess):
            scorers = [each for each in family if "seasift.services.jobs.scoring_process" in each.cmdline()]
            return any(each.io_counters().read_chars > 60e6 for each in scorers) and family

    return wait_for(busy)


def postgres_is_running(workspace):
    return (workspace / "postgres" / "postmaster.pid").exists()


def detections(workspace):
    return json.loads(seasift("detections", "--format", "json", "--workspace", workspace).stdout)


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_an_interrupted_run_resumes_and_leaves_no_process(audio, workspace, start, how):
    run = start(*run_arguments(audio))
    family = family_at_work(run)
    os.killpg(run.pid, how)
    message = run.communicate()[1]
    if how != signal.SIGKILL:
        assert (run.returncode, "Traceback" in message, "run this again" in message) == (130, False, True)
        assert not any(map(is_alive, family))

    summary = seasift(*run_arguments(audio), "--workspace", workspace).stdout
    assert f"{N_FILES} are done" in summary and f"({N_FILES} just now)" not in summary
    assert not any(map(is_alive, family))
    assert len(detections(workspace)) == N_FILES
    assert not postgres_is_running(workspace)


def test_run_and_serve_share_a_workspace_and_the_last_one_out_stops_postgres(audio, workspace, start):
    port = free_port()
    serve = start("serve", "--port", port, "--root", audio, "--workers", 1)
    run = start(*run_arguments(audio))
    assert run.wait(120) == 0
    with httpx2.Client(base_url=f"http://127.0.0.1:{port}", timeout=60) as http:
        assert len(http.get("/detections?site=Tolsta&class=tonal").json()["items"]) == N_FILES
        job = http.post("/jobs", json={"site": "Stanton", "source": str(audio), "timezone": "UTC"}).json()
        wait_for(lambda: http.get(f"/jobs/{job['id']}").json()["files"]["done"])
    assert "Choose another --port" in seasift("serve", "--port", port, "--workspace", workspace, status=1).stderr
    family = psutil.Process(serve.pid).children(recursive=True)
    assert family, "it has scored a file, so it has a scoring process"
    serve.send_signal(signal.SIGINT)
    assert serve.wait(30) == 0
    assert not any(map(is_alive, family))
    assert not postgres_is_running(workspace)


def test_a_copy_of_a_workspace_in_use_gets_a_server_of_its_own(tmp_path):
    with embedded_postgres(tmp_path / "original") as original:
        shutil.copytree(tmp_path / "original", tmp_path / "copy")
        with embedded_postgres(tmp_path / "copy") as copy:
            assert copy != original
        assert postgres_is_running(tmp_path / "original")


def test_offline_the_first_run_names_the_way_out(tmp_path):
    nowhere = f"http://127.0.0.1:{free_port()}"
    env = {"XDG_DATA_HOME": str(tmp_path), "RATTLER_CACHE_DIR": str(tmp_path), "HTTPS_PROXY": nowhere, "NO_PROXY": ""}
    assert "SEASIFT_DATABASE_URL" in seasift("migrate", env=env, status=1).stderr


def test_the_demo_says_that_it_is_simulated_and_finds_what_was_planted(tmp_path):
    shown = seasift(
        "demo", "--workspace", tmp_path, env={"SEASIFT_DATABASE_URL": "postgresql://127.0.0.1:1/real"}
    ).stdout
    assert "simulated" in shown and f"seasift serve --workspace {tmp_path}" in shown
    assert shown.split()[-1] == str(tmp_path / "report.html")
    text = words((tmp_path / "report.html").read_text())
    assert "Long-term spectrogram" in text
    assert re.search(r"Vessels 69 min \S+ \d+ of 230 none not assessed 90.0% 9 of 10", text), "no ferry in the storm"
    hours = json.loads(seasift("presence", "--format", "json", "--workspace", tmp_path).stdout)
    for name in ("tonal", "clicks", "vessel"):
        clear = [each for each in hours if each["class"] == name and each["effort_s"] and not each["masked"]]
        planted, found = set(), {each["start"] for each in clear if each["status"] == "detected"}
        for each in clear:
            events = demo.events_in((datetime.fromisoformat(each["start"]) - demo.START) // timedelta(hours=1))
            planted |= {each["start"] for event in events if event.kind == name}
        assert len(planted ^ found) <= len(planted) / 10 and len(planted) > 10, name
