"""What the form of a deployment holds, and the words of its refusals."""

import json
import re

import pytest

from seasift.schemas.calibration import Calibration
from seasift.schemas.deployments import DeploymentSettings
from seasift_api.page.wording import in_page_words
from tests.support.reviewing import answer, frame
from tests.support.scenes import scene

FROM_PAGE = {"Referer": "http://localhost:8000/app/deployments/1"}
CURVE = [{"frequency_hz": hz, "full_scale_db": 176} for hz in (0, 1000)]
HYDROPHONE = [{"frequency_hz": hz, "sensitivity_db": -170} for hz in (1, 1000)]
LATER, EARLIER = "2024-01-02T00:00Z", "2024-01-01T00:00Z"


@pytest.mark.parametrize("view", ["add", "deployments/1"])
def test_every_setting_has_one_field(bench, view):
    bench.post()
    names = re.findall(r'<(?:input|select) name="([\w.]+)"', bench.http.get(f"/app/{view}").text)
    elsewhere = {"calibration", "unusable", "calibration.curve", *["spectra"] * (view != "add")}
    wanted = {*DeploymentSettings.model_fields, *(f"calibration.{name}" for name in Calibration.model_fields)}
    assert {name: names.count(name) for name in wanted - elsewhere} == dict.fromkeys(wanted - elsewhere, 1)


def test_refusals_use_the_pages_words_and_programs_still_get_the_fields_names(bench):
    bench.post()
    for change, words in [
        ({"channel": "0"}, "Channel must be a whole number from 1 to 1,024, or mean."),
        ({"latitude": "58 N"}, "Latitude must be a number"),
        ({"skip_s": "4000"}, "Seconds to skip must be at most 3,600."),
        ({"thresholds": {"tonal": "0"}}, "Threshold, tonal must be more than 0."),
        ({"in_water_start": LATER, "in_water_end": EARLIER}, "“In the water until” must be later than “In the water"),
        ({"clock_drift_s_per_day": "1"}, "needs “Clock checked at”"),
        ({"name_pattern": "%Q"}, "Name pattern"),
        ({"calibration": {"full_scale_db": "-176"}}, "“End-to-end calibration” is positive"),
        ({"calibration": {"curve": HYDROPHONE}}, "needs “Peak-to-peak volts”"),
        ({"unusable": [{"reason": "strum"}]}, "row 1: give a period (“From”, “Until”)"),
        ({"unusable": [{"reason": "visit", "start": LATER, "end": EARLIER}]}, "“Until” must be later than “From”"),
        ({"water_depth_m": "5", "recorder_depth_m": "6"}, "“Recorder depth (m)” cannot be more"),
    ]:
        detail = bench.http.patch("/deployments/1", json=change, headers=FROM_PAGE).json()["detail"]
        assert words in detail and not re.search(r"[a-z]_[a-z]|--|Input should", detail), detail
    assert "skip_s" in bench.http.patch("/deployments/1", json={"skip_s": -1}).json()["detail"]


def test_a_refused_submission_names_what_to_set_without_options_or_commands(bench):
    scene(bench.folder / "a_20240101_100000.wav", 3)
    bench.run()
    detail = bench.http.get("/exports/pars.zip", headers=FROM_PAGE).json()["detail"]
    assert "Deployment 1 (Tolsta): set" in detail and not re.search(r"[a-z]_[a-z]|--|`|\(“", detail), detail


def test_a_users_own_names_are_not_reworded():
    text = "/data/skip_s/a.wav, skip_s.wav and my_skip_s"
    assert in_page_words(f"Set skip_s for {text}") == f"Set “Seconds to skip” for {text}"


def test_a_scans_refusal_is_shown_in_the_pages_words(bench):
    for day in ("0301", "0401"):
        scene(bench.folder / f"a_2024{day}_100000.wav", 3, seed=int(day))
    bench.run(timezone="Europe/Lisbon")
    assert "set “Summer time” to “The names followed the zone”." in bench.http.get("/app/parts/deployments/1/jobs").text


def test_a_curve_with_the_titles_that_the_form_suggests_is_read(bench):
    response = bench.http.post("/app/parts/curve", content="Frequency (Hz),End to end (dB)\n10,176\n100,176\n")
    assert "between 176 and 176 dB re 1 µPa, end to end" in response.text


def test_files_that_have_left_can_be_forgotten(bench):
    for hour in (0, 1):
        scene(bench.folder / f"a_20240101_0{hour}0000.wav", 3, seed=hour)
    bench.run()
    answer(bench, frame(0), "yes")
    (bench.folder / "a_20240101_000000.wav").unlink()
    bench.run()
    shown = bench.http.get("/app/parts/deployments/1/jobs").text
    assert "Delete the results of 1 file, and up to 1 review?" in shown
    bench.change(**json.loads(re.search(r"id=\"forget\".*data-body='(.*?)'", shown)[1]))
    assert list(bench.recordings()) == ["a_20240101_010000.wav"]


def test_the_page_does_not_add_a_known_folder_again(bench):
    bench.post(channel=2)
    for step in ("preview", "start"):
        response = bench.http.post(f"/app/parts/{step}", json={"site": "tolsta", "source": f"{bench.folder}/"})
        assert (response.status_code, "Open deployment 1" in response.text) == (409, True)


def test_a_login_that_may_only_read_sees_the_settings_and_no_control(bench):
    bench.post(project="Compass", calibration={"curve": CURVE}, unusable=[{"low_hz": 12.5, "reason": "strum"}])
    bench.serve(token="secret", read_token="look")
    paths = [
        "deployments/1",
        "add",
        "parts/deployments/1/jobs",
        "parts/deployments/1/spectra",
        "parts/deployments/1/recorder",
        "parts/home",
        "parts/jobs/1",
    ]
    pages = [bench.http.get(f"/app/{path}", headers={"Authorization": "Bearer look"}) for path in paths]
    assert all(words in pages[0].text for words in ("Compass", "2 points from 0 Hz to 1 kHz", "12.5", "strum"))
    for page in pages:
        assert page.is_success and not re.search("<(input|select|button)", page.text.split("</header>")[-1])
