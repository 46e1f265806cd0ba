"""Spellings of sources, the roots that confine them, and printable keys."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from seasift.core.errors import ForbiddenError, InvalidInputError
from seasift.core.text import printable
from seasift.inputs.archive.location import confine, contains, normalise


@pytest.mark.parametrize(
    ("source", "normal"),
    [
        ("s3://bucket", "s3://bucket/"),
        (" S3://bucket/site1 ", "s3://bucket/site1/"),
        ("s3://bucket/São João/a+b%20#//", "s3://bucket/São João/a+b%20#/"),
        ("GS://bucket/site1", "gs://bucket/site1/"),
        ("/no/such//folder/../place/", "/no/such/place"),
    ],
)
def test_one_spelling(source, normal):
    assert normalise(source) == normal == normalise(normal)


@pytest.mark.parametrize(
    "source",
    [
        *("", " ", "s3://", "s3:/bucket", "az://bucket/a", "file:///data", "/data/\0", "/data/\udcff"),
        *("s3://key:hunter2@bucket/a", "s3://localhost:9000/a", "s3://127.0.0.1/a", "s3://bucket/a/../b"),
        *("gs://key:hunter2@bucket/a", "gs://storage.googleapis.com/bucket", "gs://bucket/a/../b"),
        *("https://key:hunter2@localhost/a", "s3://bucket/a?secret=hunter2", "/" + "a" * 2000),
    ],
)
def test_unusable_sources_are_refused_without_being_repeated(source):
    with pytest.raises(InvalidInputError) as caught:
        normalise(source)
    assert "hunter2" not in str(caught.value)


def test_a_neighbour_with_a_longer_name_is_not_inside():
    for outer, inner, expected in [
        ("s3://b/site1/", "s3://b/site10/", False),
        ("s3://b/", "s3://b/site10/", True),
        ("s3://b/", "s3://b2/", False),
        ("/data/site1", "/data/site10", False),
        ("/data/site1", "/data/site1", True),
        ("/", "/data", True),
        ("/", "s3://b/", False),
        ("s3://b/", "gs://b/", False),
    ]:
        assert contains(outer, inner) == expected, (outer, inner)


def test_nothing_leaves_the_roots(tmp_path, monkeypatch):
    root = tmp_path / "root"
    root.mkdir()
    (root / "link").symlink_to(tmp_path)
    monkeypatch.chdir(root)
    roots = [str(root), "s3://bucket/site1"]
    assert confine(f"{root}/a/../b", roots) == f"{root}/b"
    assert confine("s3://bucket/site1/2020", roots) == "s3://bucket/site1/2020/"
    for source in (f"{root}/..", f"{root}2", f"{root}/link", "a", "s3://bucket/site10", "s3://bucket"):
        with pytest.raises(ForbiddenError, match="SEASIFT_ROOTS"):
            confine(source, roots)
    with pytest.raises(ForbiddenError, match="SEASIFT_ROOTS"):
        confine(str(root), [])


def test_printable_escapes_only_what_it_must():
    assert printable("海豚/São João/a\nb\udcff\x00\x85.wav") == "海豚/São João/a\\nb\\xff\\x00\\u0085.wav"


@settings(derandomize=True, deadline=None)
@given(st.binary())
def test_any_name_on_a_disk_can_be_stored_and_logged(name):
    shown = printable(name.decode(errors="surrogateescape"))
    assert b"\0" not in json.dumps(shown, ensure_ascii=False).encode()
    assert len(shown.splitlines()) <= 1 and "\0" not in shown
    assert printable(shown) == shown
