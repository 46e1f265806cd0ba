"""Codes are stored with the scores, shared by a model's family, and follow their audio."""

import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import soundfile
from sqlalchemy import text

from seasift.acoustics.codes.projection import Projection, has_code
from seasift.acoustics.models.files import default_sha256
from seasift.acoustics.models.runtime import InferenceError
from seasift.lab import projections
from seasift.services.jobs.projections import assign_projections
from seasift.services.jobs.renames import _move_scores
from seasift.store.catalogue import model_id
from tests.support.coded import add_embedding_model, codes_by_file, sql
from tests.support.default_model import sea
from tests.support.earlier_default import store
from tests.support.in_process import add_model, work

RATE = 48_000
NAME = "a_20240101_100000.wav"


def write(bench, audio, name=NAME):
    soundfile.write(bench.folder / name, audio, RATE, "PCM_16")


@pytest.mark.slow
def test_an_adapted_model_shares_its_originals_codes_and_another_has_its_own(bench):
    write(bench, sea(7))
    bench.run()
    (codes,), written = codes_by_file(bench).values(), sql(bench, "SELECT xmin::text FROM frame_codes")
    assert codes.shape == (3, 32) and has_code(codes).all()
    adapted = bench.run(model=model_id(store(bench.database, name="adapted", parent=default_sha256())))
    assert np.array_equal(codes_by_file(bench, adapted["id"])[NAME], codes)
    assert sql(bench, "SELECT xmin::text FROM frame_codes") == written
    other = bench.run(model=add_embedding_model(bench))
    assert has_code(codes_by_file(bench, other["id"])[NAME]).tolist() == [True] * 7
    assert sql(bench, "SELECT projection_id FROM jobs ORDER BY id") == [(1,), (1,), (2,)]


@pytest.mark.parametrize("fault", ["absent", "infinite", "huge", "one number"])
def test_a_model_with_no_usable_embedding_runs_without_codes(bench, fault):
    write(bench, sea(3))
    job = work(bench, bench.post(model=add_model(bench) if fault == "absent" else add_embedding_model(bench, fault)))
    assert (job["state"], bench.effort_s(name="loud"), codes_by_file(bench)) == ("done", 3, {})
    (coverage,) = bench.items("/codes")
    assert (coverage["can_have_codes"], coverage["files_to_fetch"], coverage["time"]) == (False, 0, None)
    refusal = bench.http.post("/deployments/1/codes")
    assert refusal.status_code == 422 and "no usable embedding" in refusal.text


@pytest.mark.slow
def test_a_frame_whose_embedding_is_not_finite_has_scores_and_no_code(bench):
    audio = sea(3)
    audio[RATE : 2 * RATE] = -np.abs(audio[RATE : 2 * RATE]) - 0.3  # the logarithm of its peaks is not a number
    write(bench, audio)
    work(bench, bench.post(model=add_embedding_model(bench, "logarithm")))
    assert (has_code(codes_by_file(bench)[NAME]).tolist(), bench.effort_s(name="loud")) == ([True, False, True], 3)


def test_two_scans_that_make_a_projection_at_once_use_the_same(bench, monkeypatch):
    write(bench, sea(3))
    model = add_embedding_model(bench)
    for site in ("Tolsta", "Stoer"):
        bench.post(site=site, model=model)
    sql(bench, "UPDATE jobs SET fetches_codes = true RETURNING id")
    both = threading.Barrier(2, timeout=60)

    def different_each_time(*_):
        return Projection(np.full((8, 32), both.wait() + 1, np.float32), np.zeros(32, np.float32))

    monkeypatch.setattr(projections, "projection_for", different_each_time)
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda deployment: assign_projections(bench.database, deployment, lambda: None), (1, 2)))
    assert sql(bench, "SELECT projection_id FROM jobs") == sql(bench, "SELECT id FROM projections") * 2


def test_a_fault_in_making_the_projection_stops_no_file_and_is_not_remembered(bench, monkeypatch):
    def fail(*_):
        raise InferenceError("out of memory")

    write(bench, sea(3))
    with monkeypatch.context() as patch:
        patch.setattr(projections, "projection_for", fail)
        job = work(bench, bench.post(model=add_embedding_model(bench)))
        assert (job["state"], codes_by_file(bench)) == ("done", {})
    work(bench, bench.http.post("/deployments/1/codes").json())
    assert list(codes_by_file(bench)) == [NAME]


def test_each_channel_and_gain_has_its_own_and_they_go_with_their_scores(bench):
    write(bench, np.column_stack([sea(3), sea(3, seed=2) * 10]))
    model = add_embedding_model(bench)
    jobs = [work(bench, bench.post(model=model, **each)) for each in ({}, {"channel": 2}, {"model_gain_db": 20})]
    assert len({codes_by_file(bench, job["id"])[NAME].tobytes() for job in jobs}) == 3
    sql(bench, f"DELETE FROM analyses WHERE job_id = {jobs[1]['id']} RETURNING id")
    work(bench, bench.post())
    assert sql(bench, "SELECT channel, gain_db FROM frame_codes ORDER BY 1") == [(1, 0), (2, 20)]


def test_they_follow_a_renamed_file_and_are_made_again_for_edited_audio(bench):
    audio, renamed = sea(30), "b_20240101_100000.wav"
    write(bench, audio)
    work(bench, bench.post(model=add_embedding_model(bench)))
    before = codes_by_file(bench)[NAME]
    (bench.folder / NAME).rename(bench.folder / renamed)
    assert work(bench, bench.post())["analysed_since_posted"] == 0
    assert np.array_equal(codes_by_file(bench)[renamed], before)
    audio[15 * RATE :] *= 10
    write(bench, audio, renamed)
    bench.http.patch("/deployments/1", json={"analyse_again": "*"})
    work(bench, bench.post())
    after = codes_by_file(bench)[renamed]
    assert (after != before).any(axis=1).tolist() == [False] * 15 + [True] * 15
    assert sql(bench, "SELECT count(*) FROM frame_codes") == [(1,)]


def test_those_that_a_recording_lacks_move_to_it_with_the_scores(bench):
    write(bench, sea(3))
    write(bench, sea(3, seed=2), "a_20240101_110000.wav")
    for gain_db in (0, 20):
        work(bench, bench.post(model=add_embedding_model(bench), model_gain_db=gain_db))
    with bench.database.begin() as session:
        session.execute(text("DELETE FROM frame_codes WHERE recording_id = 1 AND gain_db = 20"))
        _move_scores(session, {2: 1})
    assert sql(bench, "SELECT recording_id, gain_db FROM frame_codes ORDER BY 1, 2") == [(1, 0), (1, 20), (2, 0)]
