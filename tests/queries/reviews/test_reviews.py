import io
import os

import pandas as pd
import pytest

from seasift.inputs.labels.frames import cut
from seasift.inputs.labels.reading import LabelOptions, read_labels
from seasift.schemas.cards import PRIORITY
from tests.support.planted import plant, recording
from tests.support.reviewing import answer, frame, queue
from tests.support.scenes import other_model, scene

NAME = "a_20240101_100000.wav"


def runs(bench, **parameters):
    return [(each["offset_s"], each["duration_s"], each["review"]) for each in bench.detections(**parameters)]


def hours(bench):
    keys = ("status", "review", "effort_s", "detected_s", "confirmed_s")
    return [tuple(map(each.get, keys)) for each in bench.items("/presence", class_="tonal", min_detected_s=9)]


@pytest.fixture
def whistles(bench):
    scene(bench.folder / NAME, 15, ("tonal", 3, 9))
    bench.run()
    return bench


def test_a_rejected_frame_leaves_detected_time_but_not_effort_and_undo_brings_it_back(bench):
    plant(bench, {"2024-01-01 10:00": recording(60, tonal=[(30, 9)], clicks=[(30, 9)])})
    assert hours(bench) == [("detected", "unreviewed", 60, 9, 0)]
    (rejection,) = answer(bench, frame(33), "no")
    assert hours(bench) == [("not_detected", None, 60, 6, 0)]
    answer(bench, frame(36), "yes")
    answer(bench, frame(30), "unsure")
    assert runs(bench, class_="tonal") == [(30, 3, "unreviewed"), (36, 3, "confirmed")]
    assert runs(bench, class_="clicks") == [(30, 9, "unreviewed")]
    assert hours(bench) == [("detected", "confirmed", 60, 6, 3)], "what was heard needs no rule"
    assert (rejection["start"], rejection["reviewer"], rejection["chance"]) == ("2024-01-01T10:00:33Z", "A", None)
    assert bench.http.delete(f"/reviews/{rejection['id']}").status_code == 204
    assert hours(bench) == [("detected", "confirmed", 60, 9, 3)]
    assert bench.items("/rates", class_="tonal", min_detected_s=9)[0]["confirmed_bins"] == 1


def test_what_a_reviewer_heard_is_an_encounter_though_the_model_missed_it(bench):
    plant(bench, {"2024-01-01 10:00": recording(60)})
    answer(bench, frame(30), "yes")
    (encounter,) = bench.items("/encounters")
    assert [encounter[name] for name in ("duration_s", "confirmed_s", "detections", "top_score")] == [3, 3, 0, None]


def test_a_second_answer_replaces_ones_own_and_a_dispute_settles_nothing(bench):
    plant(bench, {"2024-01-01 10:00": recording(60, tonal=[(30, 3)])})
    answer(bench, frame(30), "yes")
    answer(bench, frame(30), "no", reviewer="a")
    assert runs(bench) == []
    (disputed,) = answer(bench, frame(30), "yes", reviewer="B")
    assert (disputed["answer"], disputed["verdict"], runs(bench)) == ("yes", "unsure", [(30, 3, "unreviewed")])


def test_another_class_goes_with_the_answer_that_named_it(bench):
    plant(bench, {"2024-01-01 10:00": recording(60, clicks=[(30, 3)])})
    answer(bench, frame(30), "no", other_class="clicks")
    assert runs(bench) == [(30, 3, "confirmed")]
    answer(bench, frame(30, duration_s=0.8), "unsure")
    assert runs(bench) == [(30, 3, "confirmed")], "another model's shorter frame is another question"
    answer(bench, frame(30), "yes")
    assert runs(bench) == [(30, 3, "unreviewed")]


def test_a_plain_no_withdraws_a_named_class_only_as_a_correction_in_the_same_queue(bench):
    plant(bench, {"2024-01-01 10:00": recording(9)})

    def named():
        return [each["class"] for each in bench.items("/reviews") if each["answer"] == "yes"]

    request = {"site": "Tolsta", "class": "tonal"}
    bench.http.post("/reviews/samples", json=request)
    answer(bench, frame(3), "no", other_class="seal", queue="random")
    answer(bench, frame(3), "no", queue="teach")
    bench.http.post("/reviews/samples", json=request)
    answer(bench, frame(3), "no", queue="random")
    assert named() == ["seal"]
    answer(bench, frame(3), "no", other_class="boat", queue="teach")
    assert named() == ["boat"]
    answer(bench, frame(3), "no", queue="teach")
    assert named() == []


def test_reviews_survive_new_settings_a_new_model_a_touch_and_a_rename(whistles):
    bench, expected = whistles, [(3, 3, "confirmed"), (9, 3, "unreviewed")]
    answer(bench, frame(3), "yes")
    answer(bench, frame(6), "no")
    bench.change(thresholds={"tonal": 0.5}, timezone="+01:00")
    assert runs(bench, class_="tonal") == expected
    assert bench.items("/reviews", end="2024-01-01T09:00:05Z")[-1]["start"] == "2024-01-01T09:00:03Z"
    bench.http.post("/models", content=other_model())
    bench.run(model="second")
    assert runs(bench, class_="tonal", model="second") == expected
    os.utime(bench.folder / NAME, (1, 1))
    bench.run()
    (bench.folder / NAME).rename(bench.folder / "b_20240101_100000.wav")
    bench.run()
    assert runs(bench, class_="tonal") == expected


def test_reviews_do_not_pass_to_other_audio_under_the_same_name(whistles):
    answer(whistles, frame(6), "no")
    scene(whistles.folder / NAME, 15, ("tonal", 3, 9), seed=5)
    whistles.run()
    assert runs(whistles, class_="tonal") == [(3, 9, "unreviewed")]
    assert "1 reviews are left out" in whistles.get("/reviews")["notes"][0]


def test_a_review_made_while_settings_wait_is_applied_with_them(whistles):
    whistles.http.patch("/deployments/1", json={"skip_s": 1})
    answer(whistles, frame(3), "no")
    whistles.work()
    assert runs(whistles, class_="tonal") == [(6, 6, "unreviewed")]


def test_the_export_is_a_table_of_labels_for_training(whistles, tmp_path):
    answer(whistles, frame(3), "yes", reviewer="=cmd()")
    answer(whistles, frame(0), "no", other_class="Seal Scarer")
    exported = whistles.http.get("/exports/reviews.csv").content
    assert pd.read_csv(io.BytesIO(exported)).reviewer[0] == "'=cmd()"
    (tmp_path / "reviews.csv").write_bytes(exported)
    labels = read_labels([tmp_path / "reviews.csv"], PRIORITY, LabelOptions(names=["seal_scarer"]), new_classes=True)
    assert [(each.start, each.verdicts) for each in cut(labels, 3, 3)] == [
        (0, {"tonal": 0, "seal_scarer": 1}),
        (144_000, {"tonal": 1}),
    ]
    assert len(whistles.items("/reviews", class_="seal_scarer")) == 1


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"recording": 99}, "no recording 99"),
        ({"first_sample": 13 * 48_000}, "ends 15 s into"),
        ({"channel": 2}, "no audio on that channel"),
        ({"queue": "random"}, "in no random sample"),
        ({"other_class": "boat"}, "goes with the answer no"),
        ({"class": "<b>"}, "class"),
        ({"reviewer": " "}, "reviewer"),
    ],
)
def test_a_review_of_nothing_is_refused(whistles, changes, cause):
    response = whistles.http.post("/reviews", json=frame(3) | {"answer": "yes", "reviewer": "A"} | changes)
    assert (response.is_client_error, cause in response.json()["detail"]) == (True, True)


def test_the_confirm_queue_offers_the_best_frame_of_each_positive_hour_until_one_is_confirmed(bench):
    busy = recording(tonal=[(0, 120, 0.6), (30, 3, 0.9), (60, 3, 0.8)])
    files = {"2024-01-01 10:00": busy, "2024-01-01 11:00": recording(tonal=[(0, 3)]), "2024-01-01 12:00": busy}
    plant(bench, files, thresholds={"tonal": 0.5})
    first, second = queue(bench, "confirm")
    assert [each["start"][11:] for each in (first, second)] == ["10:00:30Z", "12:00:30Z"]
    assert len(queue(bench, "confirm", bin="day")) == 1
    answer(bench, first, "no")
    answer(bench, second, "yes")
    assert [each["start"][11:] for each in queue(bench, "confirm")] == ["10:01:00Z"]


def test_the_teach_queue_takes_detected_and_doubtful_frames_from_every_file_in_turn(bench):
    mixed = recording(60, tonal=[(0, 3, 0.999), (30, 3, 0.45), (45, 3, 0.01)])
    plant(bench, {"2024-01-01 10:00": mixed, "2024-01-01 11:00": mixed}, thresholds={"tonal": 0.5})
    items = queue(bench, "teach")
    assert [each["offset_s"] for each in items] == [0, 0, 30, 30]
    answer(bench, items[0], "yes")
    assert sorted(map(str, queue(bench, "teach"))) == sorted(map(str, items[1:]))


def test_a_second_reviewer_relabels_blind_and_agreement_is_reported(bench):
    plant(bench, {"2024-01-01 10:00": recording(60)})
    firsts, seconds = ["yes"] * 5 + ["no"] * 5, ["yes"] * 4 + ["no"] * 6
    for number, verdict in enumerate(firsts):
        answer(bench, frame(3 * number), verdict)
    assert queue(bench, "blind", reviewer="a") == []
    for item in queue(bench, "blind", reviewer="B"):
        assert item["score"] is None and "answer" not in item
        answer(bench, item, seconds[int(item["offset_s"]) // 3], reviewer="B", queue="blind")
    (row,) = bench.items("/accuracy", class_="tonal")
    assert (row["relabelled"], row["agreement"], row["kappa"]) == (10, 0.9, 0.8)


@pytest.mark.slow
def test_the_random_sample_gives_weighted_precision_and_recall_and_a_threshold(bench):
    # 40 sure frames that are right, 80 doubtful ones that are wrong, and 20 weak ones that hold whistles all the same.
    scores = [(0, 120, 0.99), (120, 240, 0.6), (360, 60, 0.3)]
    plant(bench, {"2024-01-01 10:00": recording(tonal=scores)}, thresholds={"tonal": 0.5})
    request = {"site": "tolsta", "class": "TONAL", "per_stratum": 15, "seed": 1}
    assert bench.http.post("/reviews/samples", json=request).json()["frames"] == [260, 0, 0, 20, 80, 0, 40]
    for number in range(100, 110):  # chosen, so they must not count
        answer(bench, frame(3 * number), "no", queue="teach")
    items = queue(bench, "random", limit=500)
    assert (len(items), {each["score"] for each in items}) == (60, {None})
    for item in items:
        present = item["offset_s"] < 120 or 360 <= item["offset_s"] < 420
        answer(bench, item, "yes" if present else "no", queue="random")
    assert {each["chance"] for each in bench.items("/reviews")} == {None, 15 / 260, 15 / 20, 15 / 80, 15 / 40}
    (row,) = bench.items("/accuracy", class_="tonal")
    assert (row["precision"]["value"], row["recall"]["value"]) == pytest.approx((40 / 120, 40 / 60))
    assert row["recall"]["low"] < 0.5, "fifteen frames cannot show that the other 245 are empty"
    assert (row["wanted_threshold"], row["precision_there"]["value"]) == (0.99, 1)
    bench.change(thresholds={"tonal": row["wanted_threshold"]})
    assert [run[:2] for run in runs(bench)] == [(0, 120)]
    assert "reviewed for tonal at Tolsta" in str(bench.get("/presence")["notes"])
    assert bench.items("/rates", class_="tonal,clicks")[0]["validation"] == "unvalidated"
    report = bench.http.get("/exports/report.html").text
    assert "Accuracy at this site" in report and "Confirmed by a reviewer" in report
    bench.http.post("/reviews/samples", json=request | {"seed": 2})
    assert bench.items("/rates", class_="tonal")[0]["validation"] == "unvalidated", "the new sample has no answers"


def test_after_going_back_to_a_model_answers_count_for_its_own_sample(whistles):
    bench, request = whistles, {"site": "Tolsta", "class": "tonal"}
    bench.http.post("/reviews/samples", json=request)
    bench.http.post("/models", content=other_model())
    bench.run(model="second")
    bench.change(model="second")
    bench.http.post("/reviews/samples", json=request)
    bench.change(model="default")
    first, *rest = queue(bench, "random")
    answer(bench, first, "yes", queue="random")
    assert queue(bench, "random") == rest
    assert bench.items("/accuracy", class_="tonal")[0]["reviewed"] == 1


def test_the_random_queue_passes_over_frames_whose_audio_has_gone(whistles):
    whistles.http.post("/reviews/samples", json={"site": "Tolsta", "class": "tonal"})
    path, drawn = whistles.folder / NAME, queue(whistles, "random")
    os.utime(path, (1, 1))
    whistles.run()
    assert queue(whistles, "random") == drawn != []
    scene(path, 15, seed=5)
    whistles.run()
    assert queue(whistles, "random") == []
    whistles.http.post("/reviews/samples", json={"site": "Tolsta", "class": "tonal"})
    path.write_text("not audio")
    whistles.run()
    assert queue(whistles, "random") == []


def test_a_mistake_in_asking_for_a_queue_gets_a_message(bench):
    plant(bench, {"2024-01-01 10:00": recording(60)})
    for mistake, cause in [
        ("start=2024-02-01T00:00Z&end=2024-01-01T00:00Z", "later than start"),
        ("class=clicks", "given more than once"),
    ]:
        response = bench.http.get(f"/reviews/queue?site=Tolsta&queue=confirm&class=tonal&{mistake}")
        assert (response.status_code, cause in response.text) == (422, True)
    assert bench.http.get("/app/parts/queue?site=Tolsta&class=,tonal").is_success
