"""Many files, long files and short hops: nothing builds up, and nothing drifts."""

import os
from pathlib import Path

import numpy as np
import psutil
import pytest

from seasift.acoustics.models.checking import check_model
from seasift.store.catalogue import add_model
from tests.support.audio_files import write_wav
from tests.support.scenes import other_model, samples_of, scene

pytestmark = pytest.mark.slow


def scoring_process():
    (process,) = (
        each for each in psutil.Process().children() if "seasift.services.jobs.scoring_process" in each.cmdline()
    )
    return process


def test_memory_and_open_files_level_off_over_500_files(bench):
    first = scene(bench.folder / "a_20240101_000000.wav", 3)
    for index in range(1, 500):
        os.link(first, bench.folder / f"a_20240101_{index // 60:02}{index % 60:02}00.wav")
    bench.post()
    bench.work(100)

    def usage():
        return np.array(
            [(each.memory_info().rss / 1e6, each.num_fds()) for each in (psutil.Process(), scoring_process())]
        )

    warm = usage()
    assert bench.work() == 401
    assert ((usage() - warm) <= (15, 2)).all()


def test_a_long_file_takes_no_more_memory_than_a_short_one(bench):
    def peak_mb(duration_s):
        scene(bench.folder / f"a_20240101_0{duration_s // 1200}0000.wav", duration_s, rate_hz=192_000)
        bench.run()
        status = Path(f"/proc/{scoring_process().pid}/status").read_text()
        return int(status.partition("VmHWM:")[2].split()[0]) / 1000

    bench.runner.close()
    assert peak_mb(60) == pytest.approx(peak_mb(1200), abs=15)


def test_with_a_hop_of_a_tenth_the_flagged_frames_hold_a_late_whistle(bench):
    samples = np.zeros(1200 * 44_100)
    samples[1180 * 44_100 :] = samples_of(bench.root, 20, ("tonal", 10, 1), rate_hz=44_100)
    write_wav(bench.folder / "a_20240101_000000.wav", samples, 44_100)
    with bench.database.begin() as session:
        add_model(session, check_model(other_model(hop_s=0.1)))
    bench.run(model="second", in_water_start="2024-01-01T00:19:40Z")
    frames = bench.items("/frames", class_="tonal")
    assert [each["offset_s"] for each in frames] == [index / 10 for index in range(11_800, 11_971)]
    flagged_s = [each["offset_s"] for each in frames if each["detected"]]
    assert len(flagged_s) >= 20 and min(flagged_s) > 1187 and max(flagged_s) < 1191
    assert bench.effort_s() == 20
