"""The embedded Postgres comes back after `kill -9`, at the address that its users know."""

import shutil
import subprocess
from contextlib import suppress
from pathlib import Path

import httpx2
import psutil
import psycopg
import pytest

from seasift.core.errors import UnavailableError
from seasift.store.embedded.server import Server
from seasift.store.embedded.workspace import _exclusive_lock, embedded_postgres
from tests.support.client import Api
from tests.support.processes import SEASIFT, free_port, is_alive, seasift, wait_for
from tests.support.scenes import scene

pytestmark = pytest.mark.slow


def pid_file(workspace):
    return (workspace / "postgres" / "postmaster.pid").read_text().splitlines()


def kill_postgres(workspace):
    postmaster = psutil.Process(int(pid_file(workspace)[0]))
    family = [postmaster, *postmaster.children()]
    postmaster.kill()
    wait_for(lambda: not any(map(is_alive, family)))


@pytest.mark.parametrize("restarted_by", ["serve", "another command"])
def test_serve_recovers(tmp_path, restarted_by):
    workspace, port, api = tmp_path / "workspace", free_port(), Api()
    audio = scene(tmp_path / "audio" / "a_20240101_000000.wav", 9, ("tonal", 3, 3)).parent
    command = [SEASIFT, "serve", "--port", str(port), "--root", audio, "--workers", "1", "--workspace", workspace]

    def is_healthy():
        with suppress(httpx2.TransportError):
            return api.http.get("/health").is_success

    with subprocess.Popen(command) as serve, httpx2.Client(base_url=f"http://127.0.0.1:{port}", timeout=60) as api.http:
        try:
            wait_for(is_healthy)
            api.post(audio)
            wait_for(api.detections)
            if restarted_by == "serve":
                kill_postgres(workspace)
            else:
                with _exclusive_lock(workspace):  # or it might be frozen with that lock in hand
                    psutil.Process(serve.pid).suspend()
                    wait_for(lambda: psutil.Process(serve.pid).status() == psutil.STATUS_STOPPED)
                kill_postgres(workspace)
                try:
                    assert "Tolsta" in seasift("jobs", "--workspace", workspace).stdout
                finally:
                    psutil.Process(serve.pid).resume()
            wait_for(is_healthy, 30)
            api.post(audio, site="Stanton")
            wait_for(lambda: len(api.detections()) == 2)
        finally:
            serve.terminate()
    assert serve.returncode == 0
    assert not (workspace / "postgres" / "postmaster.pid").exists()


def test_it_comes_back_although_its_socket_folder_was_swept_away(tmp_path):
    def answers():
        with suppress(psycopg.OperationalError), psycopg.connect(url):
            return True

    with embedded_postgres(tmp_path) as url:
        shutil.rmtree(sockets := Path(pid_file(tmp_path)[4]))
        kill_postgres(tmp_path)
        wait_for(answers, 30)
        assert sockets.stat().st_mode & 0o777 == 0o700


def test_it_does_not_listen_in_a_folder_that_others_can_enter(tmp_path):
    (sockets := tmp_path / "open").mkdir()
    sockets.chmod(0o755)
    with pytest.raises(UnavailableError, match="no longer private"):
        Server(tmp_path, str(sockets)).ensure_running()
