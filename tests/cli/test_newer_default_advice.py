"""What the commands say of a newer default model. They run in this process, where the stand-in is known."""

import csv
import json
import shlex

import pytest
from typer.testing import CliRunner

from seasift.acoustics.models import files
from seasift_cli import newer_default
from seasift_cli.main import app
from tests.support.earlier_default import store, store_earlier_default
from tests.support.scenes import scene

SITE = "Tolsta's head"


def seasift(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result


def advised(result):
    return [shlex.split(line)[1:] for line in result.stderr.splitlines() if line.startswith("  seasift ")]


@pytest.fixture
def earlier(bench, monkeypatch, postgres_url):
    monkeypatch.setenv("SEASIFT_DATABASE_URL", postgres_url)
    monkeypatch.setattr("seasift_cli.follow.start_logging", lambda *_: None)  # it would outlast the captured stream
    monkeypatch.setattr("seasift_cli.follow.usable_cores", lambda: 1)
    model = store_earlier_default(bench.database, monkeypatch)
    scene(bench.folder / "a_20240101_100000.wav", 3)
    bench.run(site=SITE, model=model)
    return model


@pytest.mark.slow
def test_the_commands_that_are_advised_run_the_newer_model_and_switch(bench, earlier):
    where = ["--workspace", "my work"]
    run, switch = advised(seasift("run", bench.folder, "--site", SITE, *where))
    assert run[-2:] == switch[-2:] == where
    assert advised(seasift(*run)) == advised(seasift("deployments", *where)) == [switch]
    assert bench.get("/deployments/1")["model"] == earlier
    assert "default model" not in seasift(*switch).output
    assert files.default_sha256().startswith(bench.get("/deployments/1")["model"])


def test_lists_say_it_on_standard_error_alone(bench, earlier):
    commands = [
        ["run", str(bench.folder), "--site", SITE, "--model", "default"],
        ["deployments", "change", "1", "--model", "default"],
    ]
    shown, listed, table = (
        seasift("deployments", *words) for words in (["show", 1], ["--format", "json"], ["--format", "csv"])
    )
    assert advised(shown) == advised(listed) == advised(table) == commands
    offer = json.loads(shown.stdout)["newer_default"]
    assert json.loads(listed.stdout)[0]["newer_default"] == offer
    assert [row["newer_default_model"] for row in csv.DictReader(table.stdout.splitlines())] == [offer["model"]]
    bench.post(site=SITE, model="default")
    assert "finish job 2" in (unfinished := seasift("deployments")).stderr and advised(unfinished) == commands


def test_an_adapted_model_has_a_third_command_and_a_long_list_is_cut(bench, earlier, monkeypatch):
    store(bench.database, name="taught", parent=files.EARLIER_DEFAULTS[0])
    bench.post(scene(bench.root / "next" / "a_20240201_100000.wav", 3, seed=1).parent, model="taught")
    assert advised(seasift("deployments", "--site", "Tolsta"))[2:] == [["adapt", "--site", "Tolsta"]]
    monkeypatch.setattr(newer_default, "_MAX_NAMED", 1)
    assert "And 1 more" in (cut := seasift("deployments")).stderr and len(advised(cut)) == 2


@pytest.mark.slow
def test_a_second_deployment_says_that_its_site_is_now_mixed_and_how_to_mend_that(bench, earlier):
    folder = scene(bench.root / "next" / "a_20240201_100000.wav", 3, seed=1).parent
    for options in (["--preview"], []):
        result = seasift("run", folder, "--site", SITE, "--timezone", "UTC", *options)
        assert f"others at {SITE} use earlier ({earlier})" in result.output
        assert advised(result)[1] == ["deployments", "change", "1", "--model", "default"]


@pytest.mark.slow
def test_a_run_that_names_default_leaves_no_new_file_undone_for_the_model_in_use(bench, earlier):
    for day in range(10, 20):
        scene(bench.folder / f"a_202401{day}_100000.wav", 30, seed=day)
    bench.post(site=SITE, model="default")
    bench.steer("pause", 1)  # so that the newer model gets far ahead
    bench.work()
    bench.steer("resume", 1)
    seasift("run", bench.folder, "--site", SITE, "--model", "default")
    assert bench.job(1)["state"] == "done"
