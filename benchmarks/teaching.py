"""From one example and 50 answers to a class, at a simulated site where the new sound fills 1 frame in 1,000.

    python -m benchmarks.teaching busy|plain CACHE.npz

The first run takes about 7 minutes to simulate the site, and keeps its codes in CACHE.npz. The first 10 answers are on
a search's results, and four rounds of 10 follow. The class is scored on as many other frames of the site.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.new_sounds import FRAMES_PER_FILE, RATE_HZ, UNSEEN, Site
from seasift.acoustics.codes.heads import head_log_odds
from seasift.acoustics.codes.projection import similarities
from seasift.acoustics.models.files import default_model_bytes
from seasift.acoustics.models.model import Model
from seasift.lab.adapt.teaching import BACKGROUND_FRAMES, SHORTLIST, Answers, NextFrames, fit_class
from seasift.lab.projections import projection_for

N_FRAMES, RARITY, N_SOUNDS, N_TRIALS = 30_000, 1000, 180, 8


def simulate(site, path):
    model = Model.load(default_model_bytes())
    projection = projection_for(model)

    def codes(files, *options):
        frames = (frame for file in files for frame in site.frames(file, *options))
        return np.vstack([projection.encode(model.run(frame, RATE_HZ, "embedding")[None]) for frame in frames])

    sounds = {sound.__name__: codes(range(10_000, 10_000 + N_SOUNDS), 1, sound) for sound in UNSEEN}
    np.savez(path, others=codes(range(2 * N_FRAMES // FRAMES_PER_FILE)), **sounds)


def teach(sounds, others, rng):
    """The head after 50 answers. The first of `sounds` is the example."""
    codes, present = np.vstack([sounds, others]), np.arange(len(sounds) + len(others)) < len(sounds)
    recordings = np.append(10**6 + np.arange(len(sounds)), np.arange(len(others)) // FRAMES_PER_FILE)
    background = codes[rng.choice(len(codes), BACKGROUND_FRAMES, replace=False)]
    answered = np.argsort(-similarities(codes, codes[:1])[:, 0])[:11]
    for _ in range(4):
        answers = Answers(codes[answered], present[answered], recordings[answered])
        chooser = NextFrames(head := fit_class(answers, background), answers)
        ranked = np.argsort(-chooser.interest(head_log_odds(head, codes)))
        shortlist = ranked[~np.isin(ranked, answered)][:SHORTLIST]
        answered = np.append(answered, shortlist[chooser.choose(codes[shortlist], recordings[shortlist], 10)])
    return fit_class(Answers(codes[answered], present[answered], recordings[answered]), background)


def trial(sounds, others, seed):
    rng = np.random.default_rng(seed)
    halves, sounds = np.array_split(others, 2)[:: (-1) ** seed], rng.permutation(sounds)
    n_met = len(halves[0]) // RARITY
    head = teach(sounds[:n_met], halves[0], rng)
    return np.mean(head_log_odds(head, sounds[n_met:]) >= 0), np.mean(head_log_odds(head, halves[1]) >= 0)


if __name__ == "__main__":
    kind, cache = sys.argv[1:]
    if not Path(cache).exists():
        simulate(Site({"busy": 2, "plain": 3}[kind], is_busy=kind == "busy"), cache)
    site = dict(np.load(cache))
    others = site.pop("others")
    rows = [(name, *trial(sounds, others, seed)) for name, sounds in site.items() for seed in range(N_TRIALS)]
    table = pd.DataFrame(rows, columns=["sound", "recall", "false_share"])
    table["precision"] = (table.recall / (table.recall + (RARITY - 1) * table.false_share)).fillna(0)
    table["both_90"] = (table.precision >= 0.9) & (table.recall >= 0.9)
    summary = {"precision": ["median", "min"], "recall": ["median", "min"], "both_90": "sum"}
    print(table.groupby("sound", sort=False).agg(summary).round(2))
