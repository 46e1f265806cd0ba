"""The documented backup and restore of a laptop's workspace."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from seasift.store.embedded.workspace import embedded_postgres
from tests.deploy.compose import documented
from tests.support.processes import SEASIFT, seasift
from tests.support.scenes import scene


@pytest.mark.slow
def test_an_archived_workspace_answers_and_works_at_another_path(tmp_path):
    workspace, restored, card = tmp_path / "my workspace", tmp_path / "somewhere else", tmp_path / "card"

    def follow(heading):
        (script,) = documented(heading, "usage.md")
        env = {"WORKSPACE": str(workspace), "RESTORED": str(restored), "PATH": f"{Path(SEASIFT).parent}:{os.defpath}"}
        return subprocess.run(["sh", "-ec", script], env=os.environ | env, cwd=tmp_path, capture_output=True, text=True)

    def run(place):
        seasift("run", card, "--site", "Tolsta", "--timezone", "UTC", "--workers", 1, "--workspace", place)

    def detections(place):
        return seasift("detections", "--format", "csv", "--workspace", place).stdout

    scene(card / "20190301_120000.wav", 15, ("tonal", 3, 6))
    run(workspace)
    before = detections(workspace)
    assert "20190301_120000.wav" in before

    with embedded_postgres(workspace):
        assert follow("Back up a workspace").returncode != 0
    assert not (tmp_path / "workspace.tar.gz").exists()
    assert follow("Back up a workspace").returncode == 0
    shutil.rmtree(workspace)

    result = follow("Restore a workspace")
    assert result.returncode == 0, result.stderr
    assert detections(restored) == before

    scene(card / "20190301_130000.wav", 15, ("tonal", 3, 6), seed=1)
    run(restored)
    after = detections(restored)
    assert after.startswith(before) and "20190301_130000.wav" in after
