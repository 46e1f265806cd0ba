"""The lists of jobs and of problem files, and the words in which the page gives the library's messages."""

import re

import pytest

from seasift_api.page import job_parts
from seasift_api.page.wording import in_page_words
from tests.exports.report.test_report import words
from tests.support.audio_files import encoded, noise, wav_bytes, write
from tests.support.scenes import scene

# An option, a command, a field's name, an HTTP verb or the inner name of a class.
JARGON = re.compile(r"--[a-z]|`|\b[a-z]+_[a-z_]+\b(?![\w.])|\b(?:PATCH|POST|GET|tonal|timezone)\b|SEASIFT_")


def part(bench, name, **parameters):
    response = bench.http.get(f"/app/parts/{name}", params=parameters)
    assert response.status_code == 200, response.text
    return words(response.text)


def test_every_flagged_file_is_counted_and_listed(bench, monkeypatch):
    names = [f"a_20240101_0{hour}0000.{'flac' if hour == 3 else 'wav'}" for hour in range(6)]
    for seed, name in enumerate(names[:3]):
        write(bench.folder / name, wav_bytes(noise(6, 48_000, seed=seed), 48_000)[:-100_000])
    flac = encoded(noise(9, 48_000, seed=3), 48_000)
    write(bench.folder / names[3], flac[:500_000] + bytes(2000) + flac[502_000:])
    scene(bench.folder / names[4], 3)
    write(bench.folder / names[5], b"not audio")
    bench.run()
    assert "1 failed, 4 flagged" in part(bench, "home")
    shown = part(bench, "jobs/1")
    assert [name for name in names if name not in shown] == [names[4]]
    assert f"{names[3]} done Damaged (its audio breaks in mid-file)" in shown
    assert re.findall(r"a_\S+", part(bench, "jobs/1", flag="truncated")) == names[:3]
    monkeypatch.setattr(job_parts, "MAX_FILES", 2)
    pages = [part(bench, "jobs/1", page=page) for page in (1, 2, 3)]
    assert re.findall(r"a_\S+", " ".join(pages)) == [names[5], *names[:4]]
    assert ["More files" in page for page in pages] == [True, True, False]
    assert JARGON.findall(shown + part(bench, "presence", site="Tolsta")) == []


def test_every_job_can_be_reached(bench, monkeypatch):
    monkeypatch.setattr(job_parts, "MAX_JOBS", 2)
    for number in range(5):
        (bench.folder / str(number)).mkdir()
        bench.post(bench.folder / str(number))
    pages = [bench.http.get("/app/parts/home", params={"page": page}).text for page in (1, 2, 99)]
    assert [re.findall(r'id="job-(\d)"', page) for page in pages] == [["5", "4"], ["3", "2"], ["1"]]
    assert [re.findall(r'href="\?page=(\d)"', page) for page in pages] == [["2"], ["1", "3"], ["2"]]


def test_previews_and_failures_use_the_words_of_the_page(bench):
    scene(bench.folder / "6716.240101000000.wav", 3, rate_hz=8000)
    scene(bench.folder / "deck test.wav", 3, seed=1)
    body = {"site": "Tolsta", "source": str(bench.folder)}
    undated, dated, outside = (
        bench.http.post("/app/parts/preview", json=body | more).text
        for more in ({}, {"timezone": "UTC"}, {"source": str(bench.root.parent)})
    )
    assert ("Start the analysis" in undated, "Start the analysis" in dated) == (False, True)
    assert "no effort for “Clicks”" in dated and "this server may read" in outside
    assert bench.run(timezone=None)["state"] == "failed"
    for text in (words(undated), words(dated), outside, part(bench, "home"), part(bench, "jobs/1")):
        assert JARGON.findall(text.replace(str(bench.root), "").replace(str(bench.root.parent), "")) == []


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("A has no effort for tonal, vessel yet.", "A has no effort for “Whistles and calls”, “Vessels” yet."),
        ("tonal,clicks means either.", "“Toothed whales” means either."),
        ("The files are flagged dead_sensor.", "The files are flagged “Dead sensor”."),
        ("A duplicate of clicks.wav, no effort for vessels. It hears clicks.", None),
        ("A duplicate of tonal/a_1.wav, near a lot of vessel noise.", None),
    ],
)
def test_classes_and_flags_get_their_titles_and_other_words_stay(message, expected):
    assert in_page_words(message) == (expected or message)
