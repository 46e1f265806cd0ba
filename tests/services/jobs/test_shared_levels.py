"""Levels belong to a recording and channel, whichever jobs read it."""

import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import soundfile
import soxr
from sqlalchemy import text

from seasift.acoustics.levels.meter import LevelMeter
from seasift.services.jobs.kinds import claim_next
from seasift.services.jobs.renames import _move_scores
from seasift.store.catalogue import model_id
from tests.support.default_model import sea
from tests.support.earlier_default import store
from tests.support.in_process import InProcess, add_model, work

RATE = 48_000
NAME = "a_20240101_100000.wav"


def write(bench, audio, name=NAME):
    soundfile.write(bench.folder / name, audio, RATE, "PCM_16")


def stored(bench):
    """`xmin` changes whenever a row is written."""
    with bench.database.begin() as session:
        return session.execute(text("SELECT channel, version, xmin::text FROM sound_levels ORDER BY channel")).all()


def levels(bench, **query):
    return [(each["measured_s"], each["broadband_db"]) for each in bench.items("/levels", bin="minute", **query)]


@pytest.fixture
def measured(monkeypatch):
    """The number of times that levels were measured, in a list."""
    count, finish = [0], LevelMeter.finish

    def counted(meter):
        count[0] += 1
        return finish(meter)

    monkeypatch.setattr(LevelMeter, "finish", counted)
    return count


def test_a_second_model_neither_measures_nor_stores_them_and_loses_the_same_effort(bench, measured):
    hiss = np.random.default_rng(0).integers(-1, 2, 9 * RATE) / 32768
    write(bench, np.concatenate([sea(6), hiss]))
    write(bench, soxr.resample(soxr.resample(sea(6), RATE, 1000), 1000, RATE), "a_20240101_110000.wav")
    work(bench, bench.post())
    first, shown = stored(bench), levels(bench)
    second = work(bench, bench.post(model=add_model(bench)))
    assert (measured, stored(bench), levels(bench, model=second["model"])) == ([2], first, shown)
    assert shown[0][0] == 6
    with bench.database.begin() as session:
        lost_s = session.scalars(text("SELECT lost_s FROM analyses ORDER BY job_id, recording_id")).all()
    assert lost_s == [{"dead_sensor": 9}, {"low_passed": 6}] * 2


def test_a_model_that_finds_an_animal_in_hiss_keeps_its_effort_after_one_that_did_not(bench):
    write(bench, np.random.default_rng(0).integers(-1, 2, 6 * RATE) / 32768)
    work(bench, bench.post(model=add_model(bench)))
    assert levels(bench) == []
    keen = work(bench, bench.post(model=add_model(bench, over=-1)))["model"]
    assert [each["effort_s"] for each in bench.items("/recordings", model=keen)] == [6]
    assert [seconds for seconds, _ in levels(bench, model=keen)] == [6]


def test_two_jobs_may_finish_one_file_at_once(bench, measured):
    write(bench, sea(6))
    jobs = [bench.post(model=add_model(bench, over)) for over in (0.5, 0.6)]
    bench.work(1)
    with bench.database.begin() as session:
        claims = [claim_next(session, 45) for _ in jobs]
    scorer = InProcess(then=threading.Barrier(2, timeout=60).wait)
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda claim: scorer.analyse(bench, claim), claims))
    assert [bench.job(job["id"])["state"] for job in jobs] == ["done", "done"]
    assert (measured, len(stored(bench))) == ([2], 1)


def test_each_channel_has_its_own(bench, measured):
    write(bench, np.column_stack([sea(6), sea(6) * 10]))
    model, found = add_model(bench), []
    for channel in (1, 2, 1):
        work(bench, bench.post(model=model, channel=channel))
        found += [level_db for _, level_db in levels(bench)]
    assert np.subtract(found, found[0]) == pytest.approx([0, 20, 0], abs=0.05)
    assert measured == [2]


@pytest.mark.parametrize("edited_in_place", [False, True])
def test_changed_audio_is_measured_again(bench, edited_in_place):
    audio = sea(30)
    write(bench, audio)
    model = add_model(bench)
    work(bench, bench.post(model=model))
    ((_, before_db),) = levels(bench)
    audio[15 * RATE if edited_in_place else 0 :] *= 10
    write(bench, audio)
    if edited_in_place:
        bench.http.patch("/deployments/1", json={"analyse_again": "*"})
    work(bench, bench.post(model=model))
    ((_, after_db),) = levels(bench)
    assert after_db > before_db + 10
    assert len(stored(bench)) == 1


def test_they_outlive_one_job_and_go_with_the_last(bench):
    write(bench, sea(6))
    first, second = (work(bench, bench.post(model=add_model(bench, over))) for over in (0.5, 0.6))
    for job, n_left in ((first, 1), (second, 0)):
        with bench.database.begin() as session:
            session.execute(text("DELETE FROM analyses WHERE job_id = :id"), {"id": job["id"]})
        bench.post(model=second["model"])
        bench.work(1)
        assert len(stored(bench)) == n_left


def test_they_follow_scores_that_move_to_another_recording(bench):
    write(bench, np.column_stack([sea(6), sea(6) * 10]))
    write(bench, np.column_stack([sea(6, seed=2), sea(6, seed=2)]), "a_20240101_110000.wav")
    for channel in (1, 2):
        work(bench, bench.post(model=add_model(bench), channel=channel))
    with bench.database.begin() as session:
        session.execute(text("DELETE FROM sound_levels WHERE recording_id = 1 AND channel = 2"))
        _move_scores(session, {2: 1})
        keys = session.execute(text("SELECT recording_id, channel FROM sound_levels ORDER BY 1, 2")).all()
    assert keys == [(1, 1), (1, 2), (2, 1)]


def test_those_of_an_earlier_version_serve_until_the_file_is_next_read(bench, measured):
    write(bench, sea(6))
    model = add_model(bench)
    work(bench, bench.post(model=model))
    with bench.database.begin() as session:
        session.execute(text("UPDATE sound_levels SET version = 1"))
    work(bench, bench.post(model=model))
    assert (measured, len(levels(bench))) == ([1], 1)
    work(bench, bench.post(model=add_model(bench, 0.6)))
    assert (measured, [row.version for row in stored(bench)]) == ([2], [LevelMeter.writes.version])


def test_a_switch_of_model_keeps_the_levels_of_a_file_that_has_gone(bench):
    for hour in (10, 11):
        write(bench, sea(6, seed=hour), f"a_20240101_{hour}0000.wav")
    bench.run()
    before = levels(bench)
    (bench.folder / NAME).unlink()
    second = model_id(store(bench.database, name="second"))
    bench.run(model=second)
    bench.change(model=second)
    assert levels(bench) == before and len(before) == 2
    assert [row["status"] == "no_effort" for row in bench.items("/presence", class_="tonal")] == [True, False]
