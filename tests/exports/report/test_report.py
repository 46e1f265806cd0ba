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
        "20 min in every 1 h",
        "a_20240201_010000.wav 2024-02-01 01:00:05 failed",
        "0.875 for Clicks",
        "offset of -5 s",
        "counts as effort. Full scale",
        "Full scale was 170.0 dB",
        "so its levels are in dBFS",
        "There was no effort for this sound here",
        "unvalidated",
    ):
        assert expected in words(page)
    by_month = r"Toothed whales 50.0% 1 of 2 detectability [\d.]+ 0.0% 0 of 1 detectability 0.[2-4]\d no effort"
    assert re.search(by_month, words(page))
    assert MARKUP not in page
    assert not re.search(
        r"<(script|link|img)[^>]+(src|href)=\"(?!data:)", re.sub(r"<script>.*?</script>", "", page, flags=re.DOTALL)
    )

    drawn = figures(page)
    grid, *_, sunrise, _ = drawn["site-1-tonal-hours"]["data"]
    assert [grid["z"][hour] for hour in (0, 1, 22, 23)] == [[None, 2], [None, None], [3, None], [1, None]]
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
    assert re.search(r"spans different models: [^(,]+ \(\w{12}\), [^(,]+ \(\w{12}\)", text)
    assert not re.search(r"by model \w{12},", text)
    assert "Stanton bang 6 s too short to judge" in text
    assert "Toothed whales There was no effort for this sound here" in text
    assert "Vessels no effort no effort no effort bang" in text  # by light
    assert "Stanton bang 6 s" in words(report(bench, **{"class": "bang"}))


def test_a_date_axis_makes_room_for_two_lines_of_labels(bench):
    plant(bench, {"2024-01-31 22:00": recording(), "2024-02-01 00:00": recording()})
    axes = [figure["layout"].get("xaxis", {}) for figure in figures(report(bench)).values()]
    assert [axis.get("automargin") for axis in axes if "Date (UTC)" in str(axis.get("title"))] == [True]


def test_chosen_sites_share_a_report_with_plain_measures_and_a_pattern_by_month(bench):
    januaries = {"2023-01-31 10:00": recording(tonal=[(0, 300)]), "2024-01-31 10:00": recording(tonal=[(0, 3)])}
    plant(bench, januaries | {"2024-02-01 10:00": recording(noise_db=-85)})
    plant(bench, {"2024-01-31 10:00": recording(3)}, "b", site="Brief")
    plant(bench, {"2025-01-01 10:00": recording(60)}, "c", site="Later")
    plant(bench, {"2024-01-31 10:00": recording(60)}, "d", site="Unasked")
    page = report(bench, site=["Tolsta", "Brief", "Later"], end="2024-02-01", **{"class": "tonal"})
    text = words(page)
    for expected in (
        "Brief, Tolsta · 31 January 2023 to 1 February 2024",
        "Later is left out",
        "No calibration for deployment",
        "33.3% 1 of 3 10.0% 6 of 60 66.7% 2 of 3 0.8",  # positive days, DPM, DPH and detectability
        "Brief Whistles and calls 3 s too short to judge",
        "January 12.5% 5 of 40 detectability",
        "February 0.0% 0 of 20 detectability 0.",
    ):
        assert expected in text
    assert "Unasked" not in page and text.count("By month") == 1
    grid, *keys = figures(page)["site-2-tonal-hours"]["data"]
    assert "Too short to judge" in {key["name"] for key in keys}
    assert grid["x"] == ["2024-01-30 12:00", "2024-01-31 12:00"], "a lone day needs edges to be drawn"


def test_a_report_warns_of_the_failed_files_of_its_period_and_of_no_others(bench):
    good = {"2024-09-12 10:00": recording(), "2024-09-19 10:00": recording()}
    plant(bench, good | {"2024-09-18 23:50": None})
    before = words(report(bench, start="2024-09-12", end="2024-09-16"))
    assert "files that failed" not in before and "every file of this period was analysed whole" in before
    # Its length is unknown, so it may have run past midnight.
    after = words(report(bench, start="2024-09-19"))
    assert "files that failed" in after and "a_20240918_235000.wav" in after and "analysed whole" not in after
    assert "files that failed" in str(bench.http.get("/rates").json()["notes"])
    assert "files that failed" not in str(bench.http.get("/rates?start=2024-09-19T01:00:00Z").json()["notes"])


def test_a_spectrogram_by_day_paints_only_the_hours_that_were_recorded(bench):
    starts = ["01-01 22:00", "01-01 23:00", "01-02 00:00", "01-02 05:00", "02-01 10:00", "03-01 10:00", "04-01 10:00"]
    plant(bench, {f"2024-{start}": recording(60) for start in [*starts, "04-20 10:00"]})
    page = report(bench, **{"class": "vessel"})
    grid, marks = figures(page)["site-1-deployment-1-long-term-spectrogram-1"]["data"]
    painted = [(grid["x"][at][5:], grid["x"][at + 1][5:]) for at, column in enumerate(grid["z"]) if any(column)]
    assert painted[:4] == [
        ("01-01 22:00", "01-02 00:00"),
        ("01-02 00:00", "01-02 01:00"),
        ("01-02 05:00", "01-02 06:00"),
        ("02-01 10:00", "02-01 11:00"),
    ]
    assert len(painted) == 7 and len(marks["x"]) == 6
    assert "for each day, drawn over the hours that were recorded" in words(page)
