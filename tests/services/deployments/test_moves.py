"""Files that are renamed, copied, moved or replaced are counted once, and keep their results."""

import shutil

import pytest
import soundfile

from tests.support.audio_files import write, write_flac
from tests.support.scenes import scene

NAMES = ["a_20240101_000000.wav", "a_20240101_010000.wav"]


@pytest.fixture
def analysed(bench):
    for seed, name in enumerate(NAMES):
        scene(bench.folder / name, 9, ("tonal", 3, 3), seed=seed)
    bench.run()
    return bench


def copy(bench, name):
    return str(shutil.copytree(bench.folder, bench.root / name, copy_function=shutil.copy))


@pytest.mark.parametrize(("new_name", "year"), [("a_20230101_000000.wav", "2023"), (f"january/{NAMES[0]}", "2024")])
def test_a_renamed_file_takes_its_results_along(analysed, new_name, year):
    (analysed.folder / "january").mkdir()
    (analysed.folder / NAMES[0]).rename(analysed.folder / new_name)
    assert analysed.run()["analysed_since_posted"] == 0
    assert [(each["file"], each["start"][:4]) for each in analysed.detections()] == [
        (new_name, year),
        (NAMES[1], "2024"),
    ]
    assert (analysed.effort_s(), analysed.get("/detections")["notes"]) == (18, [])


def test_a_missing_file_counts_with_a_note_until_it_is_forgotten(analysed):
    (analysed.folder / NAMES[0]).unlink()
    analysed.run()
    assert "forget_missing" in analysed.get("/detections")["notes"][0]
    analysed.change(forget_missing=True)
    assert (list(analysed.recordings()), analysed.effort_s()) == ([NAMES[1]], 9)


def test_a_worse_copy_does_not_displace_the_results_of_an_original_that_is_gone(analysed):
    before = analysed.detections()
    flac = write_flac(analysed.folder / NAMES[0].replace("wav", "flac"), *soundfile.read(analysed.folder / NAMES[0]))
    write(flac, flac.read_bytes()[:100_000])
    scene(analysed.folder / "decimated" / NAMES[1], 9, rate_hz=8000)
    for name in NAMES:
        (analysed.folder / name).unlink()
    analysed.run()
    assert (analysed.detections(), analysed.effort_s()) == (before, 18)


def test_a_copy_is_refused_as_a_new_deployment_and_taken_as_a_move(analysed):
    before, elsewhere = analysed.detections(), copy(analysed, "new disk")
    assert "deployments change 1 --source" in analysed.run(elsewhere)["problem"]
    assert analysed.change(source=elsewhere) == 1  # the scan, and no file
    assert analysed.run(elsewhere)["analysed_since_posted"] == 0
    assert (analysed.detections(), len(analysed.items("/deployments"))) == (before, 1)


def test_a_move_to_the_wrong_place_is_refused_and_loses_nothing(analysed):
    before = analysed.get("/deployments/1")
    write(analysed.root / copy(analysed, "unfinished") / NAMES[1], b"")
    scene(analysed.root / "other mooring" / "b_20240101_000000.wav", 9)
    scene(analysed.root / "same schedule" / NAMES[0], 9, seed=7)
    for folder, hint in {
        "unfinished": "copy is complete",
        "other mooring": "none of",
        "same schedule": "not the file",
        "typo": "typo",
    }.items():
        response = analysed.http.patch("/deployments/1", json={"source": str(analysed.root / folder)})
        assert response.is_client_error and hint in response.json()["detail"]
    assert analysed.get("/deployments/1") == before


def test_a_mistyped_source_does_not_block_the_right_one(bench):
    scene(bench.folder / NAMES[0], 3)
    assert bench.run(bench.folder / "nope")["state"] == "failed"
    assert bench.run()["state"] == "done"


def test_a_source_of_many_pages_is_scanned_again_like_a_small_one(bench, monkeypatch):
    monkeypatch.setattr("seasift.services.jobs.listing._PAGE_FILES", 2)
    monkeypatch.setattr("seasift.services.jobs.reconcile._BATCH_ROWS", 2)
    names = [f"a_20240101_{hour:02}0000.wav" for hour in range(11)]
    for hour in (0, 1, 2, 3, 5, 6, 7, 8, 9, 10):
        scene(bench.folder / names[hour], 3, rate_hz=8000, seed=hour)
    bench.run()
    gone = {names[hour] for hour in (1, 7, 8, 9, 10)}
    for name in gone:
        (bench.folder / name).unlink()
    scene(bench.folder / names[4], 3, rate_hz=8000, seed=4)
    shutil.copy(bench.folder / names[0], bench.folder / f"a_0_copy_{names[0]}")
    assert bench.run()["analysed_since_posted"] == 1
    recordings = bench.recordings()
    assert {name for name, each in recordings.items() if "missing" in each["flags"]} == gone
    assert sorted(name for name, each in recordings.items() if each["state"] == "done") == names
