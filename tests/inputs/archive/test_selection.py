"""Every recording of a sorted listing gets its own log, and nothing that may be a recording is passed over."""

import os

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from seasift.inputs.archive.selection import select
from seasift.inputs.archive.sources import Entry

STAMP = "5122.210610053654"


def selected(keys, size_bytes=1000):
    return list(select(Entry(key, size_bytes, "v") for key in sorted(keys, key=os.fsencode)))


def logs(keys):
    return {each.entry.key: each.log and each.log.key for each in selected(keys)}


@pytest.mark.parametrize(
    ("audio", "log"),
    [
        *[(f"{STAMP}.{suffix}", f"{STAMP}.log.xml") for suffix in ("flac", "x.flac", "wav.flac", "X.WAV")],
        (f"{STAMP}.x.flac", f"{STAMP}.x.log.xml"),
        (f"{STAMP}.wav", f"{STAMP}.LOG.XML"),
        (f"Bay/SITE_{STAMP}.WAV", f"Bay/site_{STAMP}.log.xml"),
        (f"Bay/site_{STAMP}.wav", f"Bay/Site_{STAMP}.log.xml"),
    ],
)
def test_a_converted_or_respelled_file_keeps_its_log(audio, log):
    between = ["Bay/T.wav", "Bay/a/b.wav", f"{STAMP}.m.wav", f"{STAMP}-2.wav"]
    assert logs([audio, log, *between]) == {audio: log} | dict.fromkeys(between)


def test_a_log_is_not_lent_to_another_recording():
    own = {f"A_{STAMP}.wav": f"A_{STAMP}.log.xml", f"a_{STAMP}.wav": None, f"b/{STAMP}.wav": None}
    assert logs([*own, f"A_{STAMP}.log.xml", f"B/{STAMP}.log.xml"]) == own


STEMS = st.lists(st.sampled_from(["a", "B", ".m", "-", "/c", ".log", "é", "\udcff", STAMP]), max_size=3).map("".join)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.sets(st.tuples(STEMS.map("s".__add__), st.sampled_from([".wav", ".FLAC", ".log.xml", ".csv", ""]))))
def test_names_may_interleave_in_any_way(files):
    keys = {stem + suffix for stem, suffix in files}
    audio = {stem + suffix: f"{stem}.log.xml" for stem, suffix in files if suffix in (".wav", ".FLAC")}
    found = [(each.entry.key, each.log and each.log.key) for each in selected(keys) if not each.left_out]
    assert found == [(key, audio[key] if audio[key] in keys else None) for key in sorted(audio, key=os.fsencode)]


def test_what_may_be_an_unfinished_recording_is_left_out_with_advice():
    unnamed = ["DATA1", "card/data", STAMP, "20240101_000000"]
    ignored = ["README", "notes", "data.csv", "b.wav.part", "MD5SUMS", ".DS_Store"]
    reasons = {each.entry.key: each.left_out for each in selected([*unnamed, *ignored, "a.wav.part", "b.wav"])}
    assert all("start time and .wav" in reasons.pop(key) for key in unnamed)
    assert "unfinished copy" in reasons.pop("a.wav.part")
    assert reasons == {"b.wav": None}
    assert [each.entry.key for each in selected(["README", "MD5SUMS", "take"], 10**6)] == ["take"]
    assert selected(["data"], 0) == [], "a bucket's marker for a folder"
