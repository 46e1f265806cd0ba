"""Whatever is done to an archive's files, the answers equal those of a fresh run, and no review is lost."""

import os
import shutil
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest
import soundfile
from sqlalchemy import text

from seasift.inputs.archive.folder import FolderSource
from seasift.inputs.archive.s3 import S3Source
from seasift.inputs.archive.sources import OutOfReachError
from seasift.services.jobs import scan
from tests.support.audio_files import write, write_audiomoth, write_flac, write_harp, write_soundtrap_log, write_wav
from tests.support.housekeeping import (
    assert_like_a_fresh_run,
    compress,
    findings,
    name,
    review_each,
    reviews,
    shift,
    upload_in_parts,
)
from tests.support.scenes import samples_of, scene

pytestmark = pytest.mark.slow

RATE_HZ = 48_000


def test_touched_and_recopied_files_are_not_scored_again(archive):
    before = findings(archive), reviews(archive)
    os.utime(archive.folder / name(0), (1, 1))
    shutil.copy(archive.folder / name(1), archive.root / "copy")
    (archive.root / "copy").replace(archive.folder / name(1))
    write_wav(archive.folder / name(2), *soundfile.read(archive.folder / name(2)), before=b"JUNK\2\0\0\0ab")
    assert archive.run()["analysed_since_posted"] == 0
    assert (findings(archive), reviews(archive)) == before


def test_a_rescan_of_unchanged_files_opens_none_and_spends_no_id(archive, monkeypatch):
    def last_ids():
        with archive.database() as session:
            return [
                session.scalar(text(f"SELECT last_value FROM {each}_id_seq")) for each in ("analyses", "recordings")
            ]

    before = last_ids()
    monkeypatch.setattr(FolderSource, "open", None)
    assert archive.run()["state"] == "done"
    assert last_ids() == before


@pytest.mark.parametrize("same_mtimes", [True, False])
def test_files_that_are_each_renamed_an_hour_later_keep_their_own_results_and_reviews(archive, same_mtimes):
    for hour in range(4):
        os.utime(archive.folder / name(hour), (1, 1 if same_mtimes else hour))
    archive.run()
    before = reviews(archive)
    shift(archive.folder, range(4))
    job = archive.run()
    assert (job["files"]["total"], job["analysed_since_posted"]) == (4, 0)
    assert archive.spans() == [("tonal", "2024-01-01T02:00:03Z", "2024-01-01T02:00:06Z")]
    assert reviews(archive) == {name(hour + 1): before[name(hour)] for hour in range(4)}
    assert_like_a_fresh_run(archive)


def test_no_answer_changes_until_the_whole_listing_is_known(archive, monkeypatch):
    before, seen = (findings(archive), reviews(archive)), []
    shift(archive.folder, range(4))
    reconcile = scan.reconcile
    monkeypatch.setattr(
        scan, "reconcile", lambda *given: (seen.append((findings(archive), reviews(archive))), reconcile(*given))
    )
    archive.run()
    assert seen == [before]


def test_two_files_that_swap_names_swap_results(archive):
    one, other, aside = archive.folder / name(0), archive.folder / name(1), archive.root / "aside"
    for each in (one, other):
        os.utime(each, (1, 1))
    archive.run()
    one.rename(aside), other.rename(one), aside.rename(other)
    assert archive.http.get("/recordings/1/sound.wav").is_client_error  # rather than the other file's sound
    assert archive.run()["analysed_since_posted"] == 0
    assert archive.spans()[0][1] == "2024-01-01T00:00:03Z"


def test_a_swap_between_the_scan_and_the_reading_is_noticed(bench, monkeypatch):
    monkeypatch.setattr("seasift.services.jobs.analysis.RETRY_AFTER", timedelta(seconds=-1))
    one, other = scene(bench.folder / name(0), 9, ("tonal", 3, 3)), scene(bench.folder / name(1), 9, seed=1)
    for each in (one, other):
        os.utime(each, (1, 1))
    bench.post()
    bench.work(1)
    one.rename(bench.root / "aside"), other.rename(one), (bench.root / "aside").rename(other)
    bench.work()
    assert bench.spans() == [("tonal", "2024-01-01T01:00:03Z", "2024-01-01T01:00:06Z")]


def test_a_rename_in_two_steps_counts_once_in_the_end(archive):
    shutil.copy(archive.folder / name(1), archive.folder / name(9))
    archive.run()
    (archive.folder / name(1)).unlink()
    archive.run()
    assert sorted(reviews(archive)) == [name(0), name(2), name(3), name(9)]
    assert_like_a_fresh_run(archive)


@pytest.mark.parametrize("scan_between", [False, True])
def test_flacs_take_over_the_results_and_reviews_of_their_wavs(archive, scan_between):
    before = reviews(archive)
    wavs = sorted(archive.folder.iterdir())
    for wav in wavs:
        compress(wav)
    if scan_between:
        assert archive.run()["files"]["skipped"] == 4
    for wav in wavs:
        wav.unlink()
    job = archive.run()
    assert (job["files"]["total"], job["files"]["done"], job["analysed_since_posted"]) == (4, 4, 0)
    archive.change(forget_missing=True)
    assert reviews(archive) == {name(hour, "flac"): before[name(hour)] for hour in range(4)}
    recording = archive.recordings()[name(1, "flac")]["id"]
    assert archive.http.get(f"/recordings/{recording}/sound.wav", params={"offset_s": 3, "duration_s": 3}).is_success
    assert_like_a_fresh_run(archive)


def test_a_flac_without_its_recorders_header_keeps_the_times_that_the_header_gave(bench):
    starts = [datetime(2024, 1, 1, 5, minute, tzinfo=UTC) for minute in (0, 10)]
    bursts = list(
        zip(starts, [samples_of(bench.root, 9), samples_of(bench.root, 9, ("tonal", 3, 3), seed=1)], strict=True)
    )
    wav = write_harp(bench.folder / name(0, "x.wav"), bursts, RATE_HZ)
    bench.run()
    compress(wav)
    wav.unlink()
    assert bench.run()["analysed_since_posted"] == 0
    assert [(each["file"], each["start"]) for each in bench.detections()] == [
        (name(0, "x.flac"), "2024-01-01T05:10:03Z")
    ]


def test_reviews_go_to_the_copy_that_counts(bench):
    samples = samples_of(bench.root, 9, ("tonal", 3, 3))
    wav = write_audiomoth(bench.root / name(0), samples, RATE_HZ, datetime(2024, 1, 1, tzinfo=UTC))
    compress(wav).rename(bench.folder / name(0, "flac"))
    bench.run()
    review_each(bench)
    wav.rename(bench.folder / wav.name)  # its header makes it the better copy
    bench.run()
    assert list(reviews(bench)) == list(bench.recordings(state="done")) == [name(0)]


def test_files_that_go_out_of_reach_as_they_are_recopied_keep_their_results(archive, monkeypatch):
    before = archive.detections(), reviews(archive)

    def archived(*_):
        raise OutOfReachError("it is in archive storage")

    for each in archive.folder.iterdir():
        os.utime(each, (1, 1))
    with monkeypatch.context() as patch:
        patch.setattr(FolderSource, "open", archived)
        assert archive.run()["files"]["done"] == 4
    assert (archive.detections(), reviews(archive), archive.effort_s()) == (*before, 36)
    assert {tuple(each["flags"]) for each in archive.recordings().values()} == {("out_of_reach",)}
    assert archive.run()["analysed_since_posted"] == 0
    assert {tuple(each["flags"]) for each in archive.recordings().values()} == {()}


def test_results_stay_until_those_of_the_audio_that_replaces_them_are_committed(archive):
    before, original = archive.spans(), (archive.folder / name(1)).read_bytes()
    scene(archive.folder / name(1), 9, ("clicks", 3, 3), seed=11)
    archive.post()
    archive.work(1)
    assert (archive.spans(), archive.effort_s()) == (before, 36)
    archive.work()
    assert name(1) not in reviews(archive)
    assert "1 reviews are left out" in archive.get("/reviews")["notes"][0]
    assert_like_a_fresh_run(archive)

    write(archive.folder / name(1), original)
    archive.run()
    assert (archive.spans(site="Tolsta"), len(reviews(archive))) == (before, 4)


def test_a_file_that_is_ruined_keeps_its_results_and_is_reported(archive):
    before, original = (findings(archive), reviews(archive)), (archive.folder / name(1)).read_bytes()
    write(archive.folder / name(1), b"")
    assert archive.run()["files"] == {"total": 5, "done": 4, "failed": 1, "skipped": 0, "pending": 0}
    assert (findings(archive)[0], reviews(archive)) == (before[0][0], before[1])
    write(archive.folder / name(1), original)
    assert archive.run()["analysed_since_posted"] == 0
    assert (findings(archive), reviews(archive)) == before


@pytest.mark.parametrize("suffix", ["wav", "flac"])
def test_a_copy_that_was_scanned_before_it_was_complete_is_scored_again(bench, suffix):
    path = scene(bench.folder / name(0, suffix), 30, ("tonal", 24, 3))
    whole = path.read_bytes()
    write(path, whole[: len(whole) // 2].ljust(len(whole), b"\0"))  # as a copier that reserves the space leaves it
    bench.run()
    assert bench.detections() == []
    write(path, whole)
    bench.run()
    assert (len(bench.detections()), bench.effort_s(), len(bench.items("/recordings"))) == (1, 30, 1)


def test_a_small_edit_is_scored_again_on_request_and_keeps_the_reviews(archive):
    samples, _ = soundfile.read(archive.folder / name(0))
    samples[RATE_HZ // 2 : RATE_HZ] = 0
    write_wav(archive.folder / name(0), samples, RATE_HZ)
    assert archive.change(analyse_again="*_000000.wav") == 2
    assert len(reviews(archive)) == 4
    assert_like_a_fresh_run(archive)
    assert archive.http.patch("/deployments/1", json={"analyse_again": "nothing"}).status_code == 422


def test_a_renamed_soundtrap_file_keeps_the_time_of_the_log_that_it_left_behind(bench):
    wav = scene(bench.folder / "6716.240101020000.wav", 9, ("tonal", 3, 3))
    write_soundtrap_log(wav, datetime(2024, 1, 1, tzinfo=UTC))
    bench.run()
    (bench.folder / "flac").mkdir()
    compress(wav).rename(bench.folder / "flac" / "6716.240101020000.flac")
    wav.unlink()
    assert bench.run()["analysed_since_posted"] == 0
    assert bench.spans()[0][1] == "2024-01-01T00:00:03Z"
    assert bench.change(analyse_again="*") == 2
    assert bench.spans()[0][1] == "2024-01-01T00:00:03Z"


@pytest.mark.parametrize("pitch_hz", [0, 1000, 997.3])
def test_files_that_open_alike_are_told_apart_and_followed_into_another_format(bench, pitch_hz):
    for hour in range(3):
        samples = samples_of(bench.root, 9, *[("tonal", 3, 3)] * (hour == 0), seed=hour)
        opening = 0.1 * np.sin(2 * np.pi * pitch_hz * np.arange(RATE_HZ) / RATE_HZ)
        write_wav(bench.folder / name(hour), np.concatenate([opening, samples]), RATE_HZ)
    bench.run()
    review_each(bench)
    shift(bench.folder, range(3), compressed=True)
    assert bench.run()["analysed_since_posted"] == 0
    assert reviews(bench) == {name(hour + 1, "flac"): name(hour) for hour in range(3)}
    assert_like_a_fresh_run(bench)


def test_a_name_alone_never_moves_the_reviews_of_a_recording_without_an_identity(archive):
    with archive.database.begin() as session:
        session.execute(text("UPDATE recordings SET identity = NULL, spots = NULL, sketch = NULL"))
    shift(archive.folder, range(4), compressed=True)
    archive.run()
    assert reviews(archive) == {name(0): name(0)}
    assert archive.spans(class_="tonal")[0][1] == "2024-01-01T02:00:03Z"


def test_a_missing_file_gives_way_to_a_namesake_with_other_audio(archive):
    (archive.folder / name(3)).unlink()
    shift(archive.folder, range(3), compressed=True)
    archive.run()
    assert reviews(archive) == {name(hour + 1, "flac"): name(hour) for hour in range(3)}
    assert_like_a_fresh_run(archive)


def test_a_conversion_with_loss_is_scored_again_and_takes_the_reviews(archive):
    samples, _ = soundfile.read(archive.folder / name(1))
    write_flac(archive.folder / name(1, "flac"), 0.9 * samples, RATE_HZ)
    (archive.folder / name(1)).unlink()
    assert archive.run()["analysed_since_posted"] == 1
    assert reviews(archive)[name(1, "flac")] == name(1)
    assert_like_a_fresh_run(archive)


def test_a_skipped_copy_takes_over_whatever_its_new_name(archive):
    wavs = sorted(archive.folder.iterdir())
    for wav in wavs:
        compress(wav)
    archive.run()
    for wav in wavs:
        wav.unlink()
    shift(archive.folder, range(4))
    assert archive.run()["analysed_since_posted"] == 0
    assert reviews(archive) == {name(hour + 1, "flac"): name(hour) for hour in range(4)}
    assert_like_a_fresh_run(archive)


def test_a_random_sample_outlasts_an_interrupted_copy(archive):
    asked = {"site": "Tolsta", "class": "tonal"}
    archive.http.post("/reviews/samples", json=asked)
    queue, accuracy = archive.items("/reviews/queue", queue="random", **asked), archive.items("/accuracy", **asked)
    contents = {file: file.read_bytes() for file in archive.folder.iterdir()}
    for cut in (True, False):
        for file, content in contents.items():
            write(file, content[: len(content) // 2] if cut else content)
        archive.run()
    assert len(archive.items("/reviews/queue", queue="random", **asked)) == len(queue) > 0
    assert archive.items("/accuracy", **asked) == accuracy


def test_objects_that_are_copied_in_place_cost_a_header_read_and_keep_their_results(bench, s3, monkeypatch):
    bucket = s3.make_bucket()
    for hour in range(2):
        scene(bench.folder / name(hour), 30, ("tonal", 3, 3), seed=hour)
    s3.upload_folder(bench.folder, bucket, "site/")
    bench.serve(roots=[f"s3://{bucket}"])
    bench.runner.close()  # its next process sees the server's settings
    bench.run(f"s3://{bucket}/site/")
    before, asked_bytes, pieces = findings(bench), [], S3Source._pieces

    def counted(self, entry, start, end):
        asked_bytes.append(end - start)
        return pieces(self, entry, start, end)

    monkeypatch.setattr(S3Source, "_pieces", counted)
    bench.run(f"s3://{bucket}/site/")
    assert asked_bytes == []
    for file in bench.folder.iterdir():
        upload_in_parts(s3.client, bucket, f"site/{file.name}", file.read_bytes())
    assert bench.run(f"s3://{bucket}/site/")["analysed_since_posted"] == 0
    assert findings(bench) == before
    assert 0 < sum(asked_bytes) <= 2 * 68 * 1024
