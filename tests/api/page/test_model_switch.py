"""Running another model and switching to it and back, in Chromium."""

import pytest
from playwright.sync_api import expect

from tests.api.page.test_journey import SITE, look
from tests.support.browser import CHROMIUM, browser
from tests.support.earlier_default import store_earlier_default
from tests.support.heads import store, with_classes
from tests.support.scenes import scene
from tests.support.served import served

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")]


def test_the_page_runs_the_newer_default_switches_and_switches_back(bench, monkeypatch):
    earlier = store_earlier_default(bench.database, monkeypatch)
    scene(bench.folder / "a_20240101_100000.wav", 9, ("tonal", 3, 3))
    bench.run(site=SITE, model=earlier, thresholds={"tonal": 0.5})
    with served(bench) as client, browser(str(client.base_url)) as page:
        page.on("dialog", lambda dialog: dialog.accept())
        page.goto("/")
        expect(page.locator("#newer")).to_contain_text("thresholds that you set")
        look(page, "newer-home")
        page.get_by_role("button", name="Run the newer model").click()
        expect(page.locator("#newer .state")).to_have_text("scanning")
        page.get_by_role("link", name=SITE).click()
        expect(page.locator("#newer .state")).to_have_text("scanning")
        expect(page.locator("#newer button")).to_have_count(0)
        bench.work()
        expect(switch := page.get_by_role("button", name="Switch to it")).to_be_visible()
        look(page, "newer-done")
        switch.click()
        page.get_by_text("Switched to the newer default").wait_for()
        assert bench.get("/deployments/1")["model"] != earlier
        bench.work()
        page.reload()
        page.get_by_text("Switched to the newer default").click()
        look(page, "newer-switched")
        page.get_by_role("button", name="Switch back to earlier").click()
        expect(page.locator("#newer")).to_be_visible()
        assert bench.get("/deployments/1")["model"] == earlier
        assert page.faults == []


def test_a_deployments_view_shows_the_thresholds_of_the_model_that_it_switches_to(bench):
    scene(bench.folder / "a_20240101_100000.wav", 9, ("tonal", 3, 3))
    parent = bench.run(site=SITE)["model"]
    taught = store(bench.database, with_classes(pinger=1))
    with served(bench) as client, browser(str(client.base_url)) as page:
        page.goto("/app/deployments/1")
        page.get_by_text("Run another model").click()
        page.get_by_role("button", name="See what it takes").click()
        page.get_by_role("button", name="Apply it and use it").click()
        expect(page.get_by_text("Run another model")).to_have_count(0)
        bench.work()
        expect(threshold := page.locator('[name="thresholds.pinger"]')).to_have_value("0.5")
        assert bench.get("/deployments/1")["model"] == taught
        bench.work()
        page.get_by_role("button", name="Use this model").click()
        expect(threshold).to_have_count(0)
        assert bench.get("/deployments/1")["model"] == parent


def test_a_deployments_view_reruns_it_with_the_newer_default_and_says_what_a_switch_leaves(bench, monkeypatch):
    earlier = store_earlier_default(bench.database, monkeypatch)
    for hour in (10, 11):
        last = scene(bench.folder / f"a_20240101_{hour}0000.wav", 3, seed=hour)
    bench.run(site=SITE, model=earlier, thresholds={"tonal": 0.5})
    last.unlink()
    with served(bench) as client, browser(str(client.base_url)) as page:
        page.goto("/app/deployments/1")
        page.get_by_text("Run another model").click()
        for name in ("See what it takes", "Not now", "See what it takes", "Start the rerun"):
            page.get_by_role("button", name=name).click()
        expect(page.get_by_text("Run another model")).to_have_count(0)
        bench.work()
        expect(page.locator("#jobs")).to_contain_text("could analyse only 1 of its 2 files")
        expect(page.locator("#jobs")).to_contain_text("thresholds that you set")
        look(page, "rerun-done")
        page.get_by_role("button", name="Use this model").click()
        expect(page.locator('[name="thresholds.tonal"]')).not_to_have_value("0.5")
        assert bench.get("/deployments/1")["model"] != earlier
        assert page.faults == []


def test_an_open_preview_outlasts_the_refreshes_that_follow_other_work(bench):
    adapted = store(bench.database, with_classes("Tolsta 1", tonal=1))
    for day, folder in enumerate(("audio", "later"), 1):
        scene(bench.root / folder / f"a_2024010{day}_100000.wav", 3)
        bench.run(bench.root / folder, model=adapted)
    bench.http.post("/deployments/1/jobs", json={"model": "default"})
    with served(bench) as client, browser(str(client.base_url)) as page:
        page.goto("/app/model?site=Tolsta")

        def after_a_refresh(route):
            page.wait_for_function("bar => !bar.isConnected", arg=page.query_selector(".run progress"))
            route.continue_()

        page.route("**/app/parts/rerun/*", after_a_refresh)
        page.get_by_role("button", name="Go back to its parent…").click()
        expect(start := page.get_by_role("button", name="Start the rerun")).to_be_visible()
        bench.work()
        expect(page.get_by_role("button", name="Go back to its parent", exact=True)).to_be_visible()
        start.click(timeout=3000)
        expect(page.locator(".run progress")).to_have_count(1)
