"""Count the live clips that lose effort, as they are and turned down, and the filtered ones that are caught.

    python -m benchmarks.lost_effort FOLDER

FOLDER holds `open.csv` from `benchmarks.clip_halves`. No model is run, so no detection speaks for a clip here.
"""

import csv
import sys
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
import soxr
from scipy import signal

from seasift.acoustics.audio.decoding import read_blocks
from seasift.acoustics.audio.header import read_file_header
from seasift.core.errors import BadFileError
from seasift.lab.simulate.empty_sea import CONDITIONS, empty_piece
from tests.support.effort import checked, rounded
from tests.support.reference import SHARED

MAX_S = 15
RMS_STEPS = (1, 3, 10, 40)
FILTERS = ((2, 500), (4, 500), (4, 2000), (8, 2000), (8, 8000))  # order and corner of Butterworth low-passes


def clips(folder):
    folders = ("recordings", "formats/files/recorders", "collections/learn")
    paths = [path for each in folders for path in sorted((SHARED / each).rglob("*"))]
    with (folder / "open.csv").open(newline="") as file:
        paths += [SHARED / "collections" / row["file"] for row in csv.DictReader(file)]
    for path in paths:
        try:
            rate_hz, audio = read_file_header(path).rate_hz, np.concatenate(list(read_blocks(path)))
        except BadFileError:
            continue
        if len(audio) >= rate_hz >= 8000:
            yield path.name, audio[: MAX_S * rate_hz], rate_hz
    for condition in CONDITIONS:
        for index in range(6):
            yield f"{condition} {index}", *empty_piece(condition, 0, index)


def filtered(audio, rate_hz):
    for low_hz in (1000, 8000, 24_000):
        yield f"resampled to {low_hz} Hz", soxr.resample(soxr.resample(audio, rate_hz, low_hz), low_hz, rate_hz)
    for order, corner_hz, kind in [(*each, "low") for each in FILTERS] + [(8, 1000, "high"), (4, 2000, "high")]:
        sections = signal.butter(order, corner_hz, kind, fs=rate_hz, output="sos")
        yield f"{kind}-pass of order {order} at {corner_hz} Hz", signal.sosfilt(sections, audio)


def causes(audio, rate_hz):
    return {cause for cause, seconds in checked(audio, rate_hz).lost_s.items() if seconds}


def main(folder):
    n_clips, lost = Counter(), defaultdict(list)
    for number, (name, audio, rate_hz) in enumerate(clips(folder)):
        original = causes(audio, rate_hz)
        found = {"as they are": original}
        for steps in RMS_STEPS:
            if (gain := steps / 32768 / audio.std()) < 1:
                found[f"RMS of {steps} steps"] = causes(rounded(gain * (audio - audio.mean())), rate_hz) - original
        if number % 4 == 0 and rate_hz >= 44_100 and not original:
            found |= {case: causes(rounded(each), rate_hz) for case, each in filtered(audio, rate_hz)}
        for case, each in found.items():
            n_clips[case] += 1
            for cause in each:
                lost[case, cause].append(name)
    for case, count in n_clips.items():
        print(f"{case}: {count} clips")
        for cause, names in ((cause, names) for (of, cause), names in lost.items() if of == case):
            print(f"  {cause}: {len(names)}", *(names if case.startswith(("as", "RMS")) else ()))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
