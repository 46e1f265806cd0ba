"""What `seasift evaluate` does not show of a model on real clips: how sure its scores are.

    python -m benchmarks.real_clips TABLE [MODEL ...]

TABLE is one of those that `benchmarks.clip_halves` writes.
"""

import sys

import numpy as np
import pandas as pd
import soundfile

from benchmarks.clip_halves import COLLECTIONS
from seasift.acoustics.models.files import default_model_bytes, read_model_file
from seasift.acoustics.models.model import Model
from seasift.acoustics.scoring import score_segment


def frames_of(model, clips):
    rows = []
    thresholds = np.float32([each.threshold for each in model.card.classes[:2]])
    for clip in clips.itertuples():
        audio, rate_hz = soundfile.read(COLLECTIONS / clip.file, dtype="float32")
        for scores in score_segment(model, [audio], rate_hz).scores[:, :2]:
            rows.append((clip.kind, clip.source, clip.toothed_whale, np.fmax(*scores), (scores >= thresholds).any()))
    return pd.DataFrame(rows, columns=["kind", "source", "toothed", "score", "detected"])


def sureness(frames):
    frames = frames.dropna()
    steps = np.where(frames.detected, np.where(frames.score >= 0.999, "3: 0.999 up", "2: threshold up"), "1: under")
    return pd.crosstab(np.where(~frames.detected & (frames.score < 0.5), "0: under 0.5", steps), frames.toothed)


if __name__ == "__main__":
    for data in list(map(read_model_file, sys.argv[2:])) or [default_model_bytes()]:
        model = Model.load(data)
        frames = frames_of(model, pd.read_csv(sys.argv[1], dtype={"source": str}))
        print(model.card.name, sureness(frames), sep="\n")
