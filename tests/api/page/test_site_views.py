"""The Presence and Exports views, as far as they can be checked without a browser."""

import html
import re

from tests.exports.report.test_report import words
from tests.support.planted import plant, recording


def links(page):
    return [html.unescape(each) for each in re.findall(r'href="([^"]+)"', page)]


def test_exports_take_the_class_that_presence_shows_and_each_choice_that_they_can(bench):
    plant(bench, {"2024-01-01 10:00": recording(60, tonal=[(0, 30)], vessel=[(0, 30)])})
    (tab,) = (each for each in links(bench.http.get("/app/site?site=Tolsta").text) if "/app/exports" in each)
    view = bench.http.get(f"{tab}&per=day&gap_s=45&max_s=90&to=2024-01-01&also=Gone&statistics=max,l95")
    offered = {each.partition("?")[0].removeprefix("/exports/"): each for each in links(view.text)}
    rows = bench.http.get(offered["detections.csv"]).text.splitlines()[1:]
    assert [row.split(",")[2] for row in rows] == ["tonal"]
    assert "bin=day" in offered["presence.csv"] and "end=2024-01-01" in offered["presence.csv"]
    assert "gap_s=45" in offered["encounters.csv"] and "max_s=90" in offered["clips.zip"]
    tables = [url for name, url in offered.items() if name.endswith(".csv") and name != "pamscapes.csv"]
    assert len(tables) > 10 and [url for url in tables if not bench.http.get(url).is_success] == []
    assert "Gone" not in offered["report.html"]
    assert [row.split(",")[5] for row in bench.http.get(offered["levels.csv"]).text.splitlines()[1:]] == ["max", "L95"]
    assert "statistic=" not in offered["pamscapes.zip"]


def test_a_bad_zone_or_period_comes_with_a_form_to_correct_it(bench):
    for path, typed, message in (
        ("site", "timezone=BST", "Time zone: 'BST' is not a time zone"),
        ("exports", "from=2024-02-01&to=2024-01-01", "From is later than To."),
        ("review", "from=0024-01-01", "From must be a day between 1900 and 2199"),
        ("exports", "max_s=500", "Longest clip, s must be at most 120."),
    ):
        page = bench.http.get(f"/app/{path}?site=Tolsta&class=vessel&{typed}")
        assert page.status_code == 422 and message in words(page.text)
        fields = dict(re.findall(r'<input type="\w+" name="(\w+)" value="([^"]*)"', page.text))
        expected = dict(pair.split("=") for pair in typed.split("&") if "max_s" not in pair)
        assert fields == {"site": "Tolsta", "class": "vessel", "from": "", "to": "", "timezone": ""} | expected
    assert "That did not work" in bench.http.get("/app/site?timezone=BST").text
