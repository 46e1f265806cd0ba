"""What peaks and clipping cost in the pass, and which real clips are taken for clipped.

OPENBLAS_NUM_THREADS=1 python -m benchmarks.peaks [FOLDER_OF_CLIPS ...]
"""

import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import numpy as np
import soundfile

from seasift.acoustics.clipping import ChannelClipping, is_full_scale
from seasift.acoustics.file_pass import score_file
from seasift.acoustics.levels.peaks import PeakMeter
from seasift.acoustics.models.files import default_model_bytes
from seasift.acoustics.models.model import Model
from seasift.acoustics.results import LEVELS_TABLE

RATE_HZ, DURATION_S, ROUNDS = 96_000, 60, 3
spent_s = [0.0]


def timed(method):
    def wrapper(*arguments):
        began_s = time.process_time()
        result = method(*arguments)
        spent_s[0] += time.process_time() - began_s
        return result

    return wrapper


def cost(model, path):
    PeakMeter.add, PeakMeter.finish = timed(PeakMeter.add), timed(PeakMeter.finish)
    ChannelClipping.add = timed(ChannelClipping.add)
    for title, rms, channels in (("quiet", 0.003, 1), ("loud", 0.1, 1), ("clipped", 0.4, 1), ("mean of 2", 0.003, 2)):
        noise = np.random.default_rng(0).standard_normal((DURATION_S * RATE_HZ, channels)) * rms
        soundfile.write(path, noise.clip(-1, 1), RATE_HZ, "PCM_16")
        shares = []
        for _ in range(ROUNDS):
            spent_s[0], began_s = 0, time.process_time()
            with path.open("rb") as file:
                score_file(file, model, 0)
            shares.append(spent_s[0] / (time.process_time() - began_s))
        print(f"{title}: {min(shares):.1%} of the pass")


def survey(model, folders):
    counts = Counter()
    for path in sorted(each for folder in folders for each in folder.rglob("*") if each.suffix in {".wav", ".flac"}):
        with path.open("rb") as file:
            flagged = "clipped" in score_file(file, model, 1, tables=[LEVELS_TABLE]).flags
        audio = soundfile.read(path, always_2d=True)[0][:, 0]
        kind = "clean" if not flagged else "at full scale" if is_full_scale(np.abs(audio)).any() else "saturated"
        counts[kind] += 1
        if kind == "saturated":
            print(path, *(f"{np.count_nonzero(audio == each)} at {each:.4f}" for each in (audio.min(), audio.max())))
    print(dict(counts))


if __name__ == "__main__":
    default = Model.load(default_model_bytes())
    survey(default, list(map(Path, sys.argv[1:])))
    with tempfile.TemporaryDirectory() as scratch:
        cost(default, Path(scratch) / "a.wav")
