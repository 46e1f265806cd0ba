import pytest

from tests.exports.report.test_report import report, words
from tests.support.planted import plant, recording
from tests.support.reviewing import answer, queue

REQUEST = {"site": "Tolsta", "class": "tonal", "per_stratum": 15, "seed": 1}
# Four strata: 40 sure frames, 80 doubtful ones, 20 under the threshold, and the empty rest.
SCORES = [(0, 120, 0.99), (120, 240, 0.6), (360, 60, 0.3)]


@pytest.fixture
def drawn(bench):
    plant(bench, {"2024-01-01 10:00": recording(tonal=SCORES)}, thresholds={"tonal": 0.5})
    bench.http.post("/reviews/samples", json=REQUEST)
    return queue(bench, "random", limit=500)


def review(bench, items, *, present_until_s):
    for item in items:
        answer(bench, item, "yes" if item["offset_s"] < present_until_s else "no", queue="random")


def stated(bench, classes="tonal"):
    (row,) = bench.items("/rates", class_=classes)
    return row["validation"], row["failed_classes"]


def test_a_few_wrong_frames_fail_a_class_and_every_answer_says_so(bench, drawn):
    review(bench, drawn[:8], present_until_s=0)
    assert stated(bench) == ("unvalidated", None), "the interval still reaches past a half"
    review(bench, drawn[8:24], present_until_s=0)
    assert stated(bench) == stated(bench, "tonal,clicks") == ("failed", "tonal")
    assert stated(bench, "clicks") == ("unvalidated", None)
    note = "failed validation for tonal at Tolsta: in a random sample of 24 reviewed frames its precision is 0%"
    for path in ("/presence", "/patterns", "/hourly", "/encounters", "/accuracy"):
        page = bench.get(path)
        assert "failed" in {row["validation"] for row in page["items"]} and note in str(page["notes"]), path
    for path in ("/detections", "/sites/Tolsta", "/exports/detections.csv"):
        assert note in bench.http.get(path).text, path
    assert note.replace("tonal", "“Whistles and calls”") in words(
        bench.http.get("/app/parts/presence?site=Tolsta").text
    )
    assert "failed" not in str(bench.get("/detections", class_="clicks")["notes"])
    assert "Tolsta Whistles and calls failed validation" in words(bench.http.get("/app/parts/home").text)
    beside = "Whistles and calls failed validation: precision 0%"
    assert f"100.0% 1 of 1 {beside}" in words(bench.http.get("/app/parts/presence?site=Tolsta").text)
    assert f"Tolsta Toothed whales {beside} 20 min 100.0%" in words(report(bench))


@pytest.mark.slow
def test_a_failure_follows_the_threshold_and_outlasts_a_new_draw_and_a_new_deployment(bench, drawn):
    review(bench, drawn[:50], present_until_s=120)
    assert stated(bench)[0] == "failed"
    for threshold, expected in [(0.9, "reviewed"), (0.999, "unvalidated"), (0.5, "failed")]:
        bench.change(thresholds={"tonal": threshold})
        assert stated(bench)[0] == expected
    plant(bench, {"2024-02-01 10:00": recording(60)}, "later", thresholds={"tonal": 0.5})
    assert bench.items("/rates", class_="tonal", deployment=2)[0]["validation"] == "unvalidated"
    bench.http.post("/reviews/samples", json=REQUEST | {"seed": 2})
    assert stated(bench)[0] == "failed"
    again = queue(bench, "random", limit=50)
    review(bench, again[:49], present_until_s=360)
    assert stated(bench)[0] != "reviewed"
    review(bench, again[49:], present_until_s=360)
    assert stated(bench)[0] == "reviewed"


def test_a_stratum_that_nobody_could_judge_hides_no_failure(bench, drawn):
    review(bench, [item for item in drawn if item["offset_s"] < 360][:16], present_until_s=0)
    (row,) = bench.items("/accuracy", class_="tonal")
    assert (row["validation"], row["precision"]["value"], row["recall"]) == ("failed", 0, None)
