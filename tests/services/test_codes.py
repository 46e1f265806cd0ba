"""Files that were analysed without codes get them when a user asks, and not before."""

import pytest
from typer.testing import CliRunner

from seasift.acoustics.masking import prober
from seasift.acoustics.scoring import ModelScorer
from seasift.services.jobs.kinds import claim_next
from seasift_cli.main import app
from tests.support.coded import codes_by_file, forget_codes, sql
from tests.support.in_process import InProcess, work
from tests.support.scenes import scene

NAMES = [f"a_20240101_{hour}0000.wav" for hour in (10, 11, 12)]
CODES = "SELECT recording_id, n_samples, codes, probes, true_rate_hz FROM frame_codes ORDER BY 1"


@pytest.fixture
def old(bench, monkeypatch):
    """Three files with no codes. `codes` has the rows that they had."""
    for seed, name in enumerate(NAMES):
        scene(bench.folder / name, 6, ("tonal", 3, 3), seed=seed)
    with monkeypatch.context() as patch:
        patch.setattr(prober, "FRAMES_PER_PROBE", 1)  # an earlier version chose other probes
        work(bench, bench.post())
    bench.codes = sql(bench, CODES)
    forget_codes(bench)
    return bench


def ask(bench):
    response = bench.http.post("/deployments/1/codes")
    assert response.status_code == 202, response.text
    return response.json()


def coverage(bench, *names):
    (found,) = bench.items("/codes", site="Tolsta")
    return [found[name] for name in names]


def findings(bench):
    """`xmin` changes whenever a row is written."""
    tables = ("frame_scores", "sound_levels", "detections", "summaries")
    rows = [sql(bench, f"SELECT xmin::text FROM {table} ORDER BY 1") for table in tables]
    return rows, bench.get("/detections"), bench.recordings()


def fetch_one(bench):
    with bench.database.begin() as session:
        claim = claim_next(session, 45)
    InProcess().analyse(bench, claim)


def test_a_fetch_shows_its_cost_and_progress_and_stores_what_the_first_pass_would_have(old):
    before = findings(old)
    n_with, n_without, to_read, to_store, time = coverage(
        old, "files_with_codes", "files_without_codes", "bytes_to_read", "bytes_to_store", "time"
    )
    assert (n_with, n_without, to_read) == (0, 3, sum(path.stat().st_size for path in old.folder.iterdir()))
    assert to_store > 6 * 32 and time["expected_s"] > 0
    assert ask(old)["state"] == "scanning"
    old.work(1)
    fetch_one(old)
    job = old.job()
    assert (job["state"], job["files"]["done"], job["files"]["pending"]) == ("running", 1, 2)
    assert job["speed"] > 0 and job["time_left_s"] is not None and coverage(old, "fetching") == [True]
    assert old.steer("pause")["state"] == "paused" and old.work() == 0
    assert findings(old) == before
    assert old.http.post("/deployments/1/codes").status_code == 409
    old.steer("resume")
    assert (old.work(), old.job()["state"]) == (2, "done")
    assert sql(old, CODES) == old.codes and all(row.probes for row in old.codes)
    assert findings(old) == before
    assert coverage(old, "files_with_codes", "files_to_fetch", "fetching", "time") == [3, 0, False, None]
    assert (ask(old)["state"], old.work()) == ("done", 0)


def test_until_then_only_new_files_get_codes(old, monkeypatch):
    old.post()
    assert (old.work(), sql(old, "SELECT id FROM projections")) == (1, [])
    scene(old.folder / "a_20240101_130000.wav", 3, seed=9)
    work(old, old.post())
    assert list(codes_by_file(old)) == ["a_20240101_130000.wav"]

    sql(old, "DELETE FROM sound_levels RETURNING segment")
    monkeypatch.setattr(ModelScorer, "feed", None)
    work(old, old.post())
    assert (len(sql(old, "SELECT segment FROM sound_levels")), len(codes_by_file(old))) == (4, 1)


@pytest.mark.parametrize("n_fetched", [0, 1])
def test_a_cancelled_fetch_leaves_the_job_done_and_is_not_taken_up_by_the_next_run(old, n_fetched):
    before = findings(old)
    ask(old)
    if n_fetched:
        old.work(1)
        fetch_one(old)
    old.steer("cancel")
    assert work(old, {"id": 1})["state"] == "done" and findings(old) == before
    work(old, old.post())
    assert coverage(old, "files_with_codes", "fetching") == [n_fetched, False]


def test_files_that_cannot_be_read_are_reported_keep_their_findings_and_are_tried_again(old):
    (old.folder / NAMES[0]).unlink()
    work(old, old.post())
    sql(old, "UPDATE frame_scores SET n_samples = n_samples + 1 WHERE analysis_id = 2 RETURNING segment")
    before = findings(old)
    assert work(old, ask(old))["state"] == "done" and findings(old) == before
    *counts, (unreadable,) = coverage(old, "files_with_codes", "files_without_codes", "files_to_fetch", "unreadable")
    assert (counts, unreadable["file"]) == ([1, 2, 1], NAMES[1]) and "length that was scored" in unreadable["problem"]
    sql(old, "UPDATE frame_scores SET n_samples = n_samples - 1 WHERE analysis_id = 2 RETURNING segment")
    work(old, ask(old))
    assert coverage(old, "files_with_codes", "files_unreadable") == [2, 0]


def test_a_source_outside_the_roots_is_not_read(old):
    old.serve(roots=[str(old.root / "elsewhere")])
    assert (old.http.post("/deployments/1/codes").status_code, old.work()) == (403, 0)


@pytest.mark.slow
def test_the_command_shows_the_cost_and_fetches_only_when_told(old, monkeypatch, postgres_url):
    monkeypatch.setenv("SEASIFT_DATABASE_URL", postgres_url)
    monkeypatch.setattr("seasift_cli.follow.start_logging", lambda *_: None)  # it would outlast the captured stream
    command = ["codes", "--site", "Tolsta", "--workers", "1"]
    shown = CliRunner().invoke(app, command, catch_exceptions=False)
    assert "Fetching reads" in shown.output and "add --yes" in shown.output and old.work() == 0
    fetched = CliRunner().invoke(app, [*command, "--yes"], catch_exceptions=False)
    assert (fetched.exit_code, sql(old, CODES)) == (0, old.codes) and "3 have codes, and 0 do not" in fetched.output
