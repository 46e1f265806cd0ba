"""Our zips, read by `zipfile` through their directory and by Info-ZIP, which also checks each member's own header."""

import io
import shutil
import struct
import subprocess
import tracemalloc
import zipfile

import numpy as np
import pytest

from seasift.exports import zip_file
from seasift.exports.zip_file import zipped

NOISE = np.random.default_rng(0).bytes(200_000)
MEMBERS = {"empty.txt": [], "Słupsk/鯨 1.txt": [b"one\n", b"", b"two\n"], "noise.wav": [NOISE], "last.txt": [b"x" * 9]}


@pytest.fixture(params=["plain", "ZIP64"])
def path(request, tmp_path, monkeypatch):
    if request.param == "ZIP64":
        monkeypatch.setattr(zip_file, "_MOST_PLAIN_BYTES", 1000)
    data = b"".join(zipped(MEMBERS.items()))
    assert (b"PK\6\6" in data[-100:]) == (request.param == "ZIP64")
    (tmp_path / "a.zip").write_bytes(data)
    return tmp_path / "a.zip"


def test_every_member_reads_back(path):
    with zipfile.ZipFile(path) as archive:
        assert [(name, archive.read(name)) for name in archive.namelist()] == [
            (name, b"".join(parts)) for name, parts in MEMBERS.items()
        ]


def test_the_sizes_after_a_member_agree_with_the_directory(path):
    """A reader of a stream has only these."""
    with zipfile.ZipFile(path) as archive:
        noise, last = archive.infolist()[-2:]
    after = struct.unpack_from("<4sI2Q", path.read_bytes(), last.header_offset - 24)
    assert after == (b"PK\7\x08", noise.CRC, noise.compress_size, len(NOISE))


@pytest.mark.skipif(not shutil.which("unzip"), reason="Info-ZIP's unzip is not installed")
def test_info_zip_finds_no_fault(path):
    result = subprocess.run(["unzip", "-p", path], capture_output=True)
    assert (result.returncode, result.stderr) == (0, b"")
    assert result.stdout == b"".join(part for parts in MEMBERS.values() for part in parts)


def test_more_members_than_a_plain_zip_can_count_take_no_memory(tmp_path):
    n_members = 2**16 + 1
    tracemalloc.start()
    with (tmp_path / "a.zip").open("wb") as file:
        file.writelines(zipped((f"{number}.txt", [b"%d" % number]) for number in range(n_members)))
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    with zipfile.ZipFile(tmp_path / "a.zip") as archive:
        assert (len(archive.namelist()), archive.read("65536.txt")) == (n_members, b"65536")
        assert peak_bytes < ((tmp_path / "a.zip").stat().st_size - archive.start_dir) / 2


def test_a_zip_that_breaks_off_does_not_open():
    def members():
        yield from MEMBERS.items()
        raise ConnectionError

    sent = io.BytesIO()
    with pytest.raises(ConnectionError):
        sent.writelines(zipped(members()))
    assert sent.tell() > len(NOISE) / 2
    assert not zipfile.is_zipfile(sent)


def test_a_key_cannot_name_a_place_outside_the_zip():
    archive = zipfile.ZipFile(io.BytesIO(b"".join(zipped([("/a//./../../b\\..\\c.txt", [b"x"])]))))
    assert archive.namelist() == ["a/__/__/b_.._c.txt"]


def test_names_too_long_for_a_disk_unpack_and_stay_apart(tmp_path):
    members = [(f"a/x{'é' * 70}{middle}{'é' * 70}.wav.labels.txt", [middle.encode()]) for middle in "12"]
    zipfile.ZipFile(io.BytesIO(b"".join(zipped(members)))).extractall(tmp_path)
    assert sorted(path.read_text() for path in tmp_path.glob("a/xé*é.wav.labels.txt")) == ["1", "2"]
