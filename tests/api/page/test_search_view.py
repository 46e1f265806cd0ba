"""What the Search view's parts say, and how its clips are shown."""

import io
import re
from html import unescape

import numpy as np
import pytest
import soundfile
from PIL import Image

from tests.api.page.test_access import log_in
from tests.api.page.test_wording import part
from tests.exports.report.test_report import words
from tests.support.coded import add_embedding_model
from tests.support.reviewing import answer, frame
from tests.support.scenes import samples_of, scene


@pytest.fixture
def site(bench):
    scene(bench.folder / "a_20240101_100000.wav", 30, ("tonal", 3, 3), ("tonal", 21, 3))
    bench.run()
    return bench


def test_low_sounds_can_be_seen_and_heard(bench):
    time_s = np.arange(9 * 48_000) / 48_000
    call = 0.004 * np.sin(2 * np.pi * 25 * time_s) * (abs(time_s - 4.5) < 1)
    louder_whistle = 0.2 * np.sin(2 * np.pi * 5000 * time_s)
    soundfile.write(bench.folder / "a_20240101_100000.wav", samples_of(bench.folder) + call + louder_whistle, 48_000)
    bench.run()
    answer(bench, frame(3, "fin"), "yes")
    card = bench.http.get("/app/parts/search/answers?site=Tolsta&name=fin&band_hz=100").text

    def fetched(attribute):
        return io.BytesIO(bench.http.get(unescape(re.search(f'{attribute}="(.*?)"', card)[1])).content)

    picture = np.asarray(Image.open(fetched("img src")))
    assert 100 * (1 - picture.mean(axis=1).argmax() / len(picture)) == pytest.approx(25, abs=3)
    audio, rate_hz = soundfile.read(fetched("data-shifted"))
    assert np.abs(np.fft.rfft(audio)).argmax() * rate_hz / len(audio) == pytest.approx(200, abs=3)


def test_a_login_that_only_looks_can_search_and_is_offered_no_writes(site):
    answer(site, frame(3, "minke"), "yes", reviewer="Ann")
    site.serve(token="secret", read_token="look")
    controls = ['data-key="y"', 'id="reviewer"', 'id="naming"', 'id="apply"']

    def offered():
        pages = [site.http.get(f"/app/search?site=Tolsta&like=1@3&name={name}").text for name in ("", "minke")]
        assert "minke 1 yes, 0 no" in words(pages[0])
        return [each for each in controls if each in "".join(pages)]

    log_in(site, "secret")
    assert offered() == controls
    log_in(site, "look")
    assert offered() == []
    assert "similarity" in part(site, "search/similar", like="1@3")
    assert "Ann: yes" in part(site, "search/answers", name="minke")


def test_an_example_that_cannot_be_used_says_why_and_can_be_removed(site):
    shown = part(site, "search/examples", like=["1@3", "1@900"], unlike="77@0")
    assert "at 3 s Play Remove" in shown and "has no frame at 900 s" in shown and "Unknown recording 77" in shown
    assert shown.count("Remove") == 3


def test_earlier_answers_come_in_pages_with_the_latest_first(site):
    for offset_s, verdict in ((0, "no"), (3, "no"), (6, "no"), (3, "yes")):
        answer(site, frame(offset_s, "minke"), verdict)
    pages = [part(site, "search/answers", name="minke", reviewer="a", limit=2, page=page) for page in (1, 2)]
    answers = [re.findall(r"(yes|no) \S+ (\d) s", each) for each in pages]
    assert answers == [[("yes", "3"), ("no", "6")], [("no", "0")]]
    assert ["Older answers" in each for each in pages] == [True, False]


def test_a_site_with_nothing_analysed_says_so(bench):
    bench.post()
    assert "Upload a clip" in words(bench.http.get("/app/search?site=Tolsta").text)
    assert "Find any sound from one example" in part(bench, "search/similar")
    assert "No answers yet" in part(bench, "search/answers", name="minke")
    assert "No deployment uses it yet" in part(bench, "search/applied", name="minke")
    assert "nothing to search" in bench.http.get("/app/parts/search/similar?site=Tolsta&like=1@0").text


def test_a_class_that_has_gone_with_its_model_breaks_no_view(site):
    for view in ("site", "review", "search", "model", "exports"):
        page = site.http.get(f"/app/{view}?site=Tolsta&class=minke").text
        assert "has the class “minke”" in page and "class=minke" not in page
    assert "Listened" in part(site, "presence", **{"class": "minke"})


def test_a_model_that_codes_cannot_serve_is_offered_a_rerun(site):
    model = add_embedding_model(site)
    assert "Start the rerun" in site.http.get(f"/app/parts/rerun/1?model={model}").text
