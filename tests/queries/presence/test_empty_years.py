"""The cost of an answer follows the recordings, and not the years between or around them."""

import pytest

from seasift.core import calendar
from seasift.queries.levels import statistics
from seasift.queries.presence import encounters
from tests.exports.report.test_report import figures, report
from tests.support.planted import plant, recording

CENTURIES = {"start": "1900-01-02T00:00:00Z", "end": "2199-01-01T00:00:00Z"}
# The last file runs into the next day.
EARLY, LATE = ["2000-01-01 10:00"], ["2020-06-01 10:00", "2020-06-01 23:59"]


@pytest.fixture(params=["two deployments", "one deployment"])
def site(bench, request):
    def files(starts):
        return dict.fromkeys(starts, recording(120, tonal=[(0, 120)]))

    if request.param == "two deployments":
        plant(bench, files(EARLY), "early")
        plant(bench, files(LATE), "late")
    else:
        plant(bench, files([*EARLY, *LATE]), stray_dates="accept")
    return bench


def test_no_answer_works_through_the_empty_years(site, monkeypatch):
    def note(owner, name, period_of):
        def noted(*given):
            days.append((period_of(*given)[1] - period_of(*given)[0]) / 86_400e6)
            return original(*given)

        original = getattr(owner, name)
        monkeypatch.setattr(owner, name, noted)

    days = []
    note(calendar.Days, "edges", lambda own, kind: (own.start_us, own.end_us))
    note(statistics, "read_minutes", lambda *given: given[-2:])
    note(encounters, "read_detections", lambda *given: given[-2:])
    tables = ["presence", "hourly", "rates", "patterns", "levels", "encounters"]
    asked = [(f"/exports/{name}.csv", CENTURIES) for name in tables]
    asked += [("/exports/report.html", CENTURIES), ("/levels", CENTURIES | {"bin": "all"})]
    asked += [(f"/app/parts/{name}", {"from": "1900-01-02"}) for name in ("presence", "levels")]
    asked += [("/reviews/queue", CENTURIES | {"queue": "confirm", "class": "vessel"})]
    for path, parameters in asked:
        days.clear()
        assert site.http.get(path, params=parameters | {"site": "Tolsta"}).is_success
        assert 0 < max(days) <= 31 and len(days) < 1000, path


def test_both_ends_are_counted_once_and_the_gap_is_named(site):
    page = site.get("/presence", class_="tonal", **CENTURIES)
    heard = [each["start"][:13] for each in page["items"] if each["status"] == "detected"]
    assert heard == ["2000-01-01T10", "2020-06-01T10", "2020-06-01T23", "2020-06-02T00"]
    assert "1900-01-02 to 2000-01-01, 2000-01-01 to 2020-06-01, 2020-06-02 to 2199-01-01" in page["notes"][-1]
    assert site.items("/presence", class_="tonal", limit=11, **CENTURIES) == page["items"]

    effort_s = site.get("/sites/Tolsta")["classes"]["tonal"]["effort_s"]
    for kind in ("minute", "hour", "day", "month"):
        assert site.items("/rates", class_="tonal", bin=kind)[0]["effort_s"] == effort_s
    for kind in ("minute", "hour", "month", "all"):
        assert sum(each["measured_s"] for each in site.items("/levels", bin=kind, limit=3)) == effort_s
    assert sum(each["detected_s"] for each in site.items("/encounters", limit=1)) == effort_s
    drawn = [name for name in figures(report(site)) if "vessel" in name]
    assert drawn == [f"site-1-vessel-{year}-{kind}" for year in (2000, 2020) for kind in ("hours", "days")]


def test_empty_bins_keep_their_rows_where_they_are_few(site):
    def statuses(**parameters):
        page = site.get("/presence", class_="tonal", **parameters)
        assert "too many" not in page["notes"][-1]
        return [each["status"] for each in page["items"]]

    assert statuses(bin="month") == ["detected", *["no_effort"] * 244, "detected"]
    assert statuses(start="2010-01-01T00:00:00Z", end="2010-01-02T00:00:00Z") == ["no_effort"] * 24
    assert statuses(bin="day", start="2020-06-01T00:00:00Z", end="2020-06-05T00:00:00Z")[2:] == ["no_effort"] * 2
