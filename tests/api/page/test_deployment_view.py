"""A deployment's view, in Chromium."""

import pytest
from playwright.sync_api import expect

from tests.api.page.test_journey import MARKUP, SITE, look
from tests.support.browser import CHROMIUM, browser
from tests.support.reviewing import answer, frame
from tests.support.scenes import scene
from tests.support.served import served

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")]

CURVE = "Frequency (Hz);Sensitivity (dB)\n10;-176,5\n100;-171\n1000;-170\n20000;-172\n"


def fill(page, **fields):
    for name, value in fields.items():
        page.locator(f'#deployment [name="{name.replace("__", ".")}"]').last.fill(value)


def upload(page, text):
    page.set_input_files("#curve-file", {"name": "curve.csv", "mimeType": "text/csv", "buffer": text.encode()})


def save(page):
    with page.expect_navigation(url="**saved=true"):
        page.get_by_role("button", name="Save the changes").click()
    expect(page.locator(".saved")).to_be_visible()


def refused(page):
    page.get_by_role("button", name="Save the changes").click()
    return expect(page.locator("#problem"))


def correct_everything(page, bench):
    fill(page, in_water_start="2024-01-01 10:00", project=MARKUP, longitude="\N{MINUS SIGN}6,02")
    fill(page, skip_s="", thresholds__tonal="", calibration__full_scale_db="", calibration__peak_to_peak_volts="2")
    upload(page, CURVE.replace("-171", "high"))
    expect(page.locator("#curve-problem")).to_contain_text("Row 3")
    upload(page, CURVE)
    expect(page.locator(".curve")).to_contain_text("4 points from 10 Hz to 20 kHz, between -176.5 and -170")
    page.get_by_role("button", name="Add a period or band").click()  # one that is left empty
    page.get_by_role("button", name="Add a period or band").click()
    fill(page, unusable__start="2024-01-01T10:00:06Z")
    refused(page).to_contain_text("Unusable periods and bands, row 1, Reason must be filled in.")
    assert page.locator("[aria-invalid]").evaluate_all("all => all.map(each => each.name)") == [
        "in_water_start",
        "unusable.reason",
        "channel",
    ]
    look(page, "deployment-refused", errors_expected=True)
    fill(page, channel="1", in_water_start="2024-01-01T11:00+01:00", unusable__reason="service visit")
    refused(page).to_contain_text("tick “Correct the site's other positions too”")
    page.check("[name=correct_site]")
    bench.change(clock_offset_s=0.5, project="Another's")
    refused(page).to_contain_text("changed elsewhere")
    save(page)
    bench.work()
    stored = bench.get("/deployments/1")
    assert [each["longitude"] for each in bench.items("/deployments")] == [-6.02, -6.1]
    assert (stored["project"], stored["skip_s"], stored["clock_offset_s"]) == (MARKUP, 0, 0.5)
    assert (stored["in_water_start"], stored["full_scale_db"]) == ("2024-01-01T10:00:00Z", 170)
    assert stored["thresholds"] == bench.get("/deployments/2")["thresholds"]
    assert bench.effort_s() == 3  # the first frame began on deck, and the third reaches into the visit
    expect(page.locator("#recorder")).to_contain_text("48 kHz")
    look(page, "deployment")


def fetch_spectra(page, bench):
    expect(page.locator("#spectra")).to_contain_text("reads 864.0 kB (9 s of audio)")
    page.get_by_role("button", name="Switch spectra on").click()
    expect(page.locator("#spectra .state")).to_have_text("scanning")
    bench.work()
    expect(page.locator("#spectra")).to_contain_text("Of 1 analysed file, 1 has them.")


def undo_and_move(page, bench):
    page.get_by_role("button", name="Remove the curve").click()
    page.locator("#unusable").get_by_role("button", name="Remove").click()
    moved = bench.folder.rename(bench.root / "moved")
    fill(page, calibration__peak_to_peak_volts="", site="Head/North?", source=str(moved))
    save(page)
    bench.work()
    stored = bench.get("/deployments/1")
    assert (stored["calibration"], stored["unusable"], stored["source"]) == (None, [], str(moved))
    page.get_by_label("New name of the site").fill("Stanton")
    page.get_by_role("button", name="Rename").click()
    expect(page.locator("h1")).to_have_text("Stanton deployment 1")
    assert len(bench.items("/reviews", site="Stanton")) == 1


def test_a_deployment_is_corrected_moved_and_removed(bench):
    scene(bench.folder / "a_20240101_100000.wav", 9, ("tonal", 3, 3))
    scene(bench.root / "b" / "a_20240201_100000.wav", 3, seed=1)
    mistakes = {"skip_s": 1, "thresholds": {"tonal": 0.99}, "calibration": {"full_scale_db": 176}}
    bench.run(site=SITE, latitude=58.4, longitude=6.02, **mistakes)
    bench.run(bench.root / "b", site=SITE, latitude=58.4, longitude=6.1)
    answer(bench, frame(3), "yes")
    with served(bench) as client, browser(str(client.base_url)) as page:
        page.goto("/app/add")
        fill(page, site=SITE, source=str(bench.folder))
        page.keyboard.press("Enter")
        expect(page.locator("#preview")).to_contain_text("already has this folder")
        page.locator("summary").click()
        look(page, "add-known", errors_expected=True)
        page.get_by_role("link", name="deployment 1").click()
        page.get_by_role("link", name="Deployments").click()
        look(page, "deployments")
        held = []
        page.route("**/static/deployment.js*", lambda route: held.append(route), times=1)
        page.get_by_role("link", name="Deployment 1").click()
        fill(page, channel="left")  # before the script has come, as on a slow line
        while not held:
            page.wait_for_timeout(20)
        held[0].continue_()
        page.wait_for_load_state()
        correct_everything(page, bench)
        fetch_spectra(page, bench)
        undo_and_move(page, bench)
        page.get_by_role("button", name="See what goes with it").click()
        page.keyboard.press("Tab")
        page.get_by_role("button", name="Keep it").click()
        page.get_by_role("button", name="See what goes with it").click()
        expect(page.locator("#removal")).to_contain_text("The site Stanton")
        look(page, "deployment-removal")
        page.get_by_role("button", name="Remove it and its 1 review").click()
        expect(page.locator(".sites a")).to_have_text([SITE])
        assert [each for each in page.faults if "status of 4" not in each] == []
