"""A bucket, from adding it to reviewing it, on a server with a login behind a TLS proxy. In Chromium."""

import shutil

import pytest
from playwright.sync_api import expect

from tests.api.page.test_job_views import JARGON
from tests.api.page.test_journey import look, wait_for_picture
from tests.support.browser import CHROMIUM, browser
from tests.support.scenes import scene
from tests.support.served import served
from tests.support.tls_proxy import tls_proxy

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not (CHROMIUM and shutil.which("openssl")), reason="Chromium or openssl is not installed"),
]

HOST = "seasift.localhost"  # which Chromium itself takes for loopback
SITE = "Outer_Hebrides_Mooring_" * 8
BAD = "a_20240101_130000.wav"
VIEWS = ("Presence", "Review", "Search", "Accuracy and model", "Exports", "Deployments")
WRITING = "main :is([data-send], [data-open], [data-key=y], [data-key=n], [href='/app/add'], #submit)"


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def wait_for_state(page, state):
    expect(page.locator(".state")).to_have_text(state)


def log_in(page, token):
    page.get_by_label("Token").fill(token)
    press(page, "Log in")
    expect(page.get_by_role("button", name="Log out")).to_be_visible()


def add(page, source):
    page.locator("summary").click()
    for name, value in {"site": SITE, "source": source, "in_water_start": "2025-01-01T00:00:00Z"}.items():
        page.fill(f"[name={name}]", value)
    page.fill("[name=timezone]", "UTC")
    press(page, "Preview")
    expect(page.locator("#preview")).to_contain_text("No file lies in the in-water period")
    assert page.locator("#start").count() == 0
    page.fill("[name=in_water_start]", "2024-01-01T00:00:00Z")
    press(page, "Preview")
    expect(page.locator("#start")).to_be_visible()
    look(page, "service-preview")
    press(page, "Start the analysis")


def steer(page, bench):
    page.get_by_role("button", name="Pause").hover()
    with page.expect_response("**/app/parts/jobs/1?"):  # a refresh arrives in the middle of the click
        page.mouse.down()
    page.wait_for_timeout(200)
    page.mouse.up()
    wait_for_state(page, "paused")
    press(page, "Cancel")
    wait_for_state(page, "cancelled")
    press(page, "Resume")
    wait_for_state(page, "scanning")
    bench.work()
    wait_for_state(page, "done")


def mend(page, bench, s3, bucket):
    expect(page.locator("td.file")).to_have_text([BAD, "a_20240101_120000.wav"])
    look(page, "service-job")
    page.locator("#flag-truncated").click()
    expect(page.locator("td.file")).to_have_count(1)
    page.go_back()
    expect(page.locator("td.file")).to_have_count(2)
    s3.client.delete_object(Bucket=bucket, Key=f"2024/{BAD}")
    press(page, "Check the folder again")
    wait_for_state(page, "scanning")
    bench.work()
    expect(page.locator("td.file")).to_have_text(["a_20240101_120000.wav"])


def review(page):
    page.get_by_role("link", name="See the results").click()
    page.get_by_role("link", name="Review", exact=True).click()
    page.wait_for_url("**/app/review?*")  # and so for its scripts
    page.get_by_label("Your name").fill("A")
    page.keyboard.press("Enter")
    press(page, "Draw a random sample")
    wait_for_picture(page)
    with page.expect_response("**/sound.wav*") as sound:
        page.locator("[data-key=' ']").click()
    assert sound.value.ok
    with page.expect_response(lambda response: response.request.method == "POST") as saved:
        page.locator("[data-key=y]").click()
    assert saved.value.ok


def look_without_controls(page, name):
    look(page, f"read-only-{name}")
    assert page.locator(WRITING).all_inner_texts() == []
    assert JARGON.findall(page.locator("main").inner_text()) == []


def test_a_bucket_is_added_and_reviewed_behind_a_tls_proxy(s3, bench, tmp_path):
    for hour in (10, 11, 12):
        last = scene(bench.folder / f"a_20240101_{hour}0000.wav", 9, ("tonal", 3, 3), seed=hour)
    last.write_bytes(last.read_bytes()[:-100_000])
    (bench.folder / BAD).write_text("not audio")
    bucket = s3.make_bucket()
    s3.upload_folder(bench.folder, bucket, "2024")
    bench.runner.close()  # its next process sees the server's settings
    with (
        served(bench, roots=[f"s3://{bucket}"], hosts=[HOST], token="secret", read_token="look") as client,
        tls_proxy(client.base_url.port, HOST, tmp_path) as port,
        browser(f"https://{HOST}:{port}", ignore_https_errors=True) as page,
    ):
        page.goto("/docs")
        look(page, "docs")
        page.goto("/app/add")
        log_in(page, "secret")
        (cookie,) = page.context.cookies()
        assert cookie["secure"] and cookie["httpOnly"]
        add(page, f"s3://{bucket}/2024")
        steer(page, bench)
        mend(page, bench, s3, bucket)
        review(page)
        assert page.faults == []
        press(page, "Log out")
        expect(page.locator("h1")).to_have_text("Log in")
        page.context.add_cookies([cookie])
        page.goto("/app/jobs/1")
        expect(page.locator("h1")).to_have_text("Log in")

        page.faults.clear()  # what was on its way at the logout has been refused
        log_in(page, "look")
        look_without_controls(page, "job")
        page.get_by_role("link", name="Seasift").click()
        look_without_controls(page, "home")
        page.locator("#site-1").click()
        for view in (*VIEWS, "Deployment 1"):
            page.get_by_role("link", name=view, exact=True).first.click()
            page.wait_for_load_state()
            look_without_controls(page, view)
        assert len(client.get("/reviews", headers={"Authorization": "Bearer look"}).json()["items"]) == 1
        assert page.faults == []
