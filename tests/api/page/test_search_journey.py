"""From one clip to a presence map of a new class, in Chromium."""

import json
import shutil

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.api.page.test_journey import MARKUP, SITE, look, wait_for_picture
from tests.support.browser import CHROMIUM, browser
from tests.support.served import served
from tests.support.unknown_sound import HOURS_WITH_PINGS, RATE_HZ, analyse_hours, write_ping_clip

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")]


def holds_pings(card, truth):
    place = json.loads(card.get_attribute("data-range"))
    return truth[place["recording"]][place["first_sample"] // (3 * RATE_HZ)]


def answer_by_keys(page, truth, count):
    for _ in range(count):
        is_there = holds_pings(page.locator('.card.current[data-answer=""]'), truth)
        wait_for_picture(page)
        page.keyboard.press("y" if is_there else "n")
    expect(page.locator("#tally")).not_to_contain_text("saving")


def search(page, truth, clip):
    page.get_by_role("link", name="Search", exact=True).click()
    look(page, "search-empty")
    page.set_input_files("[name=clip]", clip)
    page.fill("[name=offset_s]", "3")
    page.get_by_role("button", name="Add", exact=True).click()
    cards = page.locator(".card")
    expect(cards).to_have_count(24)
    assert all(holds_pings(card, truth) for card in cards.all()[:10])
    expect(cards.first).to_contain_text("r_2024")
    for scope, n_named in (("all", 24), ("", 0)):
        page.select_option("[name=scope]", scope)
        page.get_by_role("button", name="Show", exact=True).click()
        expect(cards.filter(has_text=SITE)).to_have_count(n_named)
        expect(cards).to_have_count(24)
    cards.last.get_by_role("button", name="example against").click()
    expect(page.locator(".given .unlike img")).to_have_count(2)
    look(page, "search")
    page.locator(".given .unlike").get_by_role("button", name="Remove").click()
    expect(page.locator(".given li")).to_have_count(1)
    page.go_back()
    expect(page.locator(".given li")).to_have_count(2)
    cards.first.get_by_role("link", name="Find more like this").click()
    expect(page.locator(".given li")).to_have_count(1)


def teach(page, bench, truth):
    answer_by_keys(page, truth, 3)
    page.reload()
    expect(page.locator("#waiting")).to_contain_text("your 3 answers")
    expect(page.locator(".card[data-answer=yes]")).to_have_count(3)
    page.fill("#reviewer", MARKUP)
    page.fill("[name=name]", "Pinger")
    page.keyboard.press("Enter")
    expect(page.locator("#standing")).to_contain_text("3 yes and 0 no")
    expect(page.get_by_role("button", name="Apply pinger")).to_be_disabled()
    answer_by_keys(page, truth, 36)
    expect(page.locator("#standing")).to_contain_text("good so far")
    look(page, "teach")

    def stored():
        expect(page.locator("#tally")).not_to_contain_text("saving")
        return [each["answer"] for each in bench.items("/reviews")]

    before = stored()
    assert len(before) == 39
    page.get_by_role("button", name="Earlier answers").click()
    page.wait_for_url("**show=answers*")
    wait_for_picture(page)
    page.keyboard.press("u")
    assert stored() == [*before, "unsure"]
    page.reload()
    expect(page.locator(".card.current")).to_have_attribute("data-answer", "unsure")
    page.keyboard.press("z")
    expect(page.locator(".card.current")).to_have_attribute("data-answer", before[-1])
    assert stored() == before
    look(page, "answers")


def apply_without_audio(page, bench):
    shutil.rmtree(bench.folder)
    page.get_by_role("button", name="Apply pinger").click()
    expect(page.locator("#applied progress")).to_be_visible()
    page.reload()
    expect(page.locator("#applied progress")).to_be_visible()
    bench.work()
    expect(page.locator("#applied")).to_contain_text("in use")
    expect(page.locator("#standing")).to_contain_text("applied as it now stands")
    page.get_by_role("button", name="Most similar").click()
    page.wait_for_url("**show=similar*")
    page.select_option("[name=band_hz]", "8000")  # pictures that the browser has not kept
    page.get_by_role("button", name="Show", exact=True).click()
    expect(page.locator(".card").first).to_contain_text("No picture, since the audio could not be read")
    page.locator(".card").first.click(position={"x": 5, "y": 5})
    page.keyboard.press("u")
    expect(page.locator("#alert")).to_contain_text("was not answered")
    look(page, "applied", errors_expected=True)
    page.get_by_role("link", name="See the presence of pinger").click()
    look(page, "taught-presence")


def check_map(page):
    """Each hour's cell, as drawn. Those from 12:00 were analysed after the last answer."""
    cells = page.evaluate("() => document.querySelector('.map .plot').data.find((each) => each.z).z.flat()")
    names = {None: "no effort", 1: "absent", 2: "absent", 3: "detected", 4: "confirmed"}
    found = {hour: names[cell] for hour, cell in enumerate(cells)}
    assert [hour for hour in found if found[hour] in {"detected", "confirmed"}] == list(HOURS_WITH_PINGS)
    assert [hour for hour in found if found[hour] == "no effort"] == list(range(18, 24))
    assert found[13] == "detected"


def undo(page, bench):
    presence = page.url
    page.get_by_role("link", name="Accuracy and model").click()
    expect(page.locator(".run")).to_contain_text("in use")
    look(page, "taught-model")
    page.get_by_role("link", name="Search", exact=True).click()
    page.get_by_role("link", name="pinger").click()
    page.get_by_role("button", name="Undo", exact=True).click()
    expect(page.locator("#applied")).to_contain_text("No deployment uses it")
    bench.work()
    page.goto(presence)
    expect(page.locator("main")).to_contain_text("has the class “pinger”")
    expect(page.locator(".tiles")).to_be_visible()
    look(page, "undone")


def test_from_one_clip_to_a_presence_map_of_a_new_class(bench, tmp_path):
    truth = analyse_hours(bench, SITE, range(12))
    with served(bench) as client, browser(str(client.base_url)) as page:
        page.on("dialog", lambda dialog: dialog.accept())
        page.goto("/")
        page.get_by_role("link", name=SITE).click()
        search(page, truth, write_ping_clip(tmp_path / "clip.wav"))
        teach(page, bench, truth)
        assert page.faults == []
        truth |= analyse_hours(bench, SITE, range(12, 18))  # no answer vouches for these
        apply_without_audio(page, bench)
        check_map(page)
        detected = ["pinger" in each["detected"] for each in bench.items("/frames")]
        assert np.mean(detected == np.concatenate(list(truth.values()))) > 0.98
        undo(page, bench)
        assert all("Failed to load resource" in fault for fault in page.faults), page.faults
