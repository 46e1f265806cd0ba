"""A survey finds the recordings among what else comes off a card, and dates them where it can."""

from datetime import UTC, datetime
from itertools import count, islice

import numpy as np
import pytest

from seasift.inputs.archive.folder import FolderSource
from seasift.inputs.archive.opening import open_source
from seasift.inputs.archive.sources import Entry
from seasift.inputs.archive.survey import WINDOW, survey
from tests.support.audio_files import (
    noise,
    write,
    write_audiomoth,
    write_flac,
    write_soundtrap_log,
    write_wav,
)

START = datetime(2021, 6, 10, 3, 36, 54, tzinfo=UTC)
SOUNDTRAP = "5122.210610053654"


def surveyed(folder, **options):
    return {found.entry.key: found for found in survey(open_source(str(folder), None), **options)}


def test_bad_files_are_named_and_the_rest_go_on(tmp_path):
    for name in ("1.wav", "4.WAV", "5\n\udcff.wav"):
        write_wav(tmp_path / name, noise(1), 8000)
    write(tmp_path / "2.wav", np.random.default_rng(0).bytes(9000))
    write(tmp_path / "3.wav", b"")
    write_wav(tmp_path / "6.wav", np.zeros(0), 8000)
    found = list(surveyed(tmp_path).values())
    assert [item.header is not None for item in found] == [True, False, False, True, True, False]
    assert "not WAV" in found[1].problem and "0 bytes" in found[2].problem and "no audio" in found[5].problem


def test_what_is_ignored_and_what_is_left_out(tmp_path):
    write_wav(tmp_path / "a.wav", noise(1), 8000)
    write_flac(tmp_path / "b.flac", noise(1), 8000)
    write_wav(tmp_path / "a.dwv", noise(1), 8000)
    ignored = ["._a.wav", ".DS_Store", "a.sud", "b.SUD", "a.bcl", "c.log.xml", ".Trash-1000/x.wav", "n.csv.gz"]
    for name in [*ignored, "c.sud", "d.mp3", "e.zip", "f.wav.gz"]:
        write(tmp_path / name, b"x")
    reasons = {key: found.left_out for key, found in surveyed(tmp_path).items()}
    assert list(reasons) == ["a.wav", "b.flac", "c.sud", "d.mp3", "e.zip", "f.wav.gz"]
    assert reasons["a.wav"] is reasons["b.flac"] is None
    assert "SoundTrap Host" in reasons["c.sud"] and "convert" in reasons["d.mp3"]


@pytest.mark.parametrize("suffix", [".wav", ".flac"])
@pytest.mark.parametrize(
    "style", ["%Y-%m-%dT%H:%M:%S", "%m/%d/%Y %I:%M:%S %p", "%d/%m/%Y %H:%M:%S", "%d.%m.%Y %H:%M:%S"]
)
def test_the_soundtrap_log_gives_utc(tmp_path, suffix, style):
    path = write_wav(tmp_path / (SOUNDTRAP + suffix), noise(1), 8000)
    write_soundtrap_log(path, START, style=style)
    write(tmp_path / f"{SOUNDTRAP}.g.csv", b"sorts between the FLAC and its log")
    (found,) = surveyed(tmp_path).values()
    assert (found.start, found.start_origin) == (START, "SoundTrap log")
    assert (found.serial, found.soundtrap) == ("5122", True)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_log_is_read_however_an_editor_saved_it(tmp_path, encoding):
    log = write_soundtrap_log(write_wav(tmp_path / f"{SOUNDTRAP}.wav", noise(1), 8000), START)
    log.write_bytes(log.read_text().replace("<ST>", "<ST><!-- São João -->").encode(encoding))
    assert "João" in log.read_text(encoding)
    (found,) = surveyed(tmp_path).values()
    assert found.start == START


def test_a_log_that_does_not_clearly_say_is_flagged(tmp_path):
    for name in ("cut", "garbage", "unclear"):
        write_wav(tmp_path / f"{name}.wav", noise(1), 8000)
    log = write_soundtrap_log(tmp_path / "cut.wav", START)
    write(log, log.read_bytes()[:-4] + bytes(100))
    write(tmp_path / "garbage.log.xml", b"\xff<ST")
    write_soundtrap_log(tmp_path / "unclear.wav", START, style="%d/%m/%Y %H:%M:%S")
    readings = [(found.start, found.header.flags) for found in surveyed(tmp_path).values()]
    assert readings == [(START, ()), (None, ("bad_log",)), (None, ("bad_log",))]


def test_known_files_are_not_read_until_they_or_their_logs_change(tmp_path):
    path = write_wav(tmp_path / f"{SOUNDTRAP}.wav", noise(1), 8000)
    versions = {}

    def scan():
        (found,) = surveyed(tmp_path, known=lambda key, version: versions.get(key) == version).values()
        versions[found.entry.key] = found.version
        return found

    assert not scan().known
    again = scan()
    assert again.known and again.header is None
    write_soundtrap_log(path, START)
    assert scan().start == START
    assert scan().known


def test_triggered_audiomoth_files_are_left_out(tmp_path):
    for name in ("20210610_033654T.WAV", "60C188D6.WAV"):
        write_audiomoth(tmp_path / name, noise(1), 8000, START)
    triggered, plain = surveyed(tmp_path).values()
    assert "expand" in triggered.left_out
    assert (plain.start, plain.start_origin, plain.soundtrap) == (START, "AudioMoth header", False)


def test_fingerprints_match_copies_and_never_a_shared_opening(tmp_path):
    tone = np.sin(2 * np.pi * np.arange(80_000) / 8) / 2
    for name, opening, seed in [
        *[("a", [], 1), ("a-copy", [], 1), ("b", [], 2)],
        *[("silent1", 0 * tone, 3), ("silent2", 0 * tone, 4), ("tone1", tone, 5), ("tone2", tone, 6)],
    ]:
        write_wav(tmp_path / f"{name}.wav", np.concatenate([opening, noise(5, seed=seed)]), 8000)
    prints = {key[:-4]: found.fingerprint for key, found in surveyed(tmp_path).items()}
    assert prints.pop("a") == prints["a-copy"] is not None
    given = [fingerprint for fingerprint in prints.values() if fingerprint]
    assert len(given) == len(set(given))


def test_files_that_change_or_vanish_after_the_listing(tmp_path):
    for name in "abc":
        write_wav(tmp_path / f"{name}.wav", noise(1), 8000)

    def meddle(key, version):
        if key == "a.wav":
            write_wav(tmp_path / key, noise(2), 8000)
        elif key == "b.wav":
            (tmp_path / key).unlink()
        return False

    found = surveyed(tmp_path, known=meddle)
    assert {key: item.header.duration_s for key, item in found.items()} == {"a.wav": 2, "c.wav": 1}
    assert found["a.wav"].version == surveyed(tmp_path)["a.wav"].version


def test_the_listing_is_read_only_a_window_ahead(tmp_path):
    numbers = count()

    class Endless(FolderSource):
        def list(self, on_progress):
            return (Entry(f"{number:09}.wav", 1, "v") for number in numbers)

    first = list(islice(survey(Endless(str(tmp_path), None), lambda key, version: True), 1000))
    assert [found.entry.key for found in first] == [f"{number:09}.wav" for number in range(1000)]
    assert next(numbers) <= 1002 + WINDOW
