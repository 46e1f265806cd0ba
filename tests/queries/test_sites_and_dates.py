import csv

import pytest
from pydantic import ValidationError

from seasift.queries.answers import ANSWERS
from seasift.schemas.filters import Filters
from tests.support.planted import plant, recording


def test_several_sites_in_one_question(bench):
    for number, name in enumerate(["A", "B", "C", "Bay, North", "A,C"]):
        plant(bench, {"2024-01-01 10:00": recording(60, tonal=[(0, 30)])}, str(number), site=name)

    def sites(path, given):
        return {each["site"] for each in bench.items(path, site=given)}

    for name in [*ANSWERS.keys() - {"reviews"}, "deployments"]:
        assert sites(f"/{name}", ["A", "b"]) == {"A", "B"}, name
    assert sites("/rates", "A, b,") == {"A", "B"}
    assert sites("/rates", ["bay, north", "B,C"]) == {"Bay, North", "B", "C"}
    assert sites("/rates", "A,C") == {"A,C"}
    assert len(bench.items("/detections", site=["A", "a,A"])) == 1
    text = bench.http.get("/exports/hourly.csv?site=A&site=B").content.decode("utf-8-sig")
    assert [row["site"] for row in csv.DictReader(text.splitlines())] == ["A", "B"]

    for path, hint in {
        "/rates?site=B,Bay, North": "holds a comma",
        "/rates?site=B,A,C": "holds a comma",
        "/rates?site=A&site=D": "Unknown site 'D'",
        "/rates?site=,": "Unknown site ','",
        "/rates?bin=day&bin=hour": "exactly one",
        "/reviews/queue?site=A&site=B&class=tonal": "exactly one",
        "/reviews/queue?site=A,B&class=tonal": "exactly one site",
        "/reviews/queue?site=A&class=tonal&class=clicks": "exactly one",
        "/app/site?site=A&class=tonal&class=clicks": "exactly one",
        "/app/parts/levels?site=A,B": "exactly one site",
        "/sites/A,B": "exactly one site",
    }.items():
        response = bench.http.get(path)
        assert (response.status_code, hint in response.text) == (422, True), path
    assert "exactly one site" in bench.http.post("/adapt", json={"site": "A,B"}).text


@pytest.mark.parametrize(
    ("zone", "day", "start", "end"),
    [
        ("UTC", "2019-03-05", "03-05 00:00", "03-06 00:00"),
        ("Asia/Kolkata", "20190305", "03-04 18:30", "03-05 18:30"),
        ("Europe/London", "2019-03-31", "03-31 00:00", "03-31 23:00"),
        ("America/Santiago", "2019-09-08", "09-08 04:00", "09-09 03:00"),  # it had no midnight
    ],
)
def test_a_date_is_its_whole_day_in_the_zone(zone, day, start, end):
    query = Filters(start=day, end=day, timezone=zone)
    assert (f"{query.start:%m-%d %H:%M}", f"{query.end:%m-%d %H:%M}") == (start, end)


@pytest.mark.parametrize(
    ("given", "hint"),
    [
        ({"start": "2019-03-05T00:00", "timezone": "Europe/London"}, "no time zone"),
        ({"start": "2019-03-06", "end": "2019-03-05"}, "later than"),
        ({"end": "2019-02-30"}, "not a day"),
        ({"end": "9999-12-31"}, "2199"),
        ({"end": "2019-03"}, "ISO 8601"),
        ({"end": "2019-03-05", "timezone": "BST"}, "one meaning"),
    ],
)
def test_what_is_unclear_is_refused(given, hint):
    with pytest.raises(ValidationError, match=hint):
        Filters(**given)


def test_every_answer_reads_dates_in_the_zone_and_says_how(bench):
    starts = ("2024-06-01 22:00", "2024-06-01 23:00", "2024-06-02 22:00", "2024-06-02 23:00")
    plant(bench, dict.fromkeys(starts, recording(60, tonal=[(0, 30)])))
    dates = {"start": "2024-06-02", "end": "2024-06-02", "timezone": "Europe/London"}
    instants = dates | {"start": "2024-06-01T23:00Z", "end": "2024-06-02T23:00Z"}
    note = (
        "Dates are read in Europe/London: the period begins with 2024-06-02 (at 2024-06-01T23:00:00Z) "
        "and includes all of 2024-06-02 (until 2024-06-02T23:00:00Z)."
    )
    assert len(bench.items("/detections", **dates)) == 2
    for name in ANSWERS.keys() - {"accuracy"}:
        by_date, by_instant = bench.get(f"/{name}", **dates), bench.get(f"/{name}", **instants)
        assert by_date["items"] == by_instant["items"], name
        assert set(by_date["notes"]) - set(by_instant["notes"]) == {note}, name
    assert note in bench.http.get("/exports/rates.csv", params=dates).text
    assert bench.get("/reviews/queue", site="Tolsta", class_="tonal", queue="confirm", **dates)["items"]
