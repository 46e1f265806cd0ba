"""Settings that change after the job: every answer follows, and no audio is read."""

import pytest

from seasift.acoustics.models.checking import check_model
from seasift.store.catalogue import add_model, model_id
from tests.support.audio_files import write_wav
from tests.support.scenes import other_model, samples_of, scene

NAME = "a_20240101_100000.wav"


@pytest.fixture
def analysed(bench):
    """A whistle from 10:00:06 to 10:00:12 in 18 s of audio, which is then taken away."""
    scene(bench.folder / NAME, 18, ("tonal", 6, 6))
    bench.run()
    bench.folder.rename(bench.root / "elsewhere")
    return bench


def whistle(start, end):
    return [("tonal", f"2024-01-01T{start}Z", f"2024-01-01T{end}Z")]


@pytest.mark.parametrize(
    ("change", "spans", "effort_s"),
    [
        ({"timezone": "+02:00"}, whistle("08:00:06", "08:00:12"), 18),
        ({"clock_offset_s": 90}, whistle("09:58:36", "09:58:42"), 18),
        ({"clock_drift_s_per_day": 5, "clock_checked_at": "2023-12-31T09:59:55Z"}, whistle("10:00:01", "10:00:07"), 18),
        ({"in_water_start": "2024-01-01T10:00:08Z"}, whistle("10:00:09", "10:00:12"), 9),
        ({"in_water_end": "2024-01-01T11:00:06+01:00"}, [], 6),
        ({"in_water_start": "2024-01-02T00:00:00Z"}, [], None),
        ({"skip_s": 7}, whistle("10:00:09", "10:00:12"), 9),
        ({"thresholds": {"tonal": 1e-30}}, whistle("10:00:00", "10:00:18"), 18),
        ({"name_pattern": "a_%Y%d%m_%H%S%M"}, whistle("10:00:06", "10:00:12"), 18),
        ({"timezone": None}, [], None),
    ],
)
def test_a_change_corrects_every_answer_and_can_be_undone(analysed, change, spans, effort_s):
    settings, before = analysed.get("/deployments/1"), analysed.detections()
    analysed.change(**change)
    assert analysed.spans() == spans
    assert analysed.effort_s() == effort_s
    assert analysed.recordings()[NAME]["effort_s"] == effort_s
    analysed.change(**{name: settings[name] for name in change})
    assert analysed.detections() == before
    assert analysed.job()["state"] == "done"


def test_null_puts_any_setting_back_to_its_default(analysed):
    before = analysed.detections()
    analysed.change(skip_s=7, clock_offset_s=90)
    analysed.change(skip_s=None, clock_offset_s=None)
    assert analysed.detections() == before


def test_null_restores_the_models_own_threshold(analysed):
    own, before = analysed.get("/deployments/1")["thresholds"], analysed.detections()
    analysed.change(thresholds={"tonal": 1e-30, "vessel": 1})
    analysed.change(thresholds={"Tonal": None})
    assert analysed.get("/deployments/1")["thresholds"] == own | {"vessel": 1}
    assert analysed.detections() == before


def test_a_rerun_needs_no_body(bench):
    scene(bench.folder / NAME, 3)
    bench.run()
    response = bench.http.post("/deployments/1/jobs")
    assert (response.status_code, response.json().get("id")) == (202, 1)


def test_until_a_change_is_applied_the_answer_says_so(analysed):
    analysed.http.patch("/deployments/1", json={"timezone": "+02:00"})
    assert "earlier settings" in analysed.get("/detections")["notes"][0]
    analysed.work()
    assert analysed.get("/detections")["notes"] == []


def test_a_change_does_not_wait_for_an_unplugged_drive(analysed):
    analysed.post(timezone="+02:00")
    analysed.work(1)
    assert "plugged in" in analysed.job()["waiting"]
    assert analysed.spans() == whistle("08:00:06", "08:00:12")
    assert analysed.steer("cancel")["state"] == "cancelled"
    analysed.work()
    assert analysed.recordings()[NAME]["flags"] == []


@pytest.mark.parametrize(
    ("change", "hint"),
    [
        ({"thresholds": {"whales": 0.5}}, "tonal, clicks, vessel"),
        ({"latitude": 58}, "longitude"),
        ({"clock_drift_s_per_day": 1}, "clock_checked_at"),
        ({"in_water_start": "2024-01-01T10:00:00"}, "no time zone"),
        ({"in_water_start": "2024-02-01T00:00:00Z", "in_water_end": "2024-01-01T00:00:00Z"}, "later than"),
        ({"timezon": "UTC"}, "timezone"),
    ],
)
def test_a_bad_change_is_explained_and_changes_nothing(analysed, change, hint):
    before = analysed.get("/deployments/1")
    response = analysed.http.patch("/deployments/1", json={"skip_s": 3} | change)
    assert response.status_code == 422
    assert hint in response.json()["detail"]
    assert analysed.get("/deployments/1") == before


def test_a_second_model_stands_beside_the_first_until_the_user_switches(bench):
    scene(bench.folder / NAME, 9, ("tonal", 3, 3))
    first = bench.run()["model"]
    with bench.database.begin() as session:
        second = model_id(add_model(session, check_model(other_model())))
    bench.post(model="second")
    assert bench.http.patch("/deployments/1", json={"model": second}).status_code == 409
    bench.work()
    assert [each["model"] for each in bench.detections()] == [first]
    assert [each["model"] for each in bench.detections(model=second)] == [second]
    bench.change(model=second)
    assert [each["model"] for each in bench.detections()] == [second]
    assert [each["model"] for each in bench.detections(model="default")] == [first]
    assert bench.effort_s() == 9
    scene(bench.folder / "a_20240102_100000.wav", 3)
    bench.run()
    assert "has not scored" in bench.get("/detections", model="default")["notes"][0]

    scene(bench.root / "next" / "a_20240201_100000.wav", 9, ("tonal", 3, 3))
    bench.run(bench.root / "next", thresholds={"tonal": 0.123})
    notes = " ".join(bench.get("/detections", site="Tolsta")["notes"])
    assert "different models" in notes
    assert "different thresholds for tonal" in notes


def test_the_chosen_channel_is_scored_and_named(bench):
    stereo = list(zip(samples_of(bench.root, 9), samples_of(bench.root, 9, ("tonal", 3, 3), seed=1), strict=True))
    write_wav(bench.folder / NAME, stereo, 48_000)
    bench.run()
    assert bench.detections() == []
    bench.change(channel=2)
    assert [(each["class"], each["channel"]) for each in bench.detections()] == [("tonal", 2)]
    assert bench.change(channel=1) == 1  # the first channel's scores were kept
    assert bench.detections() == []
    bench.change(channel=3)
    assert "channel" in bench.recordings()[NAME]["problem"]


def test_deleting_a_deployment_leaves_the_others_and_the_audio(bench):
    path = scene(bench.folder / NAME, 9, ("tonal", 3, 3))
    bench.run()
    bench.run(site="Stanton")
    assert bench.http.delete("/deployments/1").status_code == 204
    assert [each["site"] for each in bench.detections()] == ["Stanton"]
    assert bench.http.get("/detections?site=Tolsta").status_code == 422
    assert bench.http.get("/jobs/1").status_code == 404
    assert path.exists()
