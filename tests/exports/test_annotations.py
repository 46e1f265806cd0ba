"""Raven and Audacity files are read back with crowsetta, and clips compared with their source."""

import csv
import io
import zipfile

import crowsetta
import numpy as np
import pytest
import soundfile

from seasift.exports import annotations, zip_file
from seasift.schemas.detections import DetectionQuery
from seasift.store.snapshot import snapshot_of
from tests.support.audio_files import encoded, write
from tests.support.planted import plant, recording
from tests.support.scenes import samples_of, scene


def unzip(bench, name, **parameters):
    response = bench.http.get(f"/exports/{name}", params=parameters)
    assert response.status_code == 200, response.text
    zipfile.ZipFile(io.BytesIO(response.content)).extractall(bench.root / "out")
    return bench.root / "out"


def raven(path, *columns):
    table = crowsetta.formats.bbox.Raven.from_file(path)
    boxes = [(box.label, box.onset, box.offset) for box in table.to_bbox()]
    return [(*box, *cells) for box, cells in zip(boxes, table.df[list(columns)].values.tolist(), strict=True)]


def test_raven_time_runs_over_the_files_end_to_end_even_those_with_no_event(bench):
    names = [f"a_20240101_000{minute}00.wav" for minute in range(3)]
    for name in names:
        scene(bench.folder / name, 10.5, *[("tonal", 3, 3)] * (name == names[2]))
    bench.run()
    folder = unzip(bench, "raven.zip") / "deployment-1"
    assert raven(folder / "all.selections.txt", "File Offset (s)", "Begin File") == [("tonal", 24, 27, 3, names[2])]
    assert (folder / "files.txt").read_text().splitlines() == [str(bench.folder / name) for name in names]
    assert raven(folder / "by-file" / f"{names[2]}.selections.txt", "Selection", "Channel") == [("tonal", 3, 6, 1, 1)]


def test_pauses_of_a_duty_cycle_are_not_in_raven_time(bench):
    scene(bench.folder / "a_20240101_000000.wav", 60)
    second = scene(bench.folder / "a_20240101_000500.wav", 60, ("clicks", 9, 6), ("tonal", 30, 3))
    bench.run()
    table = unzip(bench, "raven.zip", **{"class": "clicks"}) / "deployment-1" / "all.selections.txt"
    assert raven(table, "File Offset (s)", "Begin Path") == [("clicks", 69, 75, 9, str(second))]

    labels = unzip(bench, "audacity.zip") / "deployment-1" / "by-file" / f"{second.name}.labels.txt"
    track = crowsetta.formats.seq.AudSeq.from_file(labels)
    assert list(zip(track.labels, track.start_times, track.end_times, strict=True)) == [
        ("clicks", 9, 15),
        ("tonal", 30, 33),
    ]
    assert bench.http.get("/exports/audacity.txt", params={"file": second.name}).text == labels.read_text()
    one = write(bench.root / "one.txt", bench.http.get("/exports/raven.txt", params={"file": second.name}).content)
    assert raven(one, "Selection") == [("clicks", 9, 15, 1), ("tonal", 30, 33, 2)]
    assert "`file`" in bench.http.get("/exports/raven.txt").json()["detail"]


@pytest.mark.parametrize(("container", "subtype"), [("WAV", "PCM_16"), ("FLAC", "PCM_24"), ("AIFF", "FLOAT")])
def test_a_clip_is_the_very_samples_of_the_chosen_channel(bench, s3, container, subtype):
    stereo = np.column_stack([samples_of(bench.root, 18), samples_of(bench.root, 18, ("tonal", 6, 9), seed=1)])
    path = write(bench.folder / f"a_20240101_000000.{container}", encoded(stereo, 48_000, container, subtype))
    bucket = s3.make_bucket()
    s3.upload_folder(bench.folder, bucket, "a/")
    bench.serve(roots=[f"s3://{bucket}"])
    bench.runner.close()  # its next process sees the server's settings
    bench.run(f"s3://{bucket}/a", channel=2)
    folder = unzip(bench, "clips.zip", max_s=5)
    (clip,) = folder.glob("tonal/*.wav")
    rows = csv.DictReader((folder / "clips.csv").read_text("utf-8-sig").splitlines())
    (row,) = (each for each in rows if each["class"] == "tonal")
    assert (row["duration_s"], row["clip_s"], row["cut"].lower()) == ("9.0", "5.0", "true")
    assert soundfile.info(clip).subtype == subtype
    assert np.array_equal(soundfile.read(clip)[0], soundfile.read(path)[0][6 * 48_000 : 11 * 48_000, 1])


def test_a_changed_file_gives_no_clip_and_the_roots_still_hold(bench):
    path = scene(bench.folder / "a_20240101_000000.wav", 9, ("tonal", 3, 3))
    bench.run()
    scene(path, 12)
    with (unzip(bench, "clips.zip") / "clips.csv").open(encoding="utf-8-sig") as index:
        (row,) = csv.DictReader(index)
    assert (row["clip"], bool(row["problem"]), row["file"]) == ("", True, path.name)
    bench.serve(roots=[])
    assert bench.http.get("/exports/clips.zip").status_code == 403


@pytest.mark.parametrize("name", ["raven.zip", "audacity.zip"])
def test_an_empty_zip_says_when_nothing_was_listened_to(bench, name):
    plant(bench, {"2024-01-01 10:00": recording(60, deaf=["clicks"])})
    assert "no effort for clicks" in (unzip(bench, name, **{"class": "clicks"}) / "about.json").read_text()


@pytest.mark.parametrize(("limit", "value"), [("_FILES_AT_ONCE", 2), ("_AUDIO_AT_ONCE_S", 100), ("_FILES_AT_ONCE", 5)])
def test_raven_time_carries_on_from_one_batch_of_files_to_the_next(bench, monkeypatch, limit, value):
    monkeypatch.setattr(annotations, limit, value)
    plant(bench, {f"2024-01-01 1{hour}:00": recording(60, tonal=[(3 * hour, 3)]) for hour in range(5)})
    folder = unzip(bench, "raven.zip") / "deployment-1"
    assert raven(folder / "all.selections.txt", "Selection") == [("tonal", 63 * n, 63 * n + 3, n + 1) for n in range(5)]
    assert len(list((folder / "by-file").iterdir())) == 5


@pytest.mark.parametrize(
    ("name", "narrower"),
    [
        ("raven.zip", {"start": "2024-01-01T11:00Z"}),
        ("audacity.zip", {"end": "2024-01-01T11:00Z"}),
        ("clips.zip", {"start": "2024-01-01T11:00Z"}),
        ("clips.zip", {"class": "clicks"}),
    ],
)
def test_a_zip_over_the_limit_is_refused_before_it_starts(bench, monkeypatch, name, narrower):
    monkeypatch.setattr(zip_file, "MAX_MEMBERS", 1)
    plant(
        bench, {"2024-01-01 10:00": recording(60, tonal=[(3, 3)]), "2024-01-01 12:00": recording(60, clicks=[(3, 3)])}
    )
    response = bench.http.get(f"/exports/{name}")
    assert response.status_code == 422 and "limit of 1 for one zip" in response.text
    assert (unzip(bench, name, **narrower) / "about.json").exists()


@pytest.fixture
def half_sent(bench, monkeypatch):
    """A Raven zip of one file, whose `files.txt` is going out; and the rest of it."""
    monkeypatch.setattr(zip_file, "_CHUNK_BYTES", 1)
    scene(bench.folder / "a_20240101_110000.wav", 9, ("tonal", 3, 3))
    bench.run()
    with snapshot_of(bench.database) as snapshot:
        sent, rest = b"", annotations.for_many_files(snapshot, DetectionQuery(), annotations.raven_table)
        while b"files.txt" not in sent:
            sent += next(rest)
        yield sent, rest


def test_a_file_that_is_added_during_the_export_does_not_shift_raven_time(bench, half_sent):
    sent, rest = half_sent
    scene(bench.folder / "a_20240101_100000.wav", 60)
    bench.run()
    zipfile.ZipFile(io.BytesIO(sent + b"".join(rest))).extractall(bench.root / "early")
    table = "deployment-1/all.selections.txt"
    assert raven(bench.root / "early" / table, "Selection") == [("tonal", 3, 6, 1)]
    assert raven(unzip(bench, "raven.zip") / table, "Selection") == [("tonal", 63, 66, 1)]


def test_a_file_that_is_replaced_during_the_export_is_exported_as_it_was(bench, half_sent):
    sent, rest = half_sent
    scene(bench.folder / "a_20240101_110000.wav", 12, ("tonal", 6, 3))
    bench.run()
    zipfile.ZipFile(io.BytesIO(sent + b"".join(rest))).extractall(bench.root / "early")
    table = "deployment-1/all.selections.txt"
    assert raven(bench.root / "early" / table, "Selection") == [("tonal", 3, 6, 1)]
    assert raven(unzip(bench, "raven.zip") / table, "Selection") == [("tonal", 6, 9, 1)]
