"""Draw the README's picture of the page, from the demo's simulated site.

python -m scripts.screenshot [--workspace FOLDER] [-o docs/page.png]

A workspace that is given is kept, so that the next picture needs no new analysis.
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
        png = page.screenshot(full_page=True, clip={"x": 0, "y": 0, "width": 1280, "height": bottom + 16})
    Image.open(io.BytesIO(png)).convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE).save(output, optimize=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--workspace", type=Path)
    parser.add_argument("-o", "--output", type=Path, default=Path(__file__).parents[1] / "docs" / "page.png")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        main((args.workspace or Path(scratch) / "demo").resolve(), args.output)
