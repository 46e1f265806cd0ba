import csv
import html
import json
import re

from tests.exports.bangs import run_bangs
from tests.support.planted import plant, recording
from tests.support.scenes import scene

MARKUP = "</script><b>Tolsta</b>"


def report(bench, **parameters):
    response = bench.http.get("/exports/report.html", params=parameters)
    assert response.status_code == 200, response.text
    return response.text


def words(page):
    return " ".join(html.unescape(re.sub(r"<(script|style).*?</\1>|<[^>]+>", " ", page, flags=re.DOTALL)).split())


def figures(page):
    found = re.findall(r'<figure data-name="(.*?)">.*?application/json">(.*?)</script>', page, re.DOTALL)
    return {name: json.loads(text) for name, text in found}


def test_a_report_of_two_sites_gives_their_real_figures_and_settings(bench):
    recordings = {"2024-01-31 22:00": recording(tonal=[(0, 300)]), "2024-01-31 23:00": recording()}
    recordings |= {"2024-02-01 00:00": recording(noise_db=-80), "2024-02-01 01:00": None}
    settings = {"latitude": 58.39, "longitude": -6.01, "calibration": {"full_scale_db": 170}, "clock_offset_s": -5}
    plant(bench, recordings, site=MARKUP, thresholds={"clicks": 0.875}, **settings)
    plant(bench, {"2024-06-21 12:00": recording(60, deaf=["clicks"])}, "b", site="Svalbard", latitude=78, longitude=15)
    page = report(bench, title=MARKUP)
    for expected in (
        f"{MARKUP} Toothed whales 1 h 33.3% 1 of 3 none 50.0% 1 of 2",
        "Toothed whales 50.0% 1 of 2 0.0% 0 of 1 no effort",
        "20 min in every 1 h",
        "a_20240201_010000.wav 2024-02-01 01:00:05 failed",
        "0.875 for clicks",
        "offset of -5 s",
        "counts as effort. Full scale",
        "Full scale was 170.0 dB",
        "so its levels are in dBFS",
        "There was no effort for this sound here",
        "unvalidated",
    ):
        assert expected in words(page)
    assert MARKUP not in page
    assert not re.search(
        r"<(script|link|img)[^>]+(src|href)=\"(?!data:)", re.sub(r"<script>.*?</script>", "", page, flags=re.DOTALL)
    )

    drawn = figures(page)
    grid, *_, sunrise, _ = drawn["site-1-tonal-hours"]["data"]
    assert [grid["z"][hour] for hour in (0, 1, 22, 23)] == [[None, 1], [None, None], [2, None], [0, None]]
    assert 8.4 < sunrise["y"][1] < 8.7
    assert [row["detected_s"] for row in csv.DictReader(drawn["site-1-tonal-days"]["csv"].splitlines())] == [
        "300.0",
        "0.0",
    ]
    assert drawn["site-1-long-term-spectrogram-1"]["data"][0]["z"][0][0] == 110


def test_several_years_get_a_panel_each_and_no_duty_cycle_is_invented(bench):
    plant(bench, {start: recording(60) for start in ("2021-03-01 10:00", "2021-04-11 02:00", "2023-06-01 00:00")})
    page = report(bench)
    assert [name for name in figures(page) if "vessel" in name and "hours" in name] == [
        "site-1-vessel-2021-hours",
        "site-1-vessel-2023-hours",
    ]
    assert "The duty cycle was irregular" in words(page)


def test_an_example_shows_the_detected_sound_or_says_why_not(bench):
    path = scene(bench.folder / "a_20240101_000000.wav", 9, ("tonal", 3, 3))
    bench.run()
    (picture,) = figures(report(bench))["site-1-tonal-example-1"]["data"]
    loudest = {khz: max(row) for khz, row in zip(picture["y"], picture["z"], strict=True) if khz > 4}
    assert 5 < max(loudest, key=loudest.get) < 18 and max(loudest.values()) > 15
    path.unlink()
    assert "The audio could not be read" in words(report(bench))


def test_nothing_to_report_is_an_error_that_says_why(bench):
    bench.run()
    assert "no WAV" in bench.http.get("/exports/report.html").json()["detail"]


def test_sites_whose_models_have_different_classes_share_a_report(bench):
    plant(bench, {"2024-01-01 10:00": recording(tonal=[(0, 300)])})
    run_bangs(bench, "Stanton")
    text = words(report(bench))
    assert "Tolsta Toothed whales 20 min 100.0% 1 of 1" in text
    assert "Stanton bang 6 s too short" in text
    assert "Toothed whales There was no effort for this sound here" in text
    assert "Vessels no effort no effort no effort bang" in text  # by light
    assert "Stanton bang 6 s" in words(report(bench, **{"class": "bang"}))


def test_a_date_axis_makes_room_for_two_lines_of_labels(bench):
    plant(bench, {"2024-01-31 22:00": recording(), "2024-02-01 00:00": recording()})
    axes = [figure["layout"].get("xaxis", {}) for figure in figures(report(bench)).values()]
    assert [axis.get("automargin") for axis in axes if "Date (UTC)" in str(axis.get("title"))] == [True]
