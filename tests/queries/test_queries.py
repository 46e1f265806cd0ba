import json

import pytest

from seasift.queries.answers import ANSWERS
from seasift.schemas.views import adapter_for, dump
from tests.support.planted import plant, recording
from tests.support.scenes import scene


@pytest.fixture
def site(bench):
    """Two deployments of one site with the same times, so that every key has ties; and another site."""
    for seed, name in enumerate(["north", "south"]):
        scene(bench.root / name / "a_20240101_000000.wav", 18, ("tonal", 3, 9), ("clicks", 15, 3), seed=seed)
        scene(bench.root / name / "a_20240101_010000.wav", 9, ("clicks", 3, 3), seed=2 + seed)
        scene(bench.root / name / "undated.wav", 3)
        bench.run(bench.root / name)
    bench.run(bench.root / "north", site="Stanton")
    return bench


def test_every_size_of_page_gives_the_same_rows_once_and_in_order(site):
    for deployment in (1, 2):  # every class now starts with every file
        site.change(deployment, thresholds=dict.fromkeys(["tonal", "clicks", "vessel"], 1e-30))
    for path, count in (("/detections", 12), ("/recordings", 6)):
        whole = site.items(path, site="tolsta")
        assert len({each["id"] for each in whole}) == len(whole) == count
        assert [each["start"] for each in whole] == sorted((each["start"] for each in whole), key=str)
        for limit in (1, 2, 5, 6):
            assert site.items(path, site="tolsta", limit=limit) == whole


def test_rows_hold_the_types_that_their_views_declare(site):
    """Nothing converts a row's fields, so an int in a float's place would be written differently."""
    for name, answer in ANSWERS.items():
        with site.database() as session:
            items = answer.read(session, answer.query()).items
        assert items or name in {"reviews", "encounters"}
        for item in items[:10]:
            converted = adapter_for(answer.view).validate_python(dump(item))
            assert json.dumps(dump(item), default=str) == json.dumps(dump(converted), default=str), name


def test_filters(site):
    def count(**filters):
        return len(site.detections(**filters))

    assert (count(), count(site="Stanton"), count(deployment=2)) == (9, 3, 3)
    assert (count(class_="clicks"), count(class_="Tonal, clicks,tonal"), count(class_=["tonal", "vessel"])) == (6, 9, 3)
    assert count(class_="", start="", end="", min_score="", limit="", cursor="") == 9
    best = max(each["score"] for each in site.detections())
    assert {each["score"] for each in site.detections(min_score=best)} == {best}

    # The whistle lasts from 3 to 12 s, and periods are half-open.
    whistles = {"deployment": 1, "class_": "tonal"}
    assert count(**whistles, start="2024-01-01T00:00:11Z") == count(**whistles, end="2024-01-01T01:00:04+01:00") == 1
    assert count(**whistles, start="2024-01-01T00:00:12Z") == count(**whistles, end="2024-01-01T00:00:03Z") == 0
    assert len(site.recordings(deployment=1, start="2024-01-01T00:00:17Z", end="2024-01-01T01:00:00Z")) == 1
    assert list(site.recordings(deployment=1, start="2024-01-01T00:00:18Z")) == ["a_20240101_010000.wav"]
    assert list(site.recordings(state="skipped")) == ["undated.wav"]


def test_a_site_counts_a_second_once(site):
    totals = site.get("/sites/tolsta")
    assert totals["classes"]["tonal"] == {"effort_s": 27, "detected_s": 9, "detections": 2}
    assert totals["overlap_s"] == 27
    assert "Deployments 1 and 2 overlap" in totals["notes"][-1]
    summary = site.recordings(deployment=1)["a_20240101_000000.wav"]["classes"]["tonal"]
    assert (summary["effort_s"], summary["frames_detected"], summary["share"]) == (18, 3, 0.5)


def test_what_is_unknown_is_an_error_that_lists_what_is_known(site):
    for query, hint in {
        "site=Tolst": "Stanton, Tolsta",
        "class=click": "tonal, clicks, vessel",
        "species=clicks": "class",
        "model=birdnet": site.job()["model"],
        "site=Stanton&deployment=1": "Known deployments: 3",
        "deployment=1&deployment=2": "more than once",
        "start=2024-01-01T00:00:00": "no time zone",
        "start=2024-01-02T00:00:00Z&end=2024-01-01T00:00:00Z": "later than",
        "cursor=abc": "next",
        "limit=10001": "10000",
    }.items():
        response = site.http.get(f"/detections?{query}")
        assert response.status_code == 422, query
        assert hint in response.json()["detail"], query


def test_an_empty_list_says_when_nothing_was_listened_to(bench):
    scene(bench.folder / "a_20240101_000000.wav", 3)
    bench.run()
    assert (
        "no effort for clicks in this period"
        in bench.get("/detections", class_="clicks", end="2024-01-01T00:00:00Z")["notes"][0]
    )
    bench.change(in_water_start="2025-01-01T00:00:00Z")
    assert "no effort for tonal, clicks, vessel" in bench.get("/detections")["notes"][0]
    assert bench.items("/recordings")[0]["flags"] == ["not_counted"]


def test_an_unfinished_job_does_not_pass_for_absence(bench):
    scene(bench.folder / "a_20240101_000000.wav", 3)
    bench.post()
    for _ in ("before the scan", "before the file"):
        assert "not fully analysed" in bench.get("/detections", site="Tolsta")["notes"][0]
        bench.work(1)
    assert bench.get("/detections", site="Tolsta") == {"items": [], "next": None, "notes": []}


def test_a_min_score_too_small_for_a_stored_score_keeps_everything(bench):
    plant(bench, {"2024-01-01 10:00": recording(60, tonal=[(0, 9)])})
    assert len(bench.detections(min_score=1e-50)) == 1
    assert "tonal" in bench.http.get("/exports/audacity.txt?min_score=1e-50&file=a_20240101_100000.wav").text


def test_deployments_that_overlap_only_in_a_last_file_are_noted(bench):
    plant(bench, {"2024-01-01 09:00": recording(), "2024-01-01 10:00": recording()})
    plant(bench, {"2024-01-01 10:10": recording(60), "2024-01-01 11:00": recording(60)}, "b")
    plant(bench, {"2024-01-01 11:01": recording()}, "straight after")
    assert [note[:27] for note in bench.get("/detections")["notes"]] == ["Deployments 1 and 2 overlap"]
