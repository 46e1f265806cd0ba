"""What `seasift evaluate` does not show of a model on real clips: how sure its scores are, and its embedding.

    python -m benchmarks.real_clips TABLE [MODEL ...]

TABLE is one of those that `benchmarks.clip_halves` writes.
"""

import sys

import numpy as np
import pandas as pd
import soundfile

from benchmarks.clip_halves import COLLECTIONS
from seasift.acoustics.models.files import default_model_bytes, read_model_file
from seasift.acoustics.models.framing import FrameCutter, Framing
from seasift.acoustics.models.model import Model
from seasift.acoustics.scoring import score_segment

NEIGHBOURS = 5


def frames_of(model, clips):
    rows, embeddings = [], []
    thresholds = np.float32([each.threshold for each in model.card.classes[:2]])
    for clip in clips.itertuples():
        audio, rate_hz = soundfile.read(COLLECTIONS / clip.file, dtype="float32")
        frames = FrameCutter(Framing.of(model.card, rate_hz)).frames([audio])
        for frame, scores in zip(frames, score_segment(model, [audio], rate_hz).scores[:, :2], strict=True):
            rows.append((clip.kind, clip.source, clip.toothed_whale, np.fmax(*scores), (scores >= thresholds).any()))
            embeddings.append(model.run(frame, rate_hz, "embedding"))
    return pd.DataFrame(rows, columns=["kind", "source", "toothed", "score", "detected"]), np.array(embeddings)


def sureness(frames):
    frames = frames.dropna()
    steps = np.where(frames.detected, np.where(frames.score >= 0.999, "3: 0.999 up", "2: threshold up"), "1: under")
    return pd.crosstab(np.where(~frames.detected & (frames.score < 0.5), "0: under 0.5", steps), frames.toothed)


def own_kind_among_neighbours(frames, embeddings):
    """From other sources only, by the cosine of standardised embeddings; and the share that chance would give."""
    points = (embeddings - embeddings.mean(0)) / (embeddings.std(0) + 1e-3)
    points /= np.linalg.norm(points, axis=1, keepdims=True)
    kinds, sources = frames.kind.to_numpy(str), frames.source.to_numpy(str)
    other, same = sources[:, None] != sources, kinds[:, None] == kinds
    nearest = np.argsort(np.where(other, -points @ points.T, np.inf), axis=1)[:, :NEIGHBOURS]
    shares = {"found": np.take_along_axis(same, nearest, 1).mean(1), "chance": (same & other).sum(1) / other.sum(1)}
    return pd.DataFrame(shares).groupby(kinds).mean().query("chance > 0").round(2)


if __name__ == "__main__":
    for data in list(map(read_model_file, sys.argv[2:])) or [default_model_bytes()]:
        model = Model.load(data)
        frames, embeddings = frames_of(model, pd.read_csv(sys.argv[1], dtype={"source": str}))
        print(model.card.name, sureness(frames), own_kind_among_neighbours(frames, embeddings), sep="\n")
