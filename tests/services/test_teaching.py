"""Teaching a class from stored codes, and applying it, through the API."""

import shutil

import numpy as np
import pytest
import soundfile
from sqlalchemy import text
from typer.testing import CliRunner

from seasift.acoustics.models.model import Model
from seasift.inputs.labels.recordings import LabelledRecording
from seasift_cli.main import app
from tests.support.reviewing import answer, confused_site, frame
from tests.support.scenes import scene

BUZZ = {"site": "Tolsta", "class": "buzz"}


def next_round(api, **parameters):
    response = api.http.get("/teach", params=BUZZ | parameters)
    assert response.status_code == 200, response.text
    return response.json()


def apply(api, status=202, **fields):
    response = api.http.post("/teach", json=BUZZ | fields)
    assert response.status_code == status, response.text
    return response.json()


def execute(api, statement):
    with api.database.begin() as session:
        return session.scalar(text(statement))


def record(api, n_files=6):
    """Each file has clicks, a whistle and then nothing."""
    for hour in range(n_files):
        scene(api.folder / f"a_20240101_0{hour}0000.wav", 9, ("clicks", 0.3, 2.4), ("tonal", 3.3, 2.4), seed=hour)
    api.run()


def answer_files(api, name="buzz", yes_s=0, recordings=range(1, 6)):
    for recording in recordings:
        for offset_s in (0, 3, 6):
            answer(api, frame(offset_s, name, recording), "yes" if offset_s == yes_s else "no", queue="teach")


def scores(api, name, **parameters):
    return {(each["file"], each["offset_s"]): each["scores"][name] for each in api.items("/frames", **parameters)}


def test_a_round_goes_from_one_example_and_never_asks_twice(bench):
    record(bench, 3)
    shutil.rmtree(bench.folder)
    empty = next_round(bench)
    assert (empty["items"], empty["min_rate_hz"], empty["applied"]) == ([], None, False)
    assert "no example" in empty["lacking"]
    first = next_round(bench, like="1@0", limit=2)
    assert (first["examples"], first["frames"], first["min_rate_hz"], first["test"]) == (1, 9, 43_200, None)
    assert len(first["items"]) == 2
    for item, verdict in zip(first["items"], ("yes", "unsure"), strict=True):
        answer(bench, item, verdict, queue="teach")
    second = next_round(bench, like="1@0")
    asked = [(each["recording"], each["offset_s"]) for each in first["items"] + second["items"]]
    assert len(set(asked)) == len(asked) > 2 and (1, 0) not in asked
    assert (second["yes"], second["no"]) == (1, 0)
    assert "too few answers" in apply(bench, 422, like=["1@0"])["detail"]

    answer(bench, frame(0, "buzz"), "no")
    assert next_round(bench, like="1@0")["examples"] == 0
    deaf = next_round(bench, min_rate_hz=90_000)
    assert (deaf["frames"], deaf["items"]) == (0, []) and "100% of the site's frames" in deaf["notes"][-1]
    assert "read as absence" in next_round(bench, min_rate_hz=8000)["notes"][0]
    assert "adapt the model" in bench.http.get("/teach", params=BUZZ | {"class": "Tonal"}).json()["detail"]


def test_an_answer_that_spans_frames_teaches_the_frame_that_holds_the_sound(bench):
    record(bench, 3)
    answer(bench, frame(0, "buzz"), "yes")
    exact = answer(bench, frame(0, "buzz", recording=2), "yes")[0]

    def third_file():
        return {each["offset_s"]: each["score"] for each in next_round(bench)["items"] if each["recording"] == 3}

    expected = third_file()
    bench.http.delete(f"/reviews/{exact['id']}")
    answer(bench, frame(0, "buzz", recording=2, duration_s=9), "yes")
    answer(bench, frame(4.5, "buzz"), "no")  # half of each of two frames
    found = next_round(bench)
    assert expected and third_file() == expected
    assert (found["yes"], found["no"]) == (2, 0) and "1 answers are not used" in found["notes"][0]
    assert 2 not in {each["recording"] for each in found["items"]}


@pytest.mark.slow
def test_it_is_applied_with_the_audio_gone_and_scores_new_audio_the_same(bench):
    record(bench)
    answer_files(bench)
    away = bench.folder.rename(bench.root / "away")
    made = apply(bench)
    assert made["good"] and apply(bench) == made
    bench.work()
    (application,) = made["applications"]
    from_codes = scores(bench, "buzz")
    assert {key for key, score in from_codes.items() if score >= 0.5} == {key for key in from_codes if key[1] == 0}
    assert next_round(bench)["applied"] and next_round(bench)["frames_detected"] == 6
    assert apply(bench)["applications"][0]["model"] == application["model"]
    assert (len(bench.items("/models")), execute(bench, "SELECT count(*) FROM adaptations")) == (2, 1)

    # Only frames of the sixth file, which taught nothing, may test it.
    bench.http.post("/reviews/samples", json=BUZZ)
    drawn = bench.get("/reviews/queue", site="Tolsta", class_="buzz", queue="random")["items"]
    assert [each["recording"] for each in drawn] == [6] * 3

    model = Model.load(bench.http.get(f"/models/{application['model']}/onnx").content)
    assert model.card.classes[-1].min_rate_hz == made["min_rate_hz"] == 43_200
    for number, path in enumerate(sorted(away.iterdir())):
        frames = soundfile.read(path, dtype="float32")[0].reshape(3, -1)
        from_audio = [model.run(each, 48_000)[-1] for each in frames]
        np.testing.assert_allclose(from_audio, [from_codes[path.name, each] for each in (0, 3, 6)], atol=0.005)
        assert LabelledRecording.of(path, [], 1).is_among(model.learned_from) == (number < 5)

    away.rename(bench.folder)
    scene(bench.folder / "a_20240102_000000.wav", 6, ("clicks", 3.3, 2.4), seed=9)
    bench.run()
    new = scores(bench, "buzz", file="a_20240102_000000.wav")
    assert [score >= 0.5 for score in new.values()] == [False, True]


@pytest.mark.slow
def test_other_heads_are_kept_and_a_class_taught_again_is_replaced(bench):
    record(bench)
    answer_files(bench)
    answer_files(bench, "song", yes_s=3)
    apply(bench)
    apply(bench, **{"class": "song"})  # before the first is in use
    bench.work()
    buzz, song = scores(bench, "buzz"), scores(bench, "song")
    answer_files(bench, recordings=[6])
    assert not next_round(bench)["applied"]
    apply(bench, min_rate_hz=32_000)
    bench.work()
    assert scores(bench, "song") == song and scores(bench, "buzz") != buzz

    buzz = scores(bench, "buzz")
    answer_files(bench, "hush", yes_s=6)
    adapted = bench.http.post("/adapt", json={"site": "Tolsta"}).json()
    assert [each["class"] for each in adapted["classes"]] == ["hush"] and adapted["from_codes"]
    bench.http.post("/adapt/apply", json={"site": "Tolsta", "model": adapted["model"]})
    bench.work()
    assert scores(bench, "buzz") == buzz and len(scores(bench, "hush")) == 18


@pytest.mark.slow
def test_a_later_deployment_is_shown_to_lack_the_class_and_does_not_stop_a_sample(bench):
    record(bench)
    answer_files(bench)
    answer_files(bench, "song", yes_s=3)
    apply(bench)
    apply(bench, **{"class": "song"})
    bench.work()
    scene(bench.root / "later" / "b_20240201_000000.wav", 3, ("clicks", 0.3, 2.4), seed=9)
    bench.run(bench.root / "later", model="default")
    shown = bench.http.get("/app/parts/search/applied", params={"site": "Tolsta", "name": "buzz"}).text
    assert "not applied" in shown.split("Deployment 2")[1] and "not applied" not in shown.split("Deployment 2")[0]

    def draw(name):
        return bench.http.post("/reviews/samples", json=BUZZ | {"class": name})

    assert sum(draw("clicks").json()["frames"]) == 19
    assert "Deployment 2 still lacks song" in apply(bench)["notes"][-1]
    bench.work()
    assert sum(draw("buzz").json()["frames"]) == 19
    answer(bench, frame(6, "buzz"), "unsure")
    apply(bench, deployments=[2])
    bench.work()
    assert "different models" in draw("buzz").json()["detail"]


@pytest.mark.slow
def test_undoing_a_class_leaves_the_others_as_they_are_with_the_audio_gone(bench):
    record(bench, 5)
    answer_files(bench)
    (application,) = apply(bench)["applications"]
    bench.work()
    scene(bench.folder / "a_20240102_000000.wav", 3, ("clicks", 0.3, 2.4), seed=9)
    bench.run()
    bench.change(thresholds={"clicks": 0.99})
    before = scores(bench, "clicks")
    shutil.rmtree(bench.folder)
    bench.change(model=application["previous_model"])
    assert len(before) == 16 and scores(bench, "clicks") == before
    thresholds = bench.get("/deployments/1")["thresholds"]
    assert thresholds["clicks"] == 0.99 and "buzz" not in thresholds


@pytest.mark.slow
def test_a_stated_lowest_rate_outlasts_teaching_again(bench):
    record(bench, 5)
    slow = bench.root / "slow" / "b_20240201_000000.wav"
    slow.parent.mkdir()
    soundfile.write(slow, np.random.default_rng(0).normal(0, 0.02, 3 * 44_100), 44_100)
    bench.run(slow.parent)
    answer_files(bench)
    assert "would have no effort" in apply(bench, 422, min_rate_hz=96_000)["detail"]
    assert "Deployment 2 is sampled below 48,000 Hz" in apply(bench, min_rate_hz=48_000)["notes"][-1]
    bench.work()
    assert next_round(bench)["applied"]
    bench.change(thresholds={"buzz": 0.8})
    answer(bench, frame(6, "buzz"), "unsure")
    again = apply(bench)
    bench.work()
    assert again["min_rate_hz"] == 48_000 and "threshold of 0.8" in again["notes"][-1]
    assert scores(bench, "buzz")[slow.name, 0] is None  # no effort, and not absence
    apply(bench, min_rate_hz=43_200)
    bench.work()
    assert next_round(bench)["min_rate_hz"] == 43_200 and scores(bench, "buzz")[slow.name, 0] is not None


def test_applying_refuses_before_it_changes_anything(bench):
    record(bench, 5)
    answer_files(bench)
    scene(bench.root / "other" / "b_20240101_000000.wav", 3, seed=9)
    bench.run(bench.root / "other", site="Other")
    assert "no deployment 9" in apply(bench, 404, deployments=[1, 9])["detail"]
    execute(bench, "UPDATE frame_codes SET gain_db = 1 WHERE recording_id = 6 RETURNING 1")
    assert "Deployment 2 has 1 files with no codes" in apply(bench, 409, deployments=[1, 2])["detail"]
    assert "no codes to teach from" in apply(bench, 422, site="Other")["detail"]
    assert (len(bench.items("/models")), len(bench.items("/jobs"))) == (1, 2)
    execute(bench, "UPDATE frame_codes SET gain_db = 0 RETURNING 1")
    assert "untested at Other" in apply(bench, deployments=[2])["notes"][-1]


def test_the_command_says_that_a_poor_class_is_poor_and_applies_it(bench, postgres_url, monkeypatch):
    record(bench)
    for recording in range(1, 7):
        for offset_s in (0, 6):
            answer(bench, frame(offset_s, "buzz", recording), "yes" if recording % 2 else "no")
    monkeypatch.setenv("SEASIFT_DATABASE_URL", postgres_url)
    monkeypatch.setenv("SEASIFT_BROKER_URL", "memory://")
    command = ["teach", "--site", "Tolsta", "--class", "buzz"]
    shown = CliRunner().invoke(app, command, catch_exceptions=False).output
    assert "6 yes, 6 no" in shown and "It is poor" in shown and "a_20240101_000000.wav" in shown
    examples = ["--like", "a_20240101_000000.wav@3", "--like", f"{bench.folder}/a_20240101_010000.wav@3"]
    assert "6 no and 2 examples" in CliRunner().invoke(app, command + examples, catch_exceptions=False).output
    applied = CliRunner().invoke(app, [*command, "--apply"], catch_exceptions=False).output
    bench.work()
    assert "buzz is poor so far" in applied and len(scores(bench, "buzz")) == 18
    saved = bench.root / "buzz.onnx"
    CliRunner().invoke(app, ["models", "save", "Tolsta with buzz, 12 answers", str(saved)], catch_exceptions=False)
    assert Model.load(saved.read_bytes()).card.class_names[-1] == "buzz"


@pytest.mark.slow
def test_heads_on_the_embedding_are_never_dropped_for_a_taught_class(bench, monkeypatch):
    monkeypatch.setattr("seasift.lab.adapt.training_sets.MIXTURES", 5)
    truth = confused_site(bench.folder, 8)
    bench.run()
    for (file, offset_s), held in truth.items():
        for name, sound in (("tonal", "tonal"), ("buzz", "deterrent")):
            recording = 1 + int(file[-10:-8])
            answer(bench, frame(offset_s, name, recording), "yes" if sound in held else "no")
    whole = bench.http.post("/adapt", json={"site": "Tolsta", "heads": "embedding"}).json()
    assert not whole["from_codes"] and "reads all the audio again" in " ".join(whole["notes"])
    refused = bench.http.post("/adapt/apply", json={"site": "Tolsta", "model": whole["model"]})
    assert refused.status_code == 409 and "reads the audio again" in refused.json()["detail"]
    bench.run(model=whole["model"])
    bench.change(model=whole["model"])
    assert "would be lost" in apply(bench, 409)["detail"]
    coded = bench.http.post("/adapt", json={"site": "Tolsta", "heads": "codes"}).json()
    shutil.rmtree(bench.folder)
    assert bench.http.post("/adapt/apply", json={"site": "Tolsta", "model": coded["model"]}).status_code == 202
    bench.work()
    assert bench.items("/frames")[0]["model"] == coded["model"]
    tonal = scores(bench, "tonal")
    apply(bench)
    bench.work()
    assert next_round(bench)["applied"] and scores(bench, "tonal") == tonal != scores(bench, "tonal", model="default")
