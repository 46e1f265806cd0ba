"""What names, logs and HARP tables say of time and gain, through the whole job and out again."""

import csv
import io
import zipfile
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest
import soundfile
from typer.testing import CliRunner

from seasift.acoustics.audio.clips import read_clip
from seasift_cli.main import app
from tests.support.audio_files import encoded, without_length, write, write_harp, write_soundtrap_log, write_wav
from tests.support.housekeeping import compress
from tests.support.scenes import samples_of, scene

RATE_HZ = 48_000
START = datetime(2024, 1, 1, tzinfo=UTC)
SOUNDTRAP = "6716.240101000000"


def with_gap(path, data, at_s=6, gap_s=48):
    """A recording whose log counts 12 s of samples."""
    write_soundtrap_log(
        write(path, data),
        START,
        rate_hz=RATE_HZ,
        info=[f"Sampling Gap {gap_s}000000 us at sample {at_s * RATE_HZ} ({at_s + gap_s} s), chunk 70"],
        CumulativeSamplingGap=f"{gap_s}000000 us",
        SampleCount=12 * RATE_HZ,
    )
    return path


def exported(bench, name):
    response = bench.http.get(f"/exports/{name}")
    assert response.status_code == 200, response.text
    with zipfile.ZipFile(io.BytesIO(response.content)) as archive:
        return {member.rpartition(".")[2]: archive.read(member) for member in archive.namelist()}


def levels(bench):
    return bench.items("/levels", site="Tolsta", bin="minute")


def test_names_state_their_zone_or_stop_the_file(bench):
    for name in ("2022_09_25_22_35_15_500000+0200.wav", "NRS99_20220925_222260.wav", "a_20220925_230000_EST.wav"):
        scene(bench.folder / name, 3)
    scene(bench.folder / "x.wav", 3).rename(bench.folder / "data")
    write(bench.folder / "README", b"Recovered in October.")
    bench.run()
    osekit, nrs, *left_out = bench.recordings().values()
    assert (osekit["start"], nrs["start"]) == ("2022-09-25T20:35:15.500000Z", "2022-09-25T22:23:00Z")
    problems = {each["file"]: each["problem"] for each in left_out if each["state"] == "skipped"}
    assert "%Y%m%d_%H%M%S%*" in problems.pop("a_20220925_230000_EST.wav")
    assert "start time and .wav" in problems.pop("data")
    assert len(left_out) == 2


@pytest.mark.parametrize(("suffix", "finish"), [("wav", bytes), ("flac", bytes), ("flac", without_length)])
def test_audio_after_a_sampling_gap_has_its_true_time(bench, suffix, finish):
    data = encoded(samples_of(bench.root, 12, ("tonal", 7, 1.5)), RATE_HZ, suffix.upper())
    samples, _ = soundfile.read(io.BytesIO(data))
    with_gap(bench.folder / f"{SOUNDTRAP}.{suffix}", finish(data))
    bench.run(timezone=None)
    (detection,), (recording,) = bench.detections(), bench.recordings().values()
    assert (detection["start"], detection["offset_s"]) == ("2024-01-01T00:00:54Z", 6)
    assert (recording["effort_s"], recording["flags"], bench.effort_s()) == (12, [], 12)
    assert [each["start"][17:19] for each in bench.items("/frames")] == ["00", "03", "54", "57"]

    (selection,) = csv.DictReader(exported(bench, "raven.zip")["txt"].decode().splitlines(), delimiter="\t")
    assert (selection["File Offset (s)"], selection["Start UTC"]) == ("6.000000", "2024-01-01T00:00:54+00:00")
    assert exported(bench, "audacity.zip")["txt"] == b"6.000000\t9.000000\ttonal\n"
    clip, _ = soundfile.read(io.BytesIO(exported(bench, "clips.zip")["wav"]))
    np.testing.assert_array_equal(clip, samples[6 * RATE_HZ : 9 * RATE_HZ])
    assert bench.http.get("/recordings/1/sound.wav", params={"offset_s": 6, "duration_s": 3}).status_code == 200


def test_levels_after_a_gap_fall_in_their_own_minute(bench):
    with_gap(bench.folder / f"{SOUNDTRAP}.wav", encoded(samples_of(bench.root, 12), RATE_HZ, "WAV"), gap_s=120)
    bench.run()
    assert {each["start"][14:16] for each in levels(bench)} == {"00", "02"}


def test_a_gap_filled_with_zeros_shifts_nothing_and_is_no_effort(bench):
    samples = samples_of(bench.root, 12, ("tonal", 7, 1.5))
    filled = np.insert(samples, 6 * RATE_HZ, np.zeros(47 * RATE_HZ))
    with_gap(bench.folder / f"{SOUNDTRAP}.wav", encoded(filled, RATE_HZ, "WAV"), gap_s=47)
    bench.run()
    assert [(each["start"], each["offset_s"]) for each in bench.detections()] == [("2024-01-01T00:00:53Z", 53)]
    assert [(each["effort_s"], each["flags"]) for each in bench.recordings().values()] == [(12, ["silent"])]


def test_a_flac_that_is_cut_before_its_gap_gives_what_it_holds(bench):
    flac = encoded(samples_of(bench.root, 12), RATE_HZ)
    with_gap(bench.folder / f"{SOUNDTRAP}.flac", flac[: len(flac) // 3])
    bench.run()
    (recording,) = bench.recordings().values()
    assert (recording["state"], recording["flags"]) == ("done", ["truncated"])
    assert 3 <= recording["effort_s"] < 5
    assert {each["start"][14:16] for each in levels(bench)} == {"00"}


def test_seasift_score_puts_no_frame_across_a_gap(tmp_path):
    path = with_gap(tmp_path / f"{SOUNDTRAP}.wav", encoded(samples_of(tmp_path, 12), RATE_HZ, "WAV"), at_s=5)
    result = CliRunner().invoke(app, ["score", str(path)])
    assert [float(row["start_s"]) for row in csv.DictReader(result.stdout.splitlines())] == [0, 3, 5, 8, 11]


@pytest.mark.parametrize("suffix", ["x.wav", "x.flac"])
def test_a_harp_table_gives_the_rate_and_the_gain(bench, suffix):
    plain = np.round(samples_of(bench.root, 9, ("tonal", 3, 3)) * 2**13) / 2**15
    bursts = [(START + timedelta(minutes=minute), plain * (gain or 1)) for minute, gain in enumerate([4, 0, 2])]
    write_harp(bench.folder / f"a.{suffix}", bursts, 10_000, gains=[4, 0, 2], row_rates_hz=[RATE_HZ] * 3)
    write_wav(bench.folder / "a_20240101_000300.wav", plain, RATE_HZ)
    bench.run()
    harp = bench.recordings()[f"a.{suffix}"]
    assert (harp["rate_hz"], harp["effort_s"], harp["flags"]) == (RATE_HZ, 27, ["harp_gain", "harp_rate"])
    assert [each["start"][14:19] for each in bench.detections()] == ["00:03", "01:03", "02:03", "03:03"]
    *bursts_db, plain_db = [each["broadband_db"] for each in levels(bench)]
    assert bursts_db == pytest.approx([plain_db] * 3, abs=0.01)
    with (bench.folder / f"a.{suffix}").open("rb") as file:
        clip = read_clip(file, (bench.folder / f"a.{suffix}").stat().st_size, offset_s=8, duration_s=11, channel=1)
    saved, rate_hz = soundfile.read(io.BytesIO(clip.as_wav()))
    np.testing.assert_array_equal(saved, np.tile(plain, 3)[8 * rate_hz : 19 * rate_hz])


def test_a_harp_file_that_has_lost_its_gain_is_not_measured_again_without_it(bench):
    bursts = [(datetime(2024, 1, 1, tzinfo=UTC), samples_of(bench.root, 9))]
    wav = write_harp(bench.folder / "a_20240101_000000.x.wav", bursts, 48_000, gains=[4])
    bench.run()
    before = bench.items("/levels")
    compress(wav)
    wav.unlink()
    assert bench.run()["analysed_since_posted"] == 0
    bench.change(analyse_again="*")
    assert "keep-foreign-metadata" in bench.items("/recordings", state="failed")[0]["problem"]
    assert bench.items("/levels") == before
