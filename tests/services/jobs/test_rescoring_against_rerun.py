"""Scores from codes are those that the same model gives on the audio, awkward files included."""

import numpy as np
import pytest
from scipy.signal import butter, resample_poly, sosfilt

from tests.support.audio_files import write_wav
from tests.support.default_model import sea
from tests.support.heads import apply, store, stored_results, with_classes

EVENTS = [("clicks", 3.5, 1), ("tonal", 6, 5), ("clicks", 12, 7)]


def write_awkward_files(folder):
    audio, hiss = sea(21, events=EVENTS), np.random.default_rng(0).normal(0, 3e-5, 15 * 48_000)
    files = [
        (sea(66, events=[*EVENTS, ("vessel", 30, 30)]), 48_000),
        (np.concatenate([audio[:144_000], np.zeros(144_000), audio[288_000:]]), 48_000),
        (hiss, 48_000),
        (resample_poly(resample_poly(audio, 1, 4), 4, 1), 48_000),  # too dull for the taught class
        (sosfilt(butter(10, 2000, "highpass", fs=48_000, output="sos"), audio), 48_000),
        (sea(9, 22_050), 22_050),
        (sea(9, 8000), 8000),
    ]
    for hour, (samples, rate_hz) in enumerate(files):
        write_wav(folder / f"a_20240101_{hour:02}0000.wav", samples, rate_hz)


@pytest.mark.slow
def test_rescoring_gives_what_a_rerun_gives(bench):
    model = with_classes(minke=1, tonal=2, clicks=3, vessel=4, bias=1)
    write_awkward_files(bench.folder)
    rerun = bench.run(site="Rerun", model=store(bench.database, model))
    first = bench.run()
    direct = apply(bench.database, model, first["deployment"])
    # Here only an adapted job has the files, so its heads must come off again.
    other = bench.run(site="Adapted", model=store(bench.database, with_classes("b", tonal=5, clicks=6, spread=0.01)))
    swapped = apply(bench.database, model, other["deployment"])
    for path in bench.folder.iterdir():
        path.unlink()
    bench.work(20)
    wanted = stored_results(bench.database, rerun["id"])
    assert {"silent", "dead_sensor", "low_passed", "high_passed", "low_rate"} <= {
        f for each in wanted for f in each.flags
    }
    for job in (direct, swapped):
        assert bench.job(job)["state"] == "done"
        for found, expected in zip(stored_results(bench.database, job), wanted, strict=True):
            assert (found.flags, found.dead_pieces) == (expected.flags, expected.dead_pieces)
            assert (found.lost_s or {}) == pytest.approx(expected.lost_s or {})
            np.testing.assert_allclose(found.scores, expected.scores, atol=0.002)
    assert bench.spans(site="Tolsta") == bench.spans(site="Adapted") == bench.spans(site="Rerun")

    # Only the notes of the noise can be compared, since each model tries its probes around its own floor.
    found, expected = stored_results(bench.database, direct)[0].probes, wanted[0].probes
    notes = [each[np.isnan(each["level_db"])][["frame", "column", "noise_db"]].tolist() for each in (found, expected)]
    assert notes[0] == notes[1]


def test_a_taught_class_that_fires_on_a_dead_sensor_does_not_revive_it(bench):
    hiss = np.random.default_rng(0).normal(0, 3e-5, 15 * 48_000)
    write_wav(bench.folder / "a_20240101_000000.wav", hiss, 48_000)
    bench.run(model=store(bench.database, with_classes(minke=1, bias=20)))
    assert (bench.recordings()["a_20240101_000000.wav"]["flags"], bench.spans()) == (["dead_sensor"], [])
