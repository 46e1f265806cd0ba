"""Steering jobs, and posting them again."""

from contextlib import contextmanager
from unittest.mock import Mock

import pytest
from sqlalchemy import text

from seasift.acoustics.models.checking import check_model
from seasift.inputs.archive.folder import FolderSource
from seasift.inputs.archive.sources import OutOfReachError
from seasift.store.catalogue import add_model
from tests.support.audio_files import write
from tests.support.processes import wait_for
from tests.support.scenes import other_model, scene


def fill(folder, count):
    return [scene(folder / f"a_20240101_00{minute:02}00.wav", 3, seed=minute) for minute in range(count)]


@contextmanager
def out_of_reach(file):
    """By a loop of links, since permissions do not stop root. The file's version stays as it is."""
    aside = file.rename(file.with_suffix(".aside"))
    file.symlink_to(file)
    yield
    aside.replace(file)


def test_a_job_shows_its_counts_speed_and_time_left(bench):
    fill(bench.folder, 4)
    assert bench.post()["state"] == "scanning"
    bench.work(2)
    job = bench.job()
    assert job["state"] == "running"
    assert job["files"] == {"total": 4, "done": 1, "failed": 0, "skipped": 0, "pending": 3}
    assert job["time_left_s"] == pytest.approx(9 / job["speed"], rel=0.1, abs=0.1)
    assert "seasift_files_pending 3.0" in bench.http.get("/metrics").text
    bench.work()
    assert (bench.job()["state"], bench.job()["time_left_s"]) == ("done", 0)


def test_pause_and_resume(bench):
    fill(bench.folder, 3)
    bench.post()
    bench.work(2)
    assert bench.steer("pause")["state"] == "paused"
    assert bench.work() == 0
    assert "seasift_files_pending 0.0" in bench.http.get("/metrics").text
    assert bench.steer("resume")["state"] == "running"
    assert bench.work() == 2
    assert bench.http.post("/jobs/1/pause").status_code == 409


@pytest.mark.parametrize("resumed", [False, True])
@pytest.mark.parametrize("turns", [0, 2])
def test_a_cancelled_job_keeps_its_results_and_goes_on_when_resumed_or_posted_again(bench, turns, resumed):
    fill(bench.folder, 3)
    bench.post()
    bench.work(turns)
    done = bench.steer("cancel")["files"]["done"]
    bench.work()
    assert (bench.job()["state"], bench.job()["files"]["done"]) == ("cancelled", done)
    assert "Resume it first" in bench.http.post("/jobs/1/retry").json()["detail"]
    job = bench.steer("resume") if resumed else bench.post()
    bench.work()
    job = bench.job(job["id"])
    assert (job["id"], job["state"], job["analysed_since_posted"]) == (1, "done", 3 - done)


def test_a_deleted_problem_file_is_forgotten_and_a_sound_one_is_not(bench):
    scored, unread = fill(bench.folder, 2)
    problems = [
        write(bench.folder / "a_20240101_010000.wav", b"not audio"),
        scene(bench.folder / "deck.wav", 3, seed=7),
    ]
    scene(bench.folder / "a_20240101_020000.wav", 3, seed=8)
    bench.post()
    bench.work(2)
    assert (bench.job()["files"]["failed"], bench.job()["files"]["skipped"]) == (1, 1)
    for path in (scored, unread, *problems):
        path.unlink()
    bench.run()
    assert {name: (each["state"], each["flags"]) for name, each in bench.recordings().items()} == {
        scored.name: ("done", ["missing"]),
        unread.name: ("skipped", ["missing"]),
        "a_20240101_020000.wav": ("done", []),
    }


def test_retry_takes_only_the_failed_files(bench):
    _, bad = fill(bench.folder, 2)
    audio = bad.read_bytes()
    write(bad, b"half an upload")
    assert bench.run()["files"]["failed"] == 1
    bench.steer("retry")
    bench.work()
    assert bench.recordings()[bad.name]["state"] == "failed"
    write(bad, audio)
    bench.steer("retry")
    assert bench.work() == 2
    assert [each["state"] for each in bench.recordings().values()] == ["done", "done"]


def test_posting_again_analyses_only_new_and_changed_files_and_deletes_nothing(bench):
    _, changed, removed = fill(bench.folder, 3)
    scene(changed, 9, ("tonal", 3, 3))
    scene(removed, 9, ("tonal", 3, 3))
    bench.run()
    assert bench.run()["analysed_since_posted"] == 0

    scene(changed, 12, ("clicks", 6, 3))
    added = scene(bench.folder / "a_20240101_003000.wav", 3)
    aside = removed.rename(bench.root / "aside")
    job = bench.run()
    assert (job["files"]["done"], job["analysed_since_posted"]) == (4, 2)
    assert [(each["file"], each["class"]) for each in bench.detections()] == [
        (changed.name, "clicks"),
        (removed.name, "tonal"),
    ]
    assert bench.recordings()[removed.name]["flags"] == ["missing"]
    assert bench.recordings()[added.name]["effort_s"] == 3

    aside.rename(removed)
    assert bench.run()["analysed_since_posted"] == 0
    assert bench.recordings()[removed.name]["flags"] == []


def test_files_that_change_or_vanish_after_the_scan_are_no_failures(bench):
    changed, removed = fill(bench.folder, 2)
    bench.post()
    bench.work(1)
    scene(changed, 6)
    removed.unlink()
    wait_for(lambda: bench.work() == 0 and bench.job()["state"] == "done", 20)
    assert [(each["state"], each["effort_s"]) for each in bench.recordings().values()] == [
        ("done", 6),
        ("skipped", None),
    ]


def test_a_small_job_is_not_stuck_behind_a_big_one(bench):
    fill(bench.folder, 12)
    fill(bench.root / "small", 2)
    bench.post()
    bench.work(3)
    bench.post(bench.root / "small", site="Stanton")
    bench.work(1 + 2 * 2)
    assert [job["state"] for job in bench.items("/jobs")] == ["running", "done"]
    assert bench.job()["files"]["done"] == 4


def test_a_job_says_when_no_worker_is_running(bench):
    fill(bench.folder, 1)
    assert bench.post()["waiting"] is None
    with bench.database.begin() as session:
        session.execute(text("UPDATE jobs SET posted_at = now() - interval '1 minute'"))
    assert "No worker" in bench.job()["waiting"]


def test_a_file_that_was_out_of_reach_when_its_turn_came_is_tried_again_by_the_next_scan(bench):
    (file,) = fill(bench.folder, 1)
    bench.post()
    bench.work(1)
    with out_of_reach(file):
        bench.work()
        assert "cannot be read" in bench.recordings()[file.name]["problem"]
    assert bench.run()["state"] == "done"


@pytest.mark.slow
def test_retrying_one_job_takes_nothing_from_another(bench):
    file = scene(bench.folder / "a_20240101_000000.wav", 9, ("tonal", 3, 3))
    bench.run()
    with bench.database.begin() as session:
        add_model(session, check_model(other_model()))
    second = bench.post(model="second")["id"]
    bench.work(1)
    with out_of_reach(file):
        bench.work()
    # By its version the file is as it was, so only a second look at its header could find it out of reach.
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(FolderSource, "open", Mock(side_effect=OutOfReachError("it is in archive storage")))
        assert bench.http.post(f"/jobs/{second}/retry").is_success
        bench.work(1)
    assert len(bench.detections()) == 1


def test_a_new_channel_after_a_cancelled_listing_lists_the_source(bench):
    fill(bench.folder, 2)
    bench.post()
    bench.steer("cancel")
    bench.work()
    bench.change(channel="mean")
    assert bench.job(2)["files"]["done"] == 2


def test_a_folder_that_now_leads_outside_the_roots_fails_no_file(bench, tmp_path_factory):
    fill(bench.folder, 1)
    bench.post()
    bench.work(1)
    bench.folder.symlink_to(bench.folder.rename(tmp_path_factory.mktemp("elsewhere") / "audio"))
    bench.work(3)
    assert bench.job()["files"]["pending"] == 1
    assert "SEASIFT_ROOTS" in bench.job()["waiting"]
