"""The examples in docs/python.md, run as they are written."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from seasift.core.settings import Settings
from seasift.services.jobs.local_pool import local_pool
from seasift.store.embedded.server import Server
from tests.support.scenes import scene
from tests.support.served import served

pytestmark = pytest.mark.slow

PAGE = (Path(__file__).parents[2] / "docs" / "python.md").read_text()


def examples(language):
    return "\n".join(re.findall(rf"```{language}\n(.*?)```", PAGE, re.DOTALL))


@pytest.fixture
def folder(tmp_path):
    scene(tmp_path / "recordings" / "a_20190301_020000.wav", 60, ("tonal", 3, 30))
    scene(tmp_path / "recordings" / "a_20190301_140000.wav", 60, seed=1)
    return tmp_path


def test_python_from_a_script_with_no_main_guard_that_never_closes(folder):
    check = 'print({row["group"]: row["rate"] for row in diel.to_pylist() if row["rate"] is not None}, len(again) > 0)'
    (folder / "diel.py").write_text(f"{examples('python')}\n{check}")
    env = os.environ | {"SEASIFT_WORKSPACE": str(folder / "workspace")}
    ran = subprocess.run([sys.executable, "diel.py"], cwd=folder, env=env, capture_output=True, text=True)
    assert (ran.returncode, ran.stdout) == (0, "done 2 0\n{'2': 1.0, '14': 0.0} True\n"), ran.stderr
    assert "2/2 files" in ran.stderr and "Note: " in ran.stderr and "Traceback" not in ran.stderr
    assert "Share of minutes with whistles" in (folder / "diel.html").read_text()
    assert not Server(folder / "workspace").is_alive()


def test_r(folder, bench):
    if not shutil.which("Rscript") or subprocess.run(["Rscript", "-e", "library(httr)"]).returncode:
        pytest.skip("R with httr is not installed")
    with served(bench) as http, local_pool(bench.database, Settings(), 1):
        script = examples("r").replace("http://localhost:8000", str(http.base_url))
        (folder / "diel.R").write_text(f'{script}\ncat("Rates:", na.omit(diel$items$rate))')
        ran = subprocess.run(["Rscript", "diel.R"], cwd=folder, capture_output=True, text=True)
    assert ran.returncode == 0 and ran.stdout.endswith("Rates: 1 0"), ran.stdout + ran.stderr
    assert (folder / "Rplots.pdf").exists()
