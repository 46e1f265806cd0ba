"""Archives as they really come, through the whole job."""

import os
from datetime import UTC, datetime

import numpy as np
import pytest
import soundfile
import soxr

from tests.support.audio_files import (
    encoded,
    noise,
    wav_bytes,
    without_length,
    write,
    write_flac,
    write_harp,
    write_soundtrap_log,
    write_wav,
)
from tests.support.reference import SHARED, needs_shared
from tests.support.scenes import samples_of, scene

RATE_HZ = 48_000


def name(minute, second=0, suffix="wav"):
    return f"a_20240101_00{minute:02}{second:02}.{suffix}"


def counts(job):
    return {state: count for state, count in job["files"].items() if count}


def test_bad_files_fail_by_name_and_the_rest_go_on(bench):
    scene(bench.folder / name(0), 9, ("tonal", 3, 3))
    write(bench.folder / name(1), np.random.default_rng(0).bytes(50_000))
    write(bench.folder / name(2), b"")
    write_wav(bench.folder / name(3), np.zeros(0), RATE_HZ)
    scene(bench.folder / name(4), 3)
    job = bench.run()
    assert (job["state"], counts(job)) == ("done", {"total": 5, "done": 2, "failed": 3})
    failed = bench.recordings(state="failed")
    assert list(failed) == [name(1), name(2), name(3)]
    assert all(each["problem"] and each["effort_s"] is None for each in failed.values())
    assert "no audio" in failed[name(3)]["problem"]
    assert bench.spans() == [("tonal", "2024-01-01T00:00:03Z", "2024-01-01T00:00:06Z")]
    assert bench.effort_s() == 12


def test_cut_and_unfinished_files_give_what_they_hold(bench):
    samples = samples_of(bench.root, 30)
    flac = encoded(samples, RATE_HZ)
    write(bench.folder / name(0), wav_bytes(samples, RATE_HZ, stated_bytes=0))
    write(bench.folder / name(1, suffix="flac"), flac[: len(flac) // 2])
    write(bench.folder / name(2, suffix="flac"), without_length(flac))
    bench.run()
    zeroed, cut, unstated = bench.recordings().values()
    assert (zeroed["effort_s"], zeroed["flags"]) == (30, ["unfinished"])
    assert cut["flags"] == ["truncated"]
    assert 12 <= cut["effort_s"] <= cut["duration_s"] < 16
    assert unstated["effort_s"] == 30


def test_clutter_is_ignored_and_odd_names_survive(bench):
    folder = bench.root / "海豚" / "São João"
    names = ["a_20240101_000000.WAV", "new\nline_20240101_000100.wav", os.fsdecode(b"\xff_20240101_000200.wav")]
    for each in names:
        scene(folder / "x.wav", 9, ("tonal", 3, 3)).rename(folder / each)
    for clutter in ("._a_20240101_000000.WAV", ".DS_Store", "a_20240101_000000.sud", "notes.txt"):
        write(folder / clutter, b"clutter")
    assert counts(bench.run(folder)) == {"total": 3, "done": 3}
    shown = [names[0], r"new\nline_20240101_000100.wav", r"\xff_20240101_000200.wav"]
    assert [each["file"] for each in bench.detections()] == shown


def test_a_lone_sud_file_says_how_to_unpack_it(bench):
    write(bench.folder / "6716.221231233026.sud", b"packed")
    job = bench.run()
    assert job["state"] == "failed"
    assert "SoundTrap" in job["problem"]


def test_a_copy_in_another_format_is_counted_once(bench):
    samples = samples_of(bench.root, 9, ("tonal", 3, 3))
    write_flac(bench.folder / "flac" / name(0, suffix="flac"), samples, RATE_HZ)
    bench.run()
    write_wav(bench.folder / "wav" / name(0), samples, RATE_HZ)
    assert counts(bench.run()) == {"total": 2, "done": 1, "skipped": 1}
    (skipped,) = bench.recordings(state="skipped").values()
    assert "duplicate" in skipped["problem"]
    assert (len(bench.detections()), bench.effort_s()) == (1, 9)
    assert sum(each["effort_s"] or 0 for each in bench.recordings().values()) == 9


def test_overlaps_belong_to_their_deployment_and_gaps_are_no_effort(bench):
    for path in ("a/" + name(0), "a/" + name(0, 50), "b/" + name(0), "b/" + name(1, 7), "b/" + name(2, 14)):
        scene(bench.root / path, 60)
    bench.run(bench.root / "a")
    bench.run(bench.root / "b")
    assert [(bench.effort_s(id), bench.get(f"/deployments/{id}")["overlap_s"]) for id in (1, 2)] == [
        (110, 10),
        (180, 0),
    ]
    assert [each["start"][14:19] for each in bench.recordings(deployment=2).values()] == ["00:00", "01:07", "02:14"]


def test_two_deployments_may_share_a_file(bench):
    path = scene(bench.root / "a" / name(0), 3)
    (bench.folder / name(0)).symlink_to(path)
    bench.run()
    bench.run(path.parent)
    assert [each["deployment"] for each in bench.items("/recordings", state="done")] == [1, 2]
    assert bench.get("/sites/Tolsta")["classes"]["tonal"]["effort_s"] == 3


@pytest.mark.parametrize("suffix", ["x.wav", "x.flac"])
def test_harp_bursts_are_timed_from_the_header(bench, suffix):
    bursts = [
        (datetime(2024, 1, 1, 5, 0, tzinfo=UTC), samples_of(bench.root, 9)),
        (datetime(2024, 1, 1, 5, 10, tzinfo=UTC), samples_of(bench.root, 9, ("tonal", 3, 3), seed=1)),
    ]
    write_harp(bench.folder / name(0, suffix=suffix), bursts, RATE_HZ)
    bench.run(timezone=None)
    (detection,) = bench.detections()
    assert (detection["start"], detection["offset_s"], bench.effort_s()) == ("2024-01-01T05:10:03Z", 12, 18)
    (recording,) = bench.recordings(start="2024-01-01T05:10:08Z").values()
    assert recording["flags"] == ["name_disagrees"]
    assert bench.recordings(start="2024-01-01T05:10:09Z") == {}


def test_a_log_that_arrives_later_corrects_the_time_without_a_new_analysis(bench):
    path = scene(bench.folder / "6716.240101020000.wav", 9, ("tonal", 3, 3))
    bench.run()
    write_soundtrap_log(path, datetime(2024, 1, 1, tzinfo=UTC))
    assert bench.run()["analysed_since_posted"] == 0
    assert bench.detections()[0]["start"] == "2024-01-01T00:00:03Z"
    assert bench.recordings()[path.name]["name_difference_s"] == 7200
    path.with_suffix(".log.xml").unlink()
    bench.run()
    assert bench.detections()[0]["start"] == "2024-01-01T00:00:03Z"


def test_calibration_tones_in_skipped_seconds_leave_no_trace(bench):
    samples = samples_of(bench.root, 60)
    time_s = np.arange(5 * RATE_HZ) / RATE_HZ
    samples[: len(time_s)] += 0.3 * np.sin(2 * np.pi * 1000 * (1 + 2 * np.floor(time_s * 2)) * time_s)
    write_wav(bench.folder / name(0), samples, RATE_HZ)
    bench.run(skip_s=5)
    assert (bench.detections(), bench.effort_s()) == ([], 54)


def test_short_files_and_tails_count_their_true_length(bench):
    for minute, duration_s in enumerate([2, 3.002, 0.5, 4.5]):
        scene(bench.folder / name(minute), duration_s)
    bench.run()
    files = bench.recordings().values()
    assert [(each["effort_s"], each["classes"]["tonal"]["frames"]) for each in files] == [
        (2, 1),
        (3, 1),
        (None, None),
        (4.5, 2),
    ]
    assert [each["flags"] for each in files] == [[], [], ["too_short"], []]


def test_silence_and_broken_samples_are_no_effort(bench):
    write_wav(bench.folder / name(0), np.zeros(9 * RATE_HZ), RATE_HZ)
    write_wav(bench.folder / name(1), np.full(9 * RATE_HZ, 0.25), RATE_HZ)
    samples = samples_of(bench.root, 9)
    samples[[4 * RATE_HZ, 5 * RATE_HZ]] = np.nan, np.inf
    write(bench.folder / name(2), encoded(samples, RATE_HZ, "WAV", "FLOAT"))
    bench.run()
    files = [(each["effort_s"], each["flags"]) for each in bench.recordings().values()]
    assert files == [(None, ["silent"]), (None, ["silent"]), (6, ["invalid_samples"])]
    assert bench.detections() == []


def test_channels_in_opposite_phase_do_not_cancel(bench):
    samples = samples_of(bench.root, 9, ("tonal", 3, 3))
    write_wav(bench.folder / name(0), np.column_stack([samples, -samples]), RATE_HZ)
    bench.run()
    assert [(each["class"], each["channel"]) for each in bench.detections()] == [("tonal", 1)]


def test_a_rate_too_low_for_a_class_is_no_effort_rather_than_absence(bench):
    for minute, rate_hz in enumerate([8000, 48_000, 192_000, 576_000]):
        scene(bench.folder / name(minute), 3, rate_hz=rate_hz)
    bench.run()
    files = [(each["rate_hz"], each["classes"]["clicks"]["effort_s"]) for each in bench.recordings().values()]
    assert files == [(8000, None), (48_000, 3), (192_000, 3), (576_000, 3)]
    assert "no effort for clicks" in " ".join(bench.get("/detections", class_="clicks")["notes"])


def test_audio_that_was_resampled_up_is_no_effort_where_its_own_rate_was(bench):
    rng = np.random.default_rng(0)

    def noise_from(rate_hz):
        return soxr.resample(0.02 * rng.standard_normal(9 * rate_hz), rate_hz, 96_000)

    passing = noise_from(16_000) * (np.arange(9 * 96_000) < 3 * 96_000) + noise_from(96_000) / 40
    bench.folder.mkdir(exist_ok=True)
    for minute, audio in enumerate([noise_from(16_000), noise_from(32_000), noise_from(48_000), passing]):
        soundfile.write(bench.folder / name(minute), audio, 96_000, "PCM_16")
    bench.run()
    files = [
        (*(each["classes"][kind]["effort_s"] for kind in ("tonal", "clicks", "vessel")), each["flags"])
        for each in bench.recordings().values()
    ]
    assert files == [(None, None, 9, ["low_passed"]), (9, None, 9, ["low_passed"]), (9, 9, 9, []), (9, 9, 9, [])]


def test_a_refused_zone_stops_the_job_until_the_user_answers(bench):
    for stamp in ("20241001_120000", "20241101_120000"):
        scene(bench.folder / f"a_{stamp}.wav", 3)
    job = bench.run(timezone="Europe/Lisbon")
    assert (job["state"], job["files"]["done"]) == ("failed", 0)
    assert "clock_changes" in job["problem"]
    assert "refused" in bench.get("/detections")["notes"][0]
    bench.change(timezone="+01:00")
    assert counts(bench.job()) == {"total": 2, "done": 2}


def test_a_source_with_nothing_to_analyse_never_finishes_as_done(bench):
    assert "no WAV, FLAC or AIFF" in bench.run()["problem"]
    assert "nowhere" in bench.run(bench.root / "nowhere")["problem"]
    scene(bench.folder / name(0), 3)
    assert "timezone" in bench.run(timezone=None)["problem"]
    assert [job["state"] for job in bench.items("/jobs")] == ["failed", "failed"]


@pytest.mark.slow
def test_a_bucket_is_listed_past_one_page_under_exact_names(bench, s3):
    bucket, tiny = s3.make_bucket(), wav_bytes(noise(0.01), 8000)
    odd = "a+b %20#c_20230101_000000.WAV"
    for index in range(1000):
        write(bench.folder / f"a_20240101_00{index // 60:02}{index % 60:02}.wav", tiny)
    scene(bench.folder / odd, 9, ("clicks", 3, 3))
    s3.upload_folder(bench.folder, bucket, "site1/")
    s3.client.put_object(Bucket=bucket, Key="site10/" + name(59), Body=tiny)
    bench.serve(roots=[f"s3://{bucket}", "s3://no-such-bucket"])
    bench.runner.close()  # its next process sees the server's settings
    bench.post(f"s3://{bucket}/site1")
    bench.work(2)
    assert counts(bench.job()) == {"total": 1001, "done": 1, "pending": 1000}
    assert [(each["class"], each["file"]) for each in bench.detections()] == [("clicks", odd)]
    bench.steer("cancel")
    assert "no WAV" in bench.run(f"s3://{bucket}/empty/")["problem"]
    assert "no-such-bucket" in bench.run("s3://no-such-bucket/")["problem"]


@needs_shared
def test_real_soundtrap_files_are_timed_by_their_logs_and_overlap_once(bench):
    for path in (SHARED / "formats/files/recorders").glob("67416073.*"):
        (bench.folder / path.name).symlink_to(path)
    bench.serve(roots=[str(bench.root), str(SHARED)])
    bench.run(timezone=None)
    assert [each["start"] for each in bench.recordings().values()] == ["2021-06-10T03:36:54Z", "2021-06-10T03:41:54Z"]
    assert bench.effort_s(name="vessel") == 600
