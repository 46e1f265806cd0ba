"""Our zips, read by `zipfile` through their directory and by Info-ZIP, which also checks each member's own header."""

import io
import shutil
import subprocess
import zipfile

import numpy as np
import pytest

from seasift.exports.zip_file import zipped
from tests.support.memory import peak_bytes

NOISE = np.random.default_rng(0).bytes(200_000)
MEMBERS = {"empty.txt": [], "Słupsk/鯨 1.txt": [b"one\n", b"", b"two\n"], "noise.wav": [NOISE], "last.txt": [b"x" * 9]}


def zip_of(members):
    return b"".join(zipped(member for member in members))


@pytest.fixture(params=["plain", "ZIP64"])
def path(request, tmp_path, monkeypatch):
    if request.param == "ZIP64":
        monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 1000)
    data = zip_of(MEMBERS.items())
    assert (b"PK\6\6" in data[-100:]) == (request.param == "ZIP64")
    (tmp_path / "a.zip").write_bytes(data)
    return tmp_path / "a.zip"


def test_every_member_reads_back(path):
    with zipfile.ZipFile(path) as archive:
        assert [(name, archive.read(name)) for name in archive.namelist()] == [
            (name, b"".join(parts)) for name, parts in MEMBERS.items()
        ]


def test_members_are_readable_by_all_and_carry_no_date_of_export(path):
    with zipfile.ZipFile(path) as archive:
        assert {(info.external_attr >> 16, info.date_time[0]) for info in archive.infolist()} == {(0o100644, 1980)}


@pytest.mark.skipif(not shutil.which("unzip"), reason="Info-ZIP's unzip is not installed")
def test_info_zip_finds_no_fault(path):
    result = subprocess.run(["unzip", "-p", path], capture_output=True)
    assert (result.returncode, result.stderr) == (0, b"")
    assert result.stdout == b"".join(part for parts in MEMBERS.values() for part in parts)


def test_a_large_member_goes_out_as_it_is_made():
    parts = iter([NOISE] * 10)
    assert len(next(zipped(member for member in [("a.wav", parts)]))) > len(NOISE) / 2
    assert len(list(parts)) == 9


def test_a_member_takes_under_a_kilobyte_of_memory():
    def write():
        names = (f"deployment-12/by-file/2019/03/67416073.{number:012}.wav.selections.txt" for number in range(2000))
        for _ in zipped((name, [b"x"]) for name in names):
            pass

    assert peak_bytes(write) < 2000 * 1000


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
    archive = zipfile.ZipFile(io.BytesIO(zip_of([("/a//./../../b\\..\\c.txt", [b"x"])])))
    assert archive.namelist() == ["a/__/__/b_.._c.txt"]


def test_names_too_long_for_a_disk_unpack_and_stay_apart(tmp_path):
    members = [(f"a/x{'é' * 70}{middle}{'é' * 70}.wav.labels.txt", [middle.encode()]) for middle in "12"]
    zipfile.ZipFile(io.BytesIO(zip_of(members))).extractall(tmp_path)
    assert sorted(path.read_text() for path in tmp_path.glob("a/xé*é.wav.labels.txt")) == ["1", "2"]
