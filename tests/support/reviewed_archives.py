"""Archives with a known truth, sampled and reviewed as the random queue does it."""

import numpy as np
from scipy.special import expit

from seasift.queries.validation.estimates import Reviewed, precision_and_recall
from seasift.services.sampling import strata_edges

THRESHOLD = 0.9
# Frames, the share that hold the sound, and the mean and spread of their log odds; then those of the empty ones.
ARCHIVES = {
    "rare, well heard": (1_000_000, 0.002, 4, 2, -6, 2),
    "rare, in a storm": (1_000_000, 0.005, 1, 2.5, -3, 2),
    "common, with a confuser": (200_000, 0.1, 3.5, 1.5, -2, 3),
    "small": (2000, 0.05, 3, 2, -4, 2.5),
}


def coverage(name, per_stratum, trials):
    """For precision and for recall: the share of intervals that held the truth, and their median width."""
    n, share, *shapes = ARCHIVES[name]
    rng = np.random.default_rng(1)
    present = rng.random(n) < share
    scores = expit(np.where(present, rng.normal(*shapes[:2], n), rng.normal(*shapes[2:], n))).astype(np.float32)
    detected, edges = scores >= np.float32(THRESHOLD), strata_edges(THRESHOLD)
    truths = present[detected].mean(), detected[present].mean()
    strata = np.searchsorted(edges, scores, "right")
    members = [np.flatnonzero(strata == each) for each in range(len(edges) + 1)]
    results = []
    for _ in range(trials):
        drawn = np.concatenate([rng.choice(own, min(per_stratum, len(own)), replace=False) for own in members])
        sample = Reviewed(edges, np.array(list(map(len, members))), scores[drawn], present[drawn])
        pairs = zip(precision_and_recall(sample, THRESHOLD), truths, strict=True)
        results.append([(each.low <= truth <= each.high, each.high - each.low) for each, truth in pairs])
    results = np.array(results)
    return results[:, :, 0].mean(axis=0), np.median(results[:, :, 1], axis=0)
