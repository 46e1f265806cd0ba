"""Marking periods and bands as unusable, through the API."""

import shutil

from tests.services.test_teaching import answer_files, next_round, record
from tests.support.in_process import add_model
from tests.support.planted import plant, recording
from tests.support.reviewing import answer, queue

URL = "/deployments/1/unusable"
VISIT = {"start": "2024-01-01T11:01:00+01:00", "end": "2024-01-01T10:02:00Z", "reason": "service visit"}


def send(bench, method, path="", status=202, **body):
    response = bench.http.request(method, URL + path, json=body or None)
    assert response.status_code == status, response.text
    bench.work()
    return response.json()


def notes(bench, path, **parameters):
    return " ".join(bench.get(path, **parameters)["notes"])


def test_a_period_leaves_effort_and_levels_until_it_is_changed_or_removed(bench):
    loud = recording(240, tonal=[(30, 120)])
    loud.segments[0].levels[-3, 1:] = 1e-2
    plant(bench, {"2024-01-01 10:00": loud})
    shutil.rmtree(bench.folder)

    def figures():
        (hour,), (level,) = bench.items("/hourly"), bench.items("/levels")
        assert hour["level_63hz_dbfs"] == level["bands"]["63"]
        tonal = hour["classes"]["tonal"]
        return tonal["effort_s"], tonal["detected_s"], level["measured_s"], level["bands"]["63"]

    assert figures() == (240, 120, 240, -26.02)
    part = send(bench, "POST", **VISIT)
    assert (part["id"], part["start"]) == (1, "2024-01-01T10:01:00Z")
    assert send(bench, "POST", **VISIT) == part and bench.items(URL) == [part]
    assert figures() == (180, 60, 150, -60), "the half minute before it hears its first half second"
    assert [(each["offset_s"], each["duration_s"]) for each in bench.detections()] == [(30, 30), (120, 30)]
    assert all("service visit" in notes(bench, path) for path in ("/levels", "/presence", "/detections"))
    assert "service visit" not in notes(bench, "/presence", start=VISIT["end"])
    send(bench, "PATCH", "/1", end="2024-01-01T10:02:01Z")
    assert figures() == (177, 57, 90, -60), "a frame or a minute counts only if all of it does"
    send(bench, "PATCH", "/1", start=None, end="2024-01-01", timezone="Europe/Lisbon")
    assert bench.items(URL)[0]["end"] == "2024-01-02T00:00:00Z"
    assert (bench.items("/levels"), bench.items("/recordings")[0]["flags"]) == ([], ["not_counted"])
    assert {each["status"] for each in bench.items("/presence")} == {"no_effort"}
    send(bench, "POST", low_hz=30_000, reason="interference")
    send(bench, "DELETE", "/1")
    send(bench, "DELETE", "/1", 404)
    assert figures() == (240, 120, 240, -26.02)
    assert [each["id"] for each in bench.items(URL)] == [2]


def test_a_period_is_in_true_time_and_holds_for_every_model(bench):
    record(bench, 1)
    other = add_model(bench)
    bench.run(model=other)
    bench.change(clock_offset_s=3600, unusable=[{"end": "2023-12-31T23:00:03Z", "reason": "on deck"}])
    assert [bench.items("/recordings", **asked)[0]["effort_s"] for asked in ({}, {"model": other})] == [6, 6]


def test_a_band_leaves_levels_and_not_effort(bench):
    plant(bench, {"2024-01-01 10:00": recording(180)})
    send(bench, "POST", high_hz=20, reason="strum")
    send(bench, "POST", low_hz=50, high_hz=50, reason="mains")
    send(bench, "POST", **VISIT | {"low_hz": 120, "high_hz": 130})
    minutes = bench.items("/levels", bin="minute", high_hz=315)
    assert [name for name, level in minutes[1]["bands"].items() if level is None] == [
        "10",
        "12.5",
        "16",
        "20",
        "50",
        "125",
    ]
    # Eleven bands of -60 dB are left between 22.4 and 354.8 Hz.
    assert [(each["bands"]["125"], each["broadband_db"]) for each in minutes] == [
        (None, None),
        (None, None),
        (-60, -49.59),
    ]
    (whole,) = bench.items("/levels", bin="all", high_hz=315)
    assert (whole["broadband_db"], whole["low_hz"], whole["omitted_bands"]) == (-49.59, 22.4, ["50"])
    (during,) = bench.items("/levels", high_hz=315, start=VISIT["start"], end=VISIT["end"])
    assert (during["broadband_db"], during["omitted_bands"]) == (-50, ["50", "125"])
    assert (bench.items("/hourly", high_hz=315)[0]["level_dbfs"], bench.effort_s()) == (-49.59, 180)
    assert all("up to 20 Hz: strum" in notes(bench, path) for path in ("/levels", "/hourly"))
    assert "up to 20 Hz, at all times (strum)" in bench.http.get("/exports/report.html?site=Tolsta").text


def test_frames_that_were_drawn_before_a_mark_leave_the_queues_and_the_estimate(bench):
    plant(bench, {"2024-01-01 10:00": recording(180, tonal=[(0, 120)])})
    bench.http.post("/reviews/samples", json={"site": "Tolsta", "class": "tonal", "per_stratum": 15})
    drawn = queue(bench, "random", limit=50)
    usable = [each for each in drawn if not 60 <= each["offset_s"] < 120]
    assert len(usable) < len(drawn)
    send(bench, "POST", **VISIT)
    assert queue(bench, "random", limit=50) == usable
    send(bench, "DELETE", "/1")
    for each in drawn:
        answer(bench, each, "yes" if each["offset_s"] < 60 else "no", queue="random")
    before = bench.items("/accuracy", class_="tonal")[0]
    send(bench, "POST", **VISIT)
    after = bench.items("/accuracy", class_="tonal")[0]
    assert (before["precision"]["value"] < 1, after["precision"]["value"], after["reviewed"]) == (True, 1, len(usable))
    assert len(queue(bench, "blind", reviewer="B", limit=50)) == len(usable)
    assert len(bench.items("/reviews")) == len(drawn)


def test_search_and_teaching_pass_over_a_period(bench):
    record(bench)
    answer_files(bench)

    def seen():
        matches = bench.get("/search", site="Tolsta", recording=1, offset_s=0, limit=50)["items"]
        taught = next_round(bench)
        clicks = [each for each in matches + taught["items"] if each["start"] == "2024-01-01T05:00:00Z"]
        return taught["frames"], taught["frames_detected"], len(clicks)

    assert seen() == (18, 6, 2)
    send(bench, "POST", start="2024-01-01T05:00:00Z", end="2024-01-01T05:00:03Z", reason="knock")
    assert seen() == (17, 5, 0)


def test_bad_marks_are_refused_in_words_and_change_nothing(bench):
    plant(bench, {"2024-01-01 10:00": recording(60)})
    for fields, words in (
        ({"start": "2024-01-01"}, "give its timezone"),
        ({"start": "2024-01-01T10:00", "timezone": "UTC"}, "has no time zone"),
        ({"start": VISIT["end"], "end": VISIT["start"]}, "later than start"),
        ({"low_hz": 50, "high_hz": 20}, "below low_hz"),
        ({"low_hz": -1}, "low_hz"),
        ({"low_hz": 5, "reason": " "}, "reason"),
        ({}, "give a period"),
    ):
        assert words in str(send(bench, "POST", "", 422, **{"reason": "x"} | fields))
    assert "reason" in str(send(bench, "POST", "", 422, low_hz=5))
    assert bench.items(URL) == []
    assert bench.http.get("/deployments/2/unusable").status_code == 404
