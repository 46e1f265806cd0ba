"""The Search view when codes are lacking, a picture is late or an answer is lost, in Chromium."""

import pytest
from playwright.sync_api import expect

from tests.api.page.test_journey import look, wait_for_picture
from tests.support.browser import CHROMIUM, browser
from tests.support.coded import forget_codes
from tests.support.scenes import scene
from tests.support.served import served

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")]


def fetch_codes(page, bench):
    expect(page.locator("#codes")).to_contain_text("1 of 1 files have no codes")
    expect(page.locator("#codes")).to_contain_text("Fetching reads 1.4 MB (15 s of audio)")
    expect(page.locator("#queue")).to_contain_text("“Fetch the codes” fetches them")
    look(page, "no-codes", errors_expected=True)
    page.get_by_role("button", name="Fetch the codes").click()
    expect(page.locator("#codes progress")).to_be_visible()
    bench.work()
    expect(page.locator("#codes")).to_be_empty()
    expect(page.locator("#examples img").first).to_be_visible()
    expect(page.locator(".card").first).to_contain_text("similarity")


def test_nothing_is_answered_unseen_and_a_lost_answer_is_marked(bench):
    scene(bench.folder / "a_20240101_100000.wav", 15, ("tonal", 3, 3))
    bench.run()
    forget_codes(bench)
    with served(bench) as client, browser(str(client.base_url)) as page:
        page.goto("/app/site?site=Tolsta&day=2024-01-01&hour=10")
        page.locator(".detections a").first.click()
        page.get_by_role("link", name="Find more like this").click()
        fetch_codes(page, bench)

        late = []
        page.route("**/spectrogram.png*", lambda route: late.append(route))
        page.goto(f"{page.url}&name=minke&band_hz=500", wait_until="domcontentloaded")
        page.fill("#reviewer", "A")
        card = page.locator(".card").first
        card.click(position={"x": 5, "y": 5})
        page.keyboard.press("y")
        expect(page.locator("#alert")).to_contain_text("picture has not loaded")
        expect(card).to_have_attribute("data-answer", "")
        for route in late:
            route.continue_()
        page.unroute("**/spectrogram.png*")
        wait_for_picture(page)

        page.route("**/reviews", lambda route: route.abort(), times=1)
        page.keyboard.press("y")
        expect(card).to_contain_text("not saved")
        expect(page.locator("#tally")).to_have_text("0 answered, 1 failed")
        look(page, "not-saved", errors_expected=True)
        card.click(position={"x": 5, "y": 5})
        page.keyboard.press("y")
        expect(page.locator("#tally")).to_have_text("1 answered")
        assert [each["answer"] for each in bench.items("/reviews")] == ["yes"]
        card.click(position={"x": 5, "y": 5})
        page.keyboard.press("x")
        expect(page.locator("#tally")).to_have_text("0 answered")
        assert bench.items("/reviews") == []
