"""Draw the README's pictures of the page and the report, from the demo's simulated site.

python -m scripts.screenshot [--workspace FOLDER] [-o docs]

A workspace that is given is kept, so that the next pictures need no new analysis.
"""

import argparse
import io
import subprocess
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import expect

from tests.support.browser import browser, served
from tests.support.processes import SEASIFT


def main(workspace: Path, output: Path) -> None:
    if not (workspace / "report.html").exists():
        subprocess.run([SEASIFT, "demo", "--workspace", workspace], check=True)
    for name, png in (("page.png", of_page(workspace)), ("report.png", of_report(workspace))):
        picture = Image.open(io.BytesIO(png)).convert("RGB")
        picture.quantize(256, Image.Quantize.MAXCOVERAGE).save(output / name, optimize=True)


def of_report(workspace: Path) -> bytes:
    """Its first figure, as its own button saves it."""
    with browser() as page:
        page.goto((workspace / "report.html").as_uri())
        page.wait_for_selector("body[data-drawn]")
        with page.expect_download() as saving:
            page.locator("figure [data-format=png]").first.click()
        return saving.value.path().read_bytes()


def of_page(workspace: Path) -> bytes:
    with served(workspace, "--workers", 0) as address, browser(address) as page:
        page.set_viewport_size({"width": 1280, "height": 800})
        whistles = page.request.get("/detections", params={"class": "tonal", "limit": 20}).json()["items"]
        best = max(whistles, key=lambda each: each["score"] * each["duration_s"])
        page.goto(f"/app/site?site={best['site']}&day={best['start'][:10]}&hour={int(best['start'][11:13])}")
        page.locator(f"#d{best['id']}").click()
        page.wait_for_function("() => document.querySelector('#clip img')?.naturalWidth > 100")
        page.reload()  # the same view, scrolled by no click
        page.wait_for_function("() => document.querySelector('#clip img')?.naturalWidth > 100")
        expect(page.locator('[aria-busy="true"], .loading')).to_have_count(0)
        bottom = page.locator("#clip").evaluate("clip => clip.getBoundingClientRect().bottom + scrollY")
        return page.screenshot(full_page=True, clip={"x": 0, "y": 0, "width": 1280, "height": bottom + 16})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--workspace", type=Path)
    parser.add_argument("-o", "--output", type=Path, default=Path(__file__).parents[1] / "docs")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        main((args.workspace or Path(scratch) / "demo").resolve(), args.output)
