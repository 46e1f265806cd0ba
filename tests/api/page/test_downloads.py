"""A download from the page, in Chromium."""

import pytest
from playwright.sync_api import expect

from tests.support.browser import CHROMIUM, browser
from tests.support.scenes import scene
from tests.support.served import served

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")]


def test_a_refused_download_says_why_and_keeps_the_form(bench):
    scene(bench.folder / "a_20240101_100000.wav", 6, ("tonal", 3, 3))
    bench.run()
    with served(bench) as client, browser(str(client.base_url)) as page:
        page.goto("/app/exports?site=Tolsta")
        page.fill("form.filters [name=timezone] >> nth=0", "+01:00")
        with page.expect_download() as download:
            page.get_by_role("link", name="recordings as csv").click()
        assert "a_20240101_100000.wav" in download.value.path().read_text()
        expect(page.locator("#alert")).to_be_hidden()
        assert bench.http.delete("/deployments/1").is_success
        page.get_by_role("link", name="recordings as csv").click()
        expect(page.locator("#alert")).to_have_text(
            "Nothing was downloaded. Unknown site 'Tolsta'. Known sites: none yet."
        )
        expect(page.locator("form.filters [name=timezone]").first).to_have_value("+01:00")
