"""The stated limits, tried on a real server that has only so much memory."""

import resource
import struct
import subprocess
from contextlib import suppress

import httpx2
import numpy as np
import pytest

from seasift.acoustics.models.files import MAX_MODEL_BYTES
from tests.support.audio_files import wav_bytes, write
from tests.support.client import Api
from tests.support.processes import SEASIFT, free_port, seasift, wait_for

pytestmark = [pytest.mark.slow, pytest.mark.timeout(120)]

MEMORY_BYTES = 1500 * 2**20


def sparse(path, head, size_bytes):
    with write(path, head).open("r+b") as file:
        file.truncate(size_bytes)
    return path


def stating(rate_hz=48_000, channels=1):
    head = bytearray(wav_bytes(np.zeros(0), 8000, stated_bytes=0))
    struct.pack_into("<HIIH", head, 22, channels, rate_hz, 2 * channels * rate_hz % 2**32, 2 * channels)
    return bytes(head)


@pytest.fixture(scope="module")
def capped(tmp_path_factory):
    api, port = Api(), free_port()
    api.folder = tmp_path_factory.mktemp("limits")
    options = ["--port", str(port), "--workers", "1", "--root", api.folder, "--workspace", api.folder / "workspace"]

    def is_up():
        with suppress(httpx2.TransportError):
            return api.http.get("/health").is_success

    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))

    with (
        subprocess.Popen([SEASIFT, "serve", *options], preexec_fn=cap) as server,
        httpx2.Client(base_url=f"http://127.0.0.1:{port}", timeout=60) as api.http,
    ):
        try:
            wait_for(is_up)
            yield api
        finally:
            server.terminate()


def test_files_past_the_limits_fail_from_their_headers(capped):
    cases = {
        "576,000": (stating(rate_hz=2_000_000), 2**30),
        "1,024": (stating(channels=5000), 2**30),
        "14 days": (stating(rate_hz=100), 2**31),
        "256 GiB": (stating(rate_hz=576_000, channels=8), 300 * 2**30),
    }
    for minute, case in enumerate(cases.values()):
        sparse(capped.folder / "audio" / f"a_20240101_000{minute}00.wav", *case)
    job = capped.post(capped.folder / "audio")
    wait_for(lambda: capped.job(job["id"])["state"] == "failed")
    for limit, recording in zip(cases, capped.items("/recordings"), strict=True):
        assert limit in recording["problem"]


def test_requests_and_pages_past_the_limits_are_refused(capped):
    for path in ("/jobs", "/deployments/import"):
        with suppress(httpx2.WriteError, httpx2.ReadError):  # it may hang up before the body is all sent
            assert capped.http.post(path, content=(bytes(2**20) for _ in range(100))).status_code == 413
    assert capped.http.get("/frames?limit=1000000000").status_code == 422
    capped.post(capped.folder / "audio")
    centuries = {"start": "1900-01-01T00:00:00Z", "end": "2199-01-01T00:00:00Z"}
    assert capped.get("/presence", bin="minute", limit=10_000, **centuries)["next"] is None
    year = {"start": "2024-01-01T00:00:00Z", "end": "2025-01-01T00:00:00Z"}
    assert len(capped.get("/presence", bin="minute", limit=10_000, **year)["items"]) == 10_000


def test_a_model_past_the_limit_is_not_read(capped):
    huge = sparse(capped.folder / "huge.onnx", b"", 100 * MAX_MODEL_BYTES)
    assert "the limit is" in seasift("models", "add", huge, "--workspace", capped.folder / "workspace", status=1).stderr
