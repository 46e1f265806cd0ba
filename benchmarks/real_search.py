"""Searching and teaching on the real clips that no weight learned from, always across sources.

    python -m benchmarks.real_search

`sealed` keeps to examples from the half of `benchmarks.clip_halves` that did not guide the method.
"""

import numpy as np
import pandas as pd
import soundfile
from scipy.stats import mannwhitneyu

from benchmarks.clip_halves import COLLECTIONS, halves
from seasift.acoustics.codes.heads import head_log_odds
from seasift.acoustics.codes.projection import similarities
from seasift.acoustics.models.files import default_model_bytes
from seasift.acoustics.models.framing import FrameCutter, Framing
from seasift.acoustics.models.model import Model
from seasift.lab.adapt.teaching import Answers, fit_class
from seasift.lab.projections import projection_for

KINDS = ["dolphin", "killer_whale", "sperm_whale", "ship"]
NEIGHBOURS, N_YES, N_NO, N_DRAWS = 10, 10, 40, 100


def coded_frames():
    model, rows, embeddings = Model.load(default_model_bytes()), [], []
    for half, clips in halves().items():
        for clip in clips:
            audio, rate_hz = soundfile.read(COLLECTIONS / clip["file"], dtype="float32")
            for frame in FrameCutter(Framing.of(model.card, rate_hz)).frames([audio]):
                rows.append((half, clip["kind"], clip["source"]))
                embeddings.append(model.run(frame, rate_hz, "embedding"))
    return pd.DataFrame(rows, columns=["half", "kind", "source"]), projection_for(model).encode(np.array(embeddings))


def neighbours(frames, codes):
    """For each frame, the share of its nearest that are of its kind, and the share that chance would give."""
    kinds, sources = frames.kind.to_numpy(str), frames.source.to_numpy(str)
    other, same = sources[:, None] != sources, kinds[:, None] == kinds
    nearest = np.argsort(np.where(other, -similarities(codes, codes), np.inf), axis=1)[:, :NEIGHBOURS]
    return frames.assign(
        share=np.take_along_axis(same, nearest, 1).mean(1), chance=(same & other).sum(1) / other.sum(1)
    )


def taught_aucs(frames, codes, kind):
    """Each draw teaches on half of the sources, and is scored on the other half."""
    rng, present, sources, aucs = np.random.default_rng(0), (frames.kind == kind).to_numpy(), frames.source.unique(), []
    while len(aucs) < N_DRAWS:
        learned = frames.source.isin(rng.permutation(sources)[: len(sources) // 2]).to_numpy()
        yes, no = np.flatnonzero(learned & present), np.flatnonzero(learned & ~present)
        if len(yes) >= N_YES and (present & ~learned).any():
            rows = np.append(rng.choice(yes, N_YES, replace=False), rng.choice(no, N_NO, replace=False))
            scores = head_log_odds(fit_class(Answers(codes[rows], present[rows], rows), codes[:0]), codes)
            of_kind, others = scores[~learned & present], scores[~learned & ~present]
            aucs.append(mannwhitneyu(of_kind, others).statistic / len(of_kind) / len(others))
    return aucs


if __name__ == "__main__":
    frames, codes = coded_frames()
    found = neighbours(frames, codes)
    table = found.groupby("kind").agg(
        frames=("kind", "size"), sources=("source", "nunique"), chance=("chance", "mean"), share=("share", "mean")
    )
    table["sealed"] = found[found.half == "sealed"].groupby("kind").share.mean()
    table = table.loc[[*KINDS, "blackfish", "baleen"]].astype(float)
    table["auc"] = [np.mean(taught_aucs(frames, codes, kind)) for kind in table.index]
    table.loc["mean of the first four"] = table.loc[KINDS].mean()
    print(table.round(2))
