"""The page's login, and what other sites may do."""

import io
import re

import numpy as np
import pytest
import soundfile
from PIL import Image

from seasift_api import tokens
from seasift_api.page import login
from tests.support.scenes import scene

OURS, THEIRS = {"Origin": "http://localhost:8000"}, {"Origin": "http://localhost:9999"}
SAMPLE = {"site": "Tolsta", "class": "tonal"}


@pytest.fixture
def site(bench):
    scene(bench.folder / "a_20240101_100000.wav", 9, ("tonal", 3, 3), rate_hz=96_000)
    bench.run()
    return bench


def log_in(bench, token):
    return bench.http.post("/login", json={"token": token}, headers=OURS)


def test_with_a_token_nothing_shows_before_the_login_and_only_our_own_page_may_write(site, monkeypatch):
    site.serve(token="secret", read_token="look")
    turned_away = site.http.get("/app/site?site=Tolsta", follow_redirects=False)
    assert turned_away.headers["location"] == "/login?next=%2Fapp%2Fsite%3Fsite%3DTolsta"
    for path in ("/app/parts/home", "/recordings/1/sound.wav", "/reviews"):
        assert site.http.get(path).status_code == 401
    assert log_in(site, "wrong").status_code == 401
    cookie = log_in(site, "secret").headers["set-cookie"]
    assert "HttpOnly" in cookie and "SameSite=strict" in cookie and "secret" not in cookie
    statuses = [
        site.http.post("/reviews/samples", json=SAMPLE, headers=each).status_code for each in (OURS, THEIRS, {})
    ]
    assert statuses == [201, 403, 401]
    log_in(site, "look")
    assert site.http.get("/app/parts/home").is_success
    assert site.http.post("/reviews/samples", json=SAMPLE, headers=OURS).status_code == 403
    monkeypatch.setattr(login, "LOGIN_S", 0)
    stale = log_in(site, "secret").headers["set-cookie"].partition(";")[0]
    for cookie in (stale, f"{tokens.COOKIE}={tokens.cookie_for('secret')}"):  # the second was never given out
        assert site.http.get("/jobs", headers={"Cookie": cookie}).status_code == 401


def test_logging_out_ends_that_login_on_every_server_and_no_other(site):
    def new_login():
        site.serve(token="secret")  # another app, which shares only the database
        return {"Cookie": log_in(site, "secret").headers["set-cookie"].partition(";")[0]} | OURS

    kept, first_server, saved = new_login(), site.http, new_login()
    assert first_server.get("/jobs", headers=saved).is_success
    assert site.http.delete("/login", headers=OURS).is_success
    for server in (first_server, site.http):
        assert server.delete("/deployments/1", headers=saved).status_code == 401
        assert server.get("/deployments/1", headers=kept).is_success
    site.serve(token="changed")
    assert site.http.get("/jobs", headers=kept).status_code == 401


def test_the_description_of_the_api_is_whole_and_needs_neither_login_nor_network(bench):
    bench.serve(token="secret")
    page, document = bench.http.get("/docs").text, bench.get("/openapi.json")
    assert all(f"</b> {path}</code>" in page for path in document["paths"])
    assert "<code>min_score</code>" in page and "Log out" not in page
    addresses = set(re.findall(r'(?:href|src)="([^"]*)"', page))
    assert all(re.match(r"#|/(?!/)", each) for each in addresses)
    assert all(f'id="{each[1:]}"' in page if each[0] == "#" else bench.http.get(each).is_success for each in addresses)


def test_without_a_token_another_site_can_neither_post_nor_frame_it(site):
    for path in ("/reviews/samples", "/adapt", "/app/parts/preview", "/deployments/1/jobs", "/login"):
        assert site.http.post(path, json=SAMPLE, headers=THEIRS).status_code == 403
    assert "frame-ancestors 'none'" in site.http.get("/").headers["content-security-policy"]


def test_a_mistake_in_the_address_gives_a_page_that_names_it(site):
    response = site.http.get("/app/site", params={"site": "<Tolst>"})
    assert (response.status_code, response.headers["content-type"]) == (422, "text/html; charset=utf-8")
    assert "&lt;Tolst&gt;" in response.text and "Known sites: Tolsta" in response.text


def test_sound_is_normalised_and_slowed_and_the_picture_shows_the_whistle(site):
    def peak_hz(**parameters):
        wav = site.http.get("/recordings/1/sound.wav", params={"offset_s": 3, "low_hz": 3000} | parameters).content
        audio, rate_hz = soundfile.read(io.BytesIO(wav))
        assert np.abs(audio).max() == pytest.approx(0.7, abs=0.01)
        return np.abs(np.fft.rfft(audio)).argmax() * rate_hz / len(audio), len(audio) / rate_hz

    (hz, seconds), (slow_hz, slow_seconds) = peak_hz(), peak_hz(slowed=8)
    assert (seconds, slow_seconds, hz / slow_hz) == pytest.approx((3, 24, 8), rel=0.01)
    png = site.http.get("/recordings/1/spectrogram.png", params={"duration_s": 9, "top_hz": 24_000}).content
    rows, columns = np.nonzero(np.asarray(Image.open(io.BytesIO(png))) > 200)
    assert columns.min() >= 159 and columns.max() <= 321
    assert 6000 < 24_000 * (1 - np.median(rows) / 192) < 16_000


@pytest.mark.parametrize(("query", "cause"), [("offset_s=8", "ends at 9 s"), ("channel=2", "no channel 2")])
def test_audio_that_is_not_there_is_refused(site, query, cause):
    assert cause in site.http.get(f"/recordings/1/sound.wav?{query}").json()["detail"]


def test_a_service_reads_audio_only_under_its_roots(site):
    site.serve(roots=[])
    assert site.http.get("/recordings/1/sound.wav").status_code == 403
    assert site.http.post("/deployments/1/jobs", json={}).status_code == 403
