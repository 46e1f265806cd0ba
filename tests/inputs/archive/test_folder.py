"""Folders as sources: order, links, special files, and who is to blame when a file cannot be had."""

import errno
import os
import shutil

import pytest

from seasift.core.errors import (
    BadFileError,
    FileChangedError,
    ForbiddenError,
    MissingSourceError,
    UnavailableError,
)
from seasift.inputs.archive.opening import open_source
from tests.support.audio_files import write


@pytest.fixture
def site(tmp_path):
    write(tmp_path / "root/site/a.wav", b"a")
    write(tmp_path / "root/site/sub/b.wav", b"b")
    write(tmp_path / "outside/c.wav", b"c")
    return tmp_path / "root/site"


def listing(folder, roots=None):
    return {entry.key: entry.problem for entry in open_source(str(folder), roots).list()}


def fetch(source, entry):
    with source.fetch(entry, None, lambda: None) as arriving:
        return arriving.read_at(0, entry.size_bytes)


def test_keys_are_exact_and_in_the_order_of_s3(tmp_path):
    keys = ["a-b/x", "a.wav", "a/x", "a0", "line\nbreak.wav", "海豚/São João/x.wav", "\udcff.wav"]
    for key in [*keys, ".Trashes/x.wav", "$RECYCLE.BIN/x.wav"]:
        write(tmp_path / key, os.fsencode(key))
    source = open_source(str(tmp_path), [str(tmp_path)])
    assert [(entry.key, fetch(source, entry)) for entry in source.list()] == [(k, os.fsencode(k)) for k in keys]


def test_a_missing_folder_is_named(site):
    for path, reason in [(site / "typo", "typo does not exist"), (site / "a.wav", "not a folder")]:
        with pytest.raises(MissingSourceError, match=reason):
            listing(path)


def test_a_users_own_links_are_followed_and_each_file_comes_once(site, tmp_path):
    write(tmp_path / "root/neighbour/n.wav", b"n")
    write(site / ".annex/1234", b"kept by another tool")
    links = {
        "0-twin.wav": site / "a.wav",
        "1-c.wav": tmp_path / "outside/c.wav",
        "2-c.wav": tmp_path / "outside/c.wav",
        "annexed.wav": site / ".annex/1234",
        "drive": tmp_path / "outside",
        "drive2": tmp_path / "outside",
        "sub-again": site / "sub",
        "sub/loop": site,
        "up": site.parent,
    }
    for name, target in links.items():
        (site / name).symlink_to(target)
    write(tmp_path / "outside/d.wav", b"d")
    (tmp_path / "outside/back").symlink_to(site)
    assert list(listing(site)) == ["1-c.wav", "a.wav", "annexed.wav", "drive/d.wav", "sub/b.wav"]


def test_links_that_lead_nowhere_are_reported(site):
    (site / "drive").symlink_to("/no/such/drive")
    (site / "self.wav").symlink_to(site / "self.wav")
    problems = listing(site)
    assert "nowhere" in problems["drive/"] and "nowhere" in problems["self.wav"]


def test_links_cannot_leave_the_roots(site, tmp_path):
    roots = [str(tmp_path / "root")]
    (site / "c.wav").symlink_to(tmp_path / "outside/c.wav")
    (site / "drive").symlink_to(tmp_path / "outside")
    (site / "n.wav").symlink_to(write(tmp_path / "root/neighbour/n.wav", b"n"))
    problems = listing(site, roots)
    assert "SEASIFT_ROOTS" in problems.pop("c.wav")
    assert "SEASIFT_ROOTS" in problems.pop("drive/")
    assert problems == {"a.wav": None, "n.wav": None, "sub/b.wav": None}
    with pytest.raises(ForbiddenError):
        open_source(str(site / "drive"), roots)


def test_a_link_made_after_the_listing_cannot_either(site, tmp_path):
    source = open_source(str(site), [str(site)])
    entry = source.look_up("sub/b.wav")
    (site / "sub").rename(tmp_path / "moved")
    (site / "sub").symlink_to(tmp_path / "moved")
    with pytest.raises(BadFileError, match="SEASIFT_ROOTS"):
        fetch(source, entry)


def test_a_pipe_is_never_opened(site):
    source = open_source(str(site), None)
    entry = source.look_up("a.wav")
    (site / "a.wav").unlink()
    os.mkfifo(site / "a.wav")
    assert "pipe" in listing(site)["a.wav"]
    with pytest.raises(BadFileError, match="pipe"):
        fetch(source, entry)


@pytest.mark.parametrize("code", [errno.EACCES, errno.EIO])
def test_an_unreadable_subfolder_is_not_passed_over(site, monkeypatch, code):
    scandir = os.scandir

    def refuse(path):  # permissions would not stop a test that runs as root
        if str(path).endswith("/sub"):
            raise OSError(code, os.strerror(code))
        return scandir(path)

    monkeypatch.setattr(os, "scandir", refuse)
    if code == errno.EACCES:
        assert "Permission denied" in listing(site)["sub/"]
    else:
        with pytest.raises(UnavailableError, match="sub cannot be read"):
            listing(site)


def test_a_change_before_or_during_the_read_is_noticed(site):
    source = open_source(str(site), None)
    entry = source.look_up("a.wav")
    with pytest.raises(FileChangedError), source.fetch(entry, None, lambda: None):
        write(site / "a.wav", b"longer")
    with pytest.raises(FileChangedError):
        fetch(source, entry)
    entry = source.look_up("a.wav")
    with pytest.raises(FileChangedError), source.fetch(entry, None, lambda: None):
        write(site / "a.wav", b"")
        raise BadFileError("it only looks damaged")


def test_a_deleted_file_differs_from_an_unplugged_drive(site):
    source = open_source(str(site), None)
    first, second = source.list()
    (site / "a.wav").unlink()
    with pytest.raises(FileChangedError):
        fetch(source, first)
    for unplug in (lambda: shutil.rmtree(site / "sub"), site.rmdir):
        unplug()
        with pytest.raises(UnavailableError, match="mounted"):
            fetch(source, second)
