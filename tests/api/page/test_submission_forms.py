"""A submission is made from the Exports view, which says what is missing."""

import zipfile

import pytest
from playwright.sync_api import expect

from tests.support.browser import CHROMIUM, browser
from tests.support.planted import plant, recording
from tests.support.served import served
from tests.support.submitting import DESCRIBED

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")]


def test_each_form_is_refused_in_words_and_then_downloads(bench):
    plant(bench, {"2024-01-01 00:00": recording(tonal=[(0, 30)])}, **DESCRIBED | {"funding": None})
    with served(bench) as client, browser(str(client.base_url)) as page:
        page.goto("/app/exports?site=Tolsta&from=2024-01-01")
        page.get_by_text("NOAA PARS").click()
        page.locator("#pars button").click()
        for missing in ("Sound source: give", "Detector: ", "Deployment 1 (Tolsta): set funding.", "that you import."):
            expect(page.locator("#alert")).to_contain_text(missing)
        page.locator("#alert").click(position={"x": 4, "y": 4})
        bench.change(funding="Grant 7")
        page.get_by_label("Sound source for Whistles and calls").fill("UNDO")
        page.fill("#pars [name=detector]", "MANUAL")
        page.get_by_text("Darwin Core for OBIS").click()
        page.get_by_label("Taxon for Whistles and calls").fill("Delphinidae")
        for name, file, text in (
            ("pars", "detectiondata.csv", b"POSSIBLY_DETECTED,UNDO,OD_WHIS"),
            ("darwin-core", "occurrence.csv", b"present,Delphinidae"),
        ):
            with page.expect_download() as download:
                page.locator(f"#{name} button").click()
            assert text in zipfile.ZipFile(download.value.path()).read(file)
