"""A model is applied from stored codes, through the real ledger."""

import io
import shutil
import zipfile

import pytest
from sqlalchemy import delete

from seasift.acoustics.models.checking import default_model
from seasift.exports.catalogue import EXPORTS
from seasift.queries.rescoring import plan_rescoring
from seasift.services.jobs.kinds import FILES
from seasift.store.catalogue import add_model
from seasift.store.registry import get_deployment
from seasift.store.tables import FrameCodes
from tests.support.heads import apply, store, with_classes
from tests.support.reviewing import answer, frame, queue
from tests.support.scenes import scene
from tests.support.submitting import DESCRIBED, options_for, submitted


@pytest.fixture(scope="module")
def minke():
    return with_classes(minke=1, bias=20)


def add_files(bench, *hours):
    for hour in hours:
        scene(bench.folder / f"a_20240101_{hour:02}0000.wav", 9, ("tonal", 3, 3), seed=hour)


def current(bench):
    return bench.get("/deployments/1")["job"]


def plan(bench, model):
    with bench.database() as session:
        return plan_rescoring(session, get_deployment(session, 1), add_model(session, model))


def test_a_class_is_applied_with_the_audio_gone(bench, minke):
    add_files(bench, 0, 1, 2)
    bench.run(thresholds={"tonal": 0.6})
    before = bench.spans()
    shutil.rmtree(bench.folder)
    assert (plan(bench, minke).from_codes, plan(bench, minke).why_audio) == (3, [])
    job = apply(bench.database, minke)
    assert (bench.job(job)["state"], bench.job(job)["files"]["pending"]) == ("running", 3)
    bench.work()
    assert (bench.job(job)["state"], bench.job(job)["files"]["done"], current(bench)) == ("done", 3, job)
    assert before and [each for each in bench.spans() if each[0] != "minke"] == before
    assert (len(bench.spans(class_="minke")), bench.effort_s(name="minke")) == (3, 27)
    assert {each["threshold"] for each in bench.detections(class_="tonal")} == {0.6}
    assert bench.http.patch("/deployments/1", json={"model": bench.job()["model"]}).status_code == 202
    bench.work()
    assert (current(bench), bench.spans()) == (1, before)


def test_batches_survive_a_pause_and_meet_reviews_settings_and_new_files(bench, minke, monkeypatch):
    monkeypatch.setattr("seasift.services.jobs.rescored_files._BATCH_FILES", 1)
    add_files(bench, 0, 1, 2)
    bench.run()
    job = apply(bench.database, minke)
    bench.work(2)
    assert bench.steer("pause", job)["files"] == {"total": 3, "done": 1, "failed": 0, "skipped": 0, "pending": 2}
    assert (bench.work(), current(bench)) == (0, 1)
    for recording in (1, 3):  # one is filled, and the other is not
        answer(bench, frame(0, "minke", recording), "no")
    (bench.folder / "a_20240101_010000.wav").rename(bench.folder / "b_20240101_010000.wav")
    add_files(bench, 3)
    bench.run(timezone="+01:00", thresholds={"tonal": 0.7})
    shutil.rmtree(bench.folder)
    bench.steer("resume", job)
    bench.work()
    assert (current(bench), bench.job(job)["state"]) == (job, "done")
    starts = ["2023-12-31T23:00:03", "2024-01-01T00:00:00", "2024-01-01T01:00:03", "2024-01-01T02:00:00"]
    assert [start[:19] for _, start, _ in bench.spans(class_="minke")] == starts
    assert {each["threshold"] for each in bench.detections(class_="tonal")} == {0.7}


def forget_codes(bench, recording_id):
    with bench.database.begin() as session:
        session.execute(delete(FrameCodes).filter_by(recording_id=recording_id))


def test_a_file_without_codes_is_read_and_the_switch_waits_for_it(bench, minke):
    add_files(bench, 0, 1)
    bench.run()
    forget_codes(bench, 2)
    found = plan(bench, minke)
    assert (found.from_codes, found.from_audio, found.why_audio) == (1, 1, ["1 of the files have no stored codes."])
    assert found.bytes_to_read == (bench.folder / "a_20240101_010000.wav").stat().st_size
    job = apply(bench.database, minke)
    bench.work(3)
    assert (current(bench), bench.job(job)["state"], bench.job(job)["files"]["pending"]) == (1, "running", 1)
    bench.work()
    assert (current(bench), bench.effort_s(name="minke")) == (job, 18)


def test_a_file_with_neither_codes_nor_audio_shows_as_skipped(bench, minke):
    add_files(bench, 0, 1, 2)
    bench.run()
    forget_codes(bench, 2)
    for hour in (0, 1):
        (bench.folder / f"a_20240101_{hour:02}0000.wav").unlink()
    bench.run()
    assert (plan(bench, minke).from_codes, plan(bench, minke).gone) == (2, 1)
    apply(bench.database, minke)
    bench.work()
    assert [each["state"] for each in bench.recordings().values()] == ["done", "skipped", "done"]


def test_it_takes_over_from_an_unfinished_job_and_no_file_is_read_twice(bench, minke, monkeypatch):
    monkeypatch.setattr("seasift.services.jobs.rescored_files._BATCH_FILES", 1)
    add_files(bench, 0, 1, 2)
    bench.post()
    bench.work(2)
    assert (plan(bench, minke).from_codes, plan(bench, minke).from_audio) == (1, 2)
    job = apply(bench.database, minke)
    bench.work(3)
    assert (current(bench), bench.job()["state"]) == (job, "cancelled")
    assert (bench.work(), bench.effort_s(name="minke")) == (2, 27)
    shutil.rmtree(bench.folder)
    apply(bench.database, default_model())  # and back, by copying its columns
    bench.work()
    assert (current(bench), bench.job()["state"], bench.effort_s()) == (1, "done", 27)


def test_it_goes_on_while_a_scan_finds_no_source(bench, minke):
    add_files(bench, 0)
    bench.run()
    bench.post()
    shutil.rmtree(bench.folder)
    job = apply(bench.database, minke)
    bench.work()
    assert (current(bench), bench.effort_s(name="minke")) == (job, 9)


def test_a_file_that_the_former_job_finishes_late_comes_from_codes_too(bench, minke):
    add_files(bench, 0, 1)
    bench.post()
    bench.work(2)
    job = apply(bench.database, minke)
    bench.work(2)
    assert bench.runner.work_once([FILES])
    shutil.rmtree(bench.folder)
    bench.work()
    assert (current(bench), bench.effort_s(name="minke")) == (job, 18)


def test_a_later_choice_or_a_deletion_ends_the_switch(bench, minke):
    add_files(bench, 0)
    bench.run()
    apply(bench.database, minke)
    bench.change(model=bench.job()["model"])
    assert (current(bench), bench.job(2)["state"]) == (1, "done")
    apply(bench.database, minke)
    assert bench.steer("cancel", 2)["state"] == "cancelled"
    assert (bench.work(), current(bench)) == (0, 1)
    apply(bench.database, minke)
    assert bench.work(1) and bench.http.delete("/deployments/1").is_success
    assert bench.work() == 0


def test_an_ordinary_run_uses_the_codes_and_its_preview_says_so(bench, minke):
    add_files(bench, 0, 1)
    bench.run()
    add_files(bench, 2)
    request = {"site": "Tolsta", "source": str(bench.folder), "model": store(bench.database, minke)}
    found = bench.http.post("/jobs/preview", json=request).json()
    new_bytes = (bench.folder / "a_20240101_020000.wav").stat().st_size
    assert (found["already_analysed"], found["from_codes"], found["bytes_to_read"]) == (0, 2, new_bytes)
    job = bench.post(model=request["model"])["id"]
    bench.work(1)
    for hour in (0, 1):
        (bench.folder / f"a_20240101_{hour:02}0000.wav").unlink()
    bench.work()
    assert (bench.job(job)["state"], bench.job(job)["files"]["done"], current(bench)) == ("done", 3, 1)


def test_a_class_that_is_copied_keeps_its_sample_and_its_failure(bench, minke):
    def accuracy(**parameters):
        (view,) = bench.items("/accuracy", class_="tonal", **parameters)
        return view["validation"], view["reviewed"]

    add_files(bench, 0, 1)
    bench.run()
    assert bench.http.post("/reviews/samples", json={"site": "Tolsta", "class": "tonal"}).is_success
    *others, last = queue(bench, "random")
    for item in others:
        answer(bench, item, "no", queue="random")
    apply(bench.database, minke)
    bench.work()
    assert queue(bench, "random") == [last]
    answer(bench, last, "no", queue="random")
    assert accuracy() == accuracy(model=bench.job()["model"]) == ("failed", 6)
    apply(bench.database, with_classes("adapted", tonal=3))
    bench.work()
    assert (current(bench), accuracy()) == (3, ("unvalidated", 0))


@pytest.mark.slow
def test_a_taught_class_is_in_every_answer_and_export(bench, minke):
    add_files(bench, 0, 1)
    duty_cycle = {"recording_duration_s": 9, "recording_interval_s": 3600}
    bench.run(**DESCRIBED, **duty_cycle, spectra="millidecade", calibration={"full_scale_db": 176})
    apply(bench.database, minke)
    bench.work()
    answer(bench, frame(0, "minke"), "yes")
    for name, export in EXPORTS.items():
        extension = next(iter(export.formats))
        for asked in ({}, {"class": "minke"}) if "classes" in export.query.model_fields else ({},):
            options = {"site": "Tolsta"} | options_for("minke").get(name, {})
            response = bench.http.get(f"/exports/{name}.{extension}", params=options | asked)
            assert response.status_code == 200, (name, response.text)
            content = response.content
            if extension == "zip":
                archive = zipfile.ZipFile(io.BytesIO(content))
                content = b"".join(each.encode() + archive.read(each) for each in archive.namelist())
            assert name in {"levels", "millidecade", "pamscapes"} or b"minke" in content, (name, asked)


def test_a_deployment_without_a_taught_class_submits_no_absence_of_it(bench, minke):
    add_files(bench, 0)
    scene(bench.root / "later" / "a_20240102_000000.wav", 9, seed=5)
    bench.run(**DESCRIBED)
    bench.run(bench.root / "later", **DESCRIBED | {"deployment_code": "LATER"})
    apply(bench.database, minke)
    bench.work()
    options = options_for("minke")
    rows = submitted(bench, "pars", min_effort=0, **options["pars"])["detectiondata.csv"]
    assert [row["detection_result_code"] for row in rows] == ["POSSIBLY_DETECTED", "NOT_AVAILABLE"]
    rows = submitted(bench, "darwin-core", min_effort=0, **options["darwin-core"])["occurrence.csv"]
    assert [row["occurrenceStatus"] for row in rows] == ["present"]
