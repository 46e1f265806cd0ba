"""The commands, as processes, on one workspace."""

import csv
import json

import pytest

from seasift.store.embedded.workspace import embedded_postgres
from tests.support.audio_files import write
from tests.support.processes import seasift
from tests.support.scenes import other_model, scene

pytestmark = pytest.mark.slow

FORMULA = "=1+1 [red]_20240101_000000.wav"


def table(text):
    return list(csv.DictReader(text.splitlines()))


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    home = tmp_path_factory.mktemp("cli") / "São João's $HOME"
    scene(home / "my audio" / FORMULA, 12, ("tonal", 3, 3), ("clicks", 6, 3))
    write(home / "my audio" / "broken_20240101_000100.wav", b"not audio")
    with embedded_postgres(home / "my workspace"):  # held open, to spare each command a start
        yield home


@pytest.fixture(scope="module")
def cli(home):
    return lambda *arguments, **options: seasift(
        *arguments, env={"SEASIFT_WORKSPACE": str(home / "my workspace")}, cwd=home, **options
    )


@pytest.fixture(scope="module")
def first_run(cli):
    return cli("run", "my audio", "--site", "Tolsta", "--timezone", "UTC")


def test_run_sums_up_each_class_and_names_the_bad_file(first_run):
    lines = [line.split() for line in first_run.stdout.splitlines()]
    assert ["tonal", "12", "s", "3", "s", "25.0%", "1"] in lines
    assert ["vessel", "12", "s", "0", "s", "0.0%", "0"] in lines
    assert "failed: broken_20240101_000100.wav" in first_run.stdout


def test_names_stay_text_in_every_format(cli, first_run):
    ask = ["detections", "--site", "tolsta", "--class", "clicks", "--format"]
    (row,) = table(cli(*ask, "csv").stdout)
    assert (row["start"], row["offset_s"], row["file"]) == ("2024-01-01T00:00:06.000000Z", "6.0", f"'{FORMULA}")
    assert [each["file"] for each in json.loads(cli(*ask, "json").stdout)] == [FORMULA]
    assert FORMULA in cli(*ask, "table").stdout
    done, failed = table(cli("recordings", "--format", "csv").stdout)
    assert (done["tonal_effort_s"], failed["tonal_effort_s"], failed["state"]) == ("12.0", "", "failed")


def test_presence_states_its_rule_and_an_export_is_a_file(cli, home, first_run):
    result = cli("presence", "--site", "Tolsta", "--class", "tonal", "--class", "clicks", "--min-detected-s", 0)
    assert result.stdout.splitlines()[2].split()[:6] == [
        "Tolsta",
        "tonal,clicks",
        "2024-01-01T00:00:00",
        "detected",
        "12",
        "6",
    ]
    assert "at least 0 s" in result.stderr and "unvalidated" in result.stderr
    cli("export", "levels", "--bin", "minute", "-o", "levels.CSV")
    assert [row["unit"] for row in table((home / "levels.CSV").read_text())] == ["dBFS"]


def test_score_agrees_with_run_and_goes_on_past_a_bad_file(cli, first_run):
    result = cli("score", "my audio/broken_20240101_000100.wav", "nowhere.wav", f"my audio/{FORMULA}", status=1)
    assert result.stdout.splitlines()[0] == "file,start_s,end_s,tonal,clicks,vessel,detected"
    frames = table(result.stdout)
    assert [(row["start_s"], row["detected"]) for row in frames] == [
        ("0.0", ""),
        ("3.0", "tonal"),
        ("6.0", "clicks"),
        ("9.0", ""),
    ]
    stored = json.loads(cli("detections", "--format", "json").stdout)[0]
    assert float(frames[1]["tonal"]) == pytest.approx(stored["score"], abs=1e-6)
    assert "broken_" in result.stderr and "nowhere.wav" in result.stderr


def test_preview_then_a_second_site_changed_and_deleted(cli, home, first_run):
    write(home / "second.onnx", other_model())
    run = ["run", "my audio", "--site", "Stanton", "--timezone", "UTC", "--model", "second.onnx"]
    preview = cli(*run, "--preview", "--workers", 1).stdout
    assert "2024-01-01 00:00:00 UTC, from the name of" in preview
    assert "on 1 core" in preview and "1 cores" not in preview
    assert "second" not in cli("models").stdout
    cli(*run)
    cli("deployments", "change", 2, "--timezone", "-03:00", "--threshold", "clicks=1", "--full-scale-db", 176)
    shown = json.loads(cli("deployments", "show", 2).stdout)
    assert (shown["timezone"], shown["thresholds"]["clicks"], shown["full_scale_db"]) == ("UTC-03:00", 1, 176)
    assert "2024-01-01T03:00:03Z" in cli("detections", "--site", "Stanton").stdout
    cli("deployments", "delete", 2, "--yes")
    assert [(job["site"], job["state"]) for job in table(cli("jobs", "--format", "csv").stdout)] == [("Tolsta", "done")]


@pytest.mark.parametrize(
    ("arguments", "hint"),
    [
        (["run", "nowhere", "--site", "A"], "nowhere"),
        (["run", "my audio", "--site", "A", "--timezone", "CET"], "Europe/Lisbon"),
        (["detections", "--site", "Tolst"], "Known sites: Tolsta"),
        (["detections", "--workspace", "typo"], "no workspace"),
        (["jobs", "pause", "99"], "no job 99"),
        (["serve", "--host", "0.0.0.0"], "SEASIFT_TOKEN"),
        (["export", "presence", "-o", "presence.xlsx"], "presence.csv or presence.parquet"),
        (["worker"], "SEASIFT_BROKER_URL"),
    ],
)
def test_mistakes_get_a_message_that_says_what_to_do(cli, first_run, arguments, hint):
    assert hint in cli(*arguments, status=1).stderr
