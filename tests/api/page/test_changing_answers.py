"""Judging a detection in Presence, and changing answers after a reload, in Chromium."""

import pytest
from playwright.sync_api import expect

from tests.api.page.test_journey import look, wait_for_picture
from tests.services.jobs.test_adapting import ask, take
from tests.support.browser import CHROMIUM, browser
from tests.support.reviewing import answer, frame
from tests.support.scenes import scene
from tests.support.served import served

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")]


def press(page, key, tally):
    wait_for_picture(page)
    page.keyboard.press(key)
    expect(page.locator("#tally")).to_have_text(tally)


def judge_in_presence(page):
    page.goto("/app/site?site=Tolsta&class=tonal&day=2024-01-01&hour=10")
    expect(page.locator("#judge")).to_be_hidden()
    page.locator(".detections a").first.click()
    wait_for_picture(page)
    page.fill("#reviewer", "A")
    page.locator("[data-key=y]").click()
    expect(page.locator(".detections")).to_contain_text("confirmed")
    page.reload()
    expect(page.locator(".card")).to_have_attribute("data-answer", "yes")
    look(page, "judged")
    press(page, "n", "1 answered")
    expect(page.locator(".detections a")).to_have_count(0)


def change_earlier_answers(page, bench):
    answer(bench, frame(9), "no", other_class="seal", queue="teach")
    page.goto("/app/review?site=Tolsta&queue=answers")
    expect(page.locator(".card .answer")).to_have_text(["seal", "no"])
    expect(page.locator("#reviewed")).to_contain_text("0 yes and 2 no")
    press(page, "n", "2 answered")
    assert {each["verdict"] for each in bench.items("/reviews", class_="seal")} == {"unsure"}
    press(page, "z", "2 answered")
    assert {each["verdict"] for each in bench.items("/reviews", class_="seal")} == {"yes"}
    press(page, "ArrowRight", "2 answered")
    press(page, "y", "2 answered")
    expect(page.locator("#reviewed")).to_contain_text("1 yes and 1 no")
    look(page, "earlier-answers")
    press(page, "ArrowLeft", "2 answered")
    press(page, "x", "1 answered")
    assert {each["offset_s"] for each in bench.items("/reviews")} == {3}


def lose_an_answer(page):
    page.goto("/app/review?site=Tolsta&queue=teach&class=clicks")
    page.route("**/reviews", lambda route: route.abort(), times=1)
    press(page, "y", "0 answered, 1 failed")
    expect(page.locator(".card.current")).to_contain_text("not saved")


def lose_the_server_while_adapting(page, bench):
    ask(bench)
    take(bench)  # so that it stays under way
    page.goto("/app/model?site=Tolsta")
    expect(page.locator("#adapting")).to_contain_text("reading")
    look(page, "adapting")
    page.route("**/parts/adapted*", lambda route: route.abort(), times=1)
    expect(page.locator("main .error")).to_contain_text("does not answer")
    expect(page.locator("#adapting")).to_contain_text("reading")


def test_answers_can_be_given_where_a_sound_is_seen_and_changed_later(bench):
    scene(bench.folder / "a_20240101_100000.wav", 15, ("tonal", 3, 3))
    bench.run(thresholds={"clicks": 0.0001})
    with served(bench) as client, browser(str(client.base_url)) as page:
        judge_in_presence(page)
        change_earlier_answers(page, bench)
        assert page.faults == []
        lose_an_answer(page)
        lose_the_server_while_adapting(page, bench)
