"""What Presence, Exports and the report really draw, in Chromium. SCREENSHOTS names a folder for pictures."""

import io
import re
import unicodedata

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect
from pypdf import PdfReader

from tests.api.page.test_journey import look
from tests.support.browser import CHROMIUM, browser
from tests.support.planted import plant, recording
from tests.support.served import served

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")]

BLUE, GREY, AMBER, WHITE = (18, 80, 123), (204, 217, 226), (233, 184, 114), (255, 255, 255)
WHISTLES = {"tonal": [(0, 60)]}
# 12 September, by hour. Those that are missing have no effort.
HOURS = dict.fromkeys(range(8, 12), (GREY, {})) | {
    4: (BLUE, WHISTLES),
    5: (BLUE, WHISTLES | {"noise_db": -80}),
    6: (AMBER, {"noise_db": -80}),
    7: (AMBER, {"noise_db": -80}),
}
LEGEND_IS_ABOVE_THE_MAP = """() => {
  const box = (name) => document.querySelector(`.map ${name}`).getBoundingClientRect();
  return Math.abs(box(".plot").width - box(".main-svg").width) < 2 && box(".legend").bottom <= box(".nsewdrag").top + 2;
}"""


def settle(page):
    expect(page.locator('[aria-busy="true"], #drawing')).to_have_count(0)


def column_of(figure):
    """The colours up the middle of a figure's plotting area, a little to one side of any marker."""
    picture = np.asarray(Image.open(io.BytesIO(figure.locator(".nsewdrag").first.screenshot())).convert("RGB"))
    return [tuple(pixel) for pixel in picture[::-1, int(picture.shape[1] * 0.4)].tolist()]


def check_one_day(hours, days):
    column = column_of(hours)
    drawn = [column[int((hour + 0.5) / 24 * len(column))] for hour in range(24)]
    assert drawn == [HOURS.get(hour, (WHITE,))[0] for hour in range(24)]
    column = column_of(days)
    assert [round(25.5 * column.count(colour) / len(column)) for colour in (BLUE, GREY)] == [2, 6]
    expect(hours.locator(".legend")).to_contain_text("Toothed whales")


def presence(page):
    page.goto("/app/site?site=Tolsta&from=2024-09-12&to=2024-09-12")
    settle(page)
    check_one_day(page.locator("[data-name=hours]"), page.locator("[data-name=days]"))
    expect(page.locator("#masked dd")).to_have_text("2 not detected and 1 detected")
    cells = page.locator(".map .nsewdrag")
    box = cells.bounding_box()
    for hour, text in ((5, "05:00 to 06:00Detected, masked"), (20, "20:00 to 21:00No effort"), (4, "05:00Detected")):
        place = {"x": box["width"] * 0.8, "y": box["height"] * (1 - (hour + 0.5) / 24)}
        cells.hover(position=place)
        expect(page.locator(".map .hovertext")).to_have_text(re.compile(f"^12 Sep 2024, .*{text}$"))
    cells.click(position=place)
    expect(page.locator("#hour h2").first).to_contain_text("12 Sep 2024, 04:00")
    with page.expect_download() as download:
        page.locator(".map [data-format=csv]").click()
    assert download.value.suggested_filename == "Tolsta_toothed-whales_2024-09-12_hours.csv"
    look(page, "one-day")
    for width in (390, 820):  # as when a phone is turned
        page.set_viewport_size({"width": width, "height": 800})
        page.wait_for_function(LEGEND_IS_ABOVE_THE_MAP)
    page.set_viewport_size({"width": 1366, "height": 800})


def change_and_go_back(page):
    form = page.locator("form[data-live]")
    form.locator("[name=class]").focus()
    page.keyboard.press("End")
    form.locator("[name=to]").fill("2024-09-13")
    form.locator("[name=timezone]").fill("BST")
    form.get_by_role("button").click()
    expect(page.locator("main .error")).to_contain_text("not a time zone")
    look(page, "bad-zone", errors_expected=True)
    page.fill("[name=timezone]", "Europe/London")
    page.keyboard.press("Enter")
    expect(page.locator(".subject")).to_have_text("Vessels 12 September 2024 to 13 September 2024, Europe/London")
    page.go_back()
    page.go_back()
    expect(page.locator(".subject")).to_have_text("Toothed whales 12 September 2024, UTC")
    settle(page)
    shown = [form.locator(f"[name={name}]").input_value() for name in ("class", "to", "timezone")]
    assert shown == ["tonal,clicks", "2024-09-12", "UTC"]


def exports(page, report_path):
    page.get_by_role("link", name="Exports").click()
    page.fill("[name=to]", "2024-09-11")
    page.get_by_role("link", name="presence as csv").click()
    expect(page.locator("[name=to]:invalid")).to_be_focused()
    page.fill("[name=to]", "2024-09-30")  # and not applied
    page.select_option("[name=per]", "day")
    with page.expect_download() as download:
        page.get_by_role("link", name="presence as csv").click()
    assert download.value.suggested_filename == "Tolsta_toothed-whales_2024-09-12_to_2024-09-30_presence_day.csv"
    expect(page.locator("#pars [name=end]")).to_have_value("2024-09-30")
    page.fill("[name=to]", "2024-09-12")
    page.get_by_label("Île Verte").check()
    page.get_by_role("button", name="Apply").click()
    page.wait_for_url("**also=*")
    page.reload()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download the report").click()
    assert download.value.suggested_filename == "Tolsta-Île-Verte_toothed-whales_2024-09-12_report.html"
    download.value.save_as(report_path)
    look(page, "exports-chosen")


def squeezed(text):
    return "".join(unicodedata.normalize("NFKC", text).split())


def check_print(page):
    headings = set(map(squeezed, page.locator("h2, h3, h4, caption, thead tr").all_inner_texts()))
    n_heads = page.locator("thead", has_text="Duty cycle").count()
    for height_mm in (297, 215):
        sheets = PdfReader(io.BytesIO(page.pdf(width="210mm", height=f"{height_mm}mm"))).pages
        texts = [sheet.extract_text(extraction_mode="layout") for sheet in sheets]
        assert [line for text in texts if (line := squeezed(text.strip().split("\n")[-1])) in headings] == []
        # The head of a table that is split is printed again.
        assert sum(text.count("Duty cycle") for text in texts) == n_heads
        assert sum(text.count("Twilight") for text in texts) == 1


def test_one_day_many_years_and_none_from_the_map_to_the_printed_report(bench, tmp_path):
    day = {f"2024-09-12 {hour:02}:00": recording(**options) for hour, (_, options) in HOURS.items()}
    others = {start: recording(60) for start in ("2023-01-01 10:00", "2024-09-13 10:00", "2025-06-01 10:00")}
    plant(bench, day | others, stray_dates="accept")
    plant(bench, {"2024-09-12 10:00": recording(60)}, "b", site="Île Verte", latitude=48, longitude=-69)
    plant(bench, {"2024-09-12 10:00": recording(60)}, "c", site="Unasked")
    with served(bench) as client, browser(str(client.base_url)) as page:
        presence(page)
        change_and_go_back(page)
        exports(page, tmp_path / "report.html")
        page.goto("/app/site?site=Tolsta")
        expect(page.locator(".map .legend")).to_have_count(3)
        look(page, "years")
        page.goto("/app/site?site=Tolsta&from=2030-01-01")
        expect(page.locator(".empty").first).to_contain_text("Nothing was listened to")
        look(page, "no-effort")
        assert [each for each in page.faults if "422" not in each] == []

        page.goto((tmp_path / "report.html").as_uri())
        settle(page)
        expect(page.locator(".lead")).to_contain_text("Tolsta, Île Verte ·")
        check_one_day(*(page.locator(f"[data-name=site-1-tonal-or-clicks-{each}]") for each in ("hours", "days")))
        check_print(page)
