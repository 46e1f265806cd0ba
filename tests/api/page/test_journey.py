"""From an empty workspace to a better model, in Chromium. SCREENSHOTS names a folder for a picture of each view."""

import json
import os
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.support.browser import CHROMIUM, browser, served
from tests.support.reviewing import confused_site

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")]

MARKUP = "<img src=x onerror=alert(1)>"
SITE = f"Tolsta {MARKUP}"


def look(page, name, *, errors_expected=False):
    """Every view must have finished loading, show names as text, and fit a phone."""
    expect(page.locator('[aria-busy="true"], .loading')).to_have_count(0)
    assert page.locator('img[src="x"]').count() == 0
    assert errors_expected or page.locator(".error:visible").all_inner_texts() == []
    for width, height in ((390, 800), (820, 1100), (1366, 800)):
        page.set_viewport_size({"width": width, "height": height})
        page.wait_for_function("() => document.documentElement.scrollWidth <= innerWidth")
        beyond = (
            "all => all.filter(each => each.getBoundingClientRect().right > innerWidth).map(each => each.innerText)"
        )
        assert width != 390 or page.locator("td :is(a, button)").evaluate_all(beyond) == []
        if folder := os.environ.get("SCREENSHOTS"):
            page.wait_for_timeout(1000)
            page.screenshot(path=Path(folder) / f"{name}-{width}.png", full_page=True)


def add_deployment(page, folder):
    page.get_by_role("link", name="Add a deployment").click()
    fields = {"site": SITE, "source": str(folder), "timezone": "UTC", "latitude": "58.4", "longitude": "-6"}
    for name, value in fields.items():
        page.fill(f"[name={name}]", value)
    page.keyboard.press("Enter")
    expect(page.locator("#preview")).to_contain_text("2024-03-01 00:00:00 UTC")
    look(page, "add")
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Pause").click()
    expect(page.locator(".state")).to_have_text("paused")
    page.get_by_role("button", name="Resume").click()
    expect(page.locator(".state")).to_have_text("done")
    expect(page.locator("td.file").first).to_contain_text(MARKUP)
    with page.expect_response("**/retry"):
        page.get_by_role("button", name="Retry failed").click()
    look(page, "job")


def explore(page):
    page.get_by_role("link", name="Seasift").click()
    look(page, "home")
    page.get_by_role("link", name=SITE).click()
    cells = page.locator(".map .nsewdrag")
    expect(page.locator('[aria-busy="true"]')).to_have_count(0)
    box = cells.bounding_box()
    cells.click(position={"x": box["width"] * 0.25, "y": box["height"] * (1 - 5.5 / 24)})
    expect(page.locator("#hour h2").first).to_contain_text("1 Mar 2024, 05:00")
    page.locator(".detections a").first.click()
    page.reload()  # it is all in the address
    page.wait_for_function("() => document.querySelector('#clip img')?.naturalWidth > 100")
    with page.expect_response("**/sound.wav*") as sound:
        page.get_by_role("button", name="times slower").click()
    assert sound.value.ok
    look(page, "site")
    page.get_by_role("link", name="Exports").click()
    for url in page.locator("td a.button").evaluate_all("links => links.map(link => link.href)"):
        needs_settings = "/pamscapes.csv" in url or "/millidecade.zip" in url  # a calibration, and spectra
        assert page.request.get(url).status == (422 if needs_settings else 200), url
    with page.expect_download() as download:
        page.get_by_role("link", name="detections as csv").click()
    assert SITE in download.value.path().read_text()
    look(page, "exports")


def wait_for_picture(page):
    """Of the chosen frame, which takes no answer until then."""
    page.wait_for_function(
        """() => {
          const pictures = [...document.querySelectorAll(".card.current img")];
          return pictures.length && pictures.every((picture) => picture.naturalWidth);
        }"""
    )


def answer_by_keys(page, truth, count):
    files = {each["id"]: each["file"] for each in page.request.get("/recordings").json()["items"]}
    for _ in range(count):
        place = json.loads(
            page.locator(".card.current:not([data-answer=yes], [data-answer=no])").get_attribute("data-range")
        )
        wait_for_picture(page)
        held = truth[files[place["recording"]], place["first_sample"] // 48_000]
        if "tonal" not in held and "deterrent" in held:
            page.keyboard.press("o")
            page.keyboard.type("deterrent\n")
        else:
            page.keyboard.press("y" if "tonal" in held else "n")
    expect(page.locator("#tally")).to_have_text(f"{count} answered")


def review(page, truth):
    page.get_by_role("link", name="Review", exact=True).click()
    look(page, "review-unnamed")
    page.keyboard.type(f"{MARKUP}\n")
    page.get_by_role("button", name="Draw a random sample").click()
    expect(page.locator(".card.current")).to_be_focused()
    wait_for_picture(page)
    page.keyboard.press("u")
    page.keyboard.press("z")
    answer_by_keys(page, truth, 50)
    assert "unsure" not in page.request.get("/reviews").text()
    page.select_option("[name=queue]", "teach")
    page.get_by_role("button", name="Apply").click()
    page.wait_for_url("**queue=teach*")
    answer_by_keys(page, truth, 30)
    page.keyboard.press(" ")
    look(page, "review")


def adapt_and_rerun(page):
    page.get_by_role("link", name="Accuracy and model").click()
    expect(page.locator("tbody tr").first).to_contain_text("50 of")
    page.fill("[name=precision]", "50")
    page.keyboard.press("Enter")
    page.wait_for_url("**precision=50*")
    page.get_by_role("button", name="Adapt the model").click()
    expect(page.locator(".panel h3")).to_contain_text("recommended")
    expect(page.get_by_text("made no new model")).to_have_count(0)
    page.get_by_role("button", name="Adapt the model").click()
    expect(page.get_by_text("made no new model")).to_be_visible()
    page.get_by_role("button", name="Apply from stored codes").click()
    expect(page.locator(".run")).to_contain_text("No audio is read")
    look(page, "model")
    page.locator("#apply-tonal").click()
    expect(page.locator("tbody tr").first).to_contain_text("The threshold in use")
    page.get_by_role("button", name="Apply from stored codes").click()
    page.get_by_role("button", name="Apply it and use it").click()
    expect(page.locator(".run")).to_contain_text("in use")
    page.get_by_role("link", name="Presence").click()
    expect(page.locator("[name=class]")).to_contain_text("deterrent")
    look(page, "adapted")


def test_from_an_empty_workspace_to_a_better_model(tmp_path):
    truth = confused_site(tmp_path / "audio", 40)
    (tmp_path / "audio" / f"{MARKUP}_20240301_003000.wav").write_text("not audio")
    options = ("--root", tmp_path / "audio", "--workers", 1)
    with served(tmp_path / "workspace", *options, SEASIFT_TOKEN="secret") as address, browser(address) as page:
        page.goto("/")
        look(page, "login")
        page.keyboard.type("secret\n")
        expect(page.locator("h1")).to_have_text("No recordings yet")
        look(page, "empty")
        add_deployment(page, tmp_path / "audio")
        explore(page)
        review(page, truth)
        adapt_and_rerun(page)
        assert page.faults == []
