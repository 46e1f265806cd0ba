"""What the released commit stored, in a workspace or a service's database, opens whole and goes on working."""

import hashlib
import io
import json
import os
import shlex
import shutil
import subprocess
import sys
import tarfile
from contextlib import ExitStack, contextmanager

import httpx2
import psycopg
import pytest

from seasift.acoustics.models.files import EARLIER_DEFAULTS, default_sha256
from seasift.store.embedded.workspace import embedded_postgres
from tests.support.client import Api
from tests.support.housekeeping import compress, findings, review_each, reviews
from tests.support.in_process import small_model
from tests.support.processes import free_port, is_listening, wait_for
from tests.support.reference import REPOSITORY
from tests.support.scenes import scene

pytestmark = pytest.mark.slow

RELEASED = "2c07b6c"  # schema 0005
PACKAGES = ("shared", "api", "worker", "cli", "migrations")
NAMES = [f"a_20240101_{hour:02}0000.wav" for hour in range(5)]


class Release:
    def __init__(self, checkout, env):
        self.env = os.environ | env | {"PYTHONPATH": os.pathsep.join(str(checkout / each) for each in PACKAGES)}

    def command(self, *arguments):
        return [sys.executable, "-P", "-m", "seasift_cli", *map(str, arguments)]

    def __call__(self, *arguments, status=0):
        result = subprocess.run(self.command(*arguments), env=self.env, capture_output=True, text=True)
        assert result.returncode == status, result.stdout + result.stderr
        return result.stdout + result.stderr

    @contextmanager
    def served(self, folder):
        port, api = free_port(), Api()
        server = subprocess.Popen(self.command("serve", "--port", port, "--root", folder), env=self.env)
        try:
            wait_for(lambda: is_listening(port))
            with httpx2.Client(base_url=f"http://127.0.0.1:{port}", timeout=60) as api.http:
                yield api
        finally:
            server.terminate()
            server.wait()


@pytest.fixture(scope="module")
def released_code(tmp_path_factory):
    packed = subprocess.run(["git", "archive", RELEASED, *PACKAGES], cwd=REPOSITORY, capture_output=True)
    if packed.returncode:
        pytest.skip(f"this copy of the source lacks the history of commit {RELEASED}")
    folder = tmp_path_factory.mktemp("released")
    with tarfile.open(fileobj=io.BytesIO(packed.stdout)) as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)
        archive.extractall(folder)
    return folder


def stored(api):
    added = {"peak_db", "clipped_share", "broadband_s", "omitted_bands"}  # since the release
    levels = [{name: row[name] for name in row if name not in added} for row in api.items("/levels", site="Tolsta")]
    return [findings(api), api.get("/reviews"), levels, api.items("/models")]


@pytest.mark.parametrize("kind", ["workspace", "service"])
def test_released_data_opens_whole_and_its_recordings_gain_identities(released_code, tmp_path, kind):
    folder, env = tmp_path / "audio", {"SEASIFT_WORKSPACE": str(tmp_path / "workspace")}
    files = [scene(folder / name, 9, ("tonal", 3, 3), seed=seed) for seed, name in enumerate(NAMES)]
    run = ("run", folder, "--site", "Tolsta", "--timezone", "UTC", "--workers", 1)
    with ExitStack() as stack:
        if kind == "service":
            env["SEASIFT_DATABASE_URL"] = stack.enter_context(embedded_postgres(tmp_path / "server"))
        old, new = Release(released_code, env), Release(REPOSITORY, env)
        if kind == "service":
            old("migrate")
        old(*run)
        with old.served(folder) as api:
            review_each(api)
            # Two things that the release could not follow: its FLAC is skipped, and its review is left out.
            compress(files[0])
            files[0].unlink()
            overwritten = files[1].read_bytes()
            scene(files[1], 9, seed=11)
            old(*run)
            before = stored(api)
            assert sorted(reviews(api)) == [NAMES[0], *NAMES[2:]]

        if kind == "service":
            assert "seasift migrate" in new("detections", status=1)
            new("migrate")
        with new.served(folder) as api:
            assert stored(api) == before
            files[2].rename(folder / "a_20240101_090000.wav")
            os.utime(files[3], (1, 1))
            assert "5 are done (0 just now)" in new(*run)
            compress(files[4]).rename(folder / "a_20240101_100000.flac")
            files[4].unlink()
            files[1].write_bytes(overwritten)
            assert "5 are done (1 just now)" in new(*run)
            names = ["a_20240101_000000.flac", NAMES[1], "a_20240101_090000.wav", NAMES[3], "a_20240101_100000.flac"]
            assert reviews(api) == dict(zip(names, NAMES, strict=True))
            assert [start[11:13] for _, start, _ in api.spans(class_="tonal")] == ["00", "01", "03", "09", "10"]


def test_two_released_jobs_come_to_share_their_levels_and_are_derived_again_without_audio(released_code, tmp_path):
    folder, workspace = tmp_path / "audio", tmp_path / "workspace"
    old, new = (Release(code, {"SEASIFT_WORKSPACE": str(workspace)}) for code in (released_code, REPOSITORY))
    scene(folder / NAMES[0], 9, ("tonal", 3, 3))
    (tmp_path / "second.onnx").write_bytes(second := small_model())
    run = ("run", folder, "--site", "Tolsta", "--timezone", "UTC", "--workers", 1)

    def levels(release):
        choices = ((), ("--model", hashlib.sha256(second).hexdigest()[:12]))
        commands = (release.command("levels", "--format", "json", *each) for each in choices)
        answers = (subprocess.run(each, env=release.env, capture_output=True, check=True).stdout for each in commands)
        return [[(row["measured_s"], row["bands"]) for row in json.loads(each)] for each in answers]

    with embedded_postgres(workspace) as url, psycopg.connect(url, autocommit=True) as connection:
        old(*run)
        old(*run, "--model", tmp_path / "second.onnx")
        before = levels(old)
        assert before[0] and connection.execute("SELECT count(*) FROM sound_levels").fetchone() == (2,)
        connection.execute("UPDATE summaries SET soundings = ''")
        shutil.rmtree(folder)

        assert levels(new) == before
        assert connection.execute("SELECT count(*) FROM sound_levels").fetchone() == (1,)
        assert "`seasift deployments change 1`" in " ".join(new("presence").split())
        new("deployments", "change", 1, "--workers", 1)
        assert "earlier Seasift" not in " ".join(new("presence").split())
        assert connection.execute("SELECT count(*) FROM summaries WHERE soundings <> ''").fetchone() == (2,)


def test_a_released_workspace_keeps_its_model_and_is_told_of_a_newer_default(released_code, tmp_path):
    released = hashlib.sha256((released_code / "shared/seasift/models/default.onnx").read_bytes()).hexdigest()
    assert released in EARLIER_DEFAULTS
    is_newer, folder, workspace = released != default_sha256(), tmp_path / "audio", tmp_path / "workspace"
    old, new = Release(released_code, {}), Release(REPOSITORY, {})
    run = ("run", folder, "--site", "Tolsta", "--timezone", "UTC", "--workers", 1, "--workspace", workspace)

    def detections(release, *options):
        command = release.command("detections", "--format", "json", "--workspace", workspace, *options)
        return json.loads(subprocess.run(command, env=release.env, capture_output=True, check=True).stdout)

    with embedded_postgres(workspace):  # held open, to spare each command a start
        scene(folder / NAMES[0], 9, ("tonal", 3, 3))
        old(*run)
        before = detections(old)
        scene(folder / NAMES[1], 9, ("tonal", 3, 3), seed=1)
        said = new(*run)
        assert "2 are done (1 just now)" in said
        after = detections(new, "--model", "default")
        assert after[: len(before)] == before
        assert {(each["file"], each["model"]) for each in after} == {(name, released[:12]) for name in NAMES[:2]}
        commands = [shlex.split(line)[1:] for line in said.splitlines() if line.startswith("  seasift ")]
        assert len(commands) == 2 * is_newer
        for command in commands:
            new(*command, "--workers", 1)
        assert {each["model"] for each in detections(new)} == {default_sha256()[:12]}
