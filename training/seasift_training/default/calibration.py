"""Makes scores read as probabilities, and chooses thresholds, both on simulated sound that was not learned from."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from seasift.core.arrays import Float32s, Floats
from seasift.lab.simulate.scene import CLASSES
from seasift_training.default.network import Network

# In each condition of the false-alarm set. 6 frames in 10 hours: half the 1 in 1,000 allowed, as draws vary.
EMPTY_SEA_RATE = 0.0005
EMPTY_SEA_TONAL_RATE = 0.0004  # one singer gives several false frames, so its draws vary more
# Among held-out scenes, which are far more crowded with lookalikes than the sea is.
LOOKALIKE_RATE = 0.03
OWN_CLASS_RATE = 0.003  # few of those scenes hold anything like a user's own class


def calibrate(network: Network, column: int, logits: Float32s, labels: Float32s) -> Float32s:
    """Give one class Platt's scaling, and return the scores that these scenes then get."""
    slope, offset = fit_scaling(logits, labels)
    network.slopes[column], network.offsets[column] = slope, offset
    return np.asarray(expit(logits * slope + offset), np.float32)


def fit_scaling(logits: Float32s, labels: Float32s) -> tuple[float, float]:
    """The slope and offset that give one class's logits the least log loss."""
    known = ~np.isnan(labels)
    z, y = logits[known].astype(float), labels[known].astype(float)

    def loss(scaling: Floats) -> float:
        scaled = scaling[0] * z + scaling[1]
        return float(np.sum(np.logaddexp(0, scaled) - y * scaled))

    slope, offset = minimize(loss, np.array([1.0, 0.0]), bounds=[(0.1, 3), (-5, 5)]).x
    return float(slope), float(offset)


def choose_threshold(name: str, lookalikes: Float32s, empty_seas: Sequence[Float32s]) -> float:
    """The lowest threshold, from even odds up, that keeps every one of these sets of negatives to its rate."""
    limits = [
        (lookalikes, LOOKALIKE_RATE if name in CLASSES else OWN_CLASS_RATE),
        *((scores, EMPTY_SEA_TONAL_RATE if name == "tonal" else EMPTY_SEA_RATE) for scores in empty_seas),
    ]
    highest = max((float(np.sort(each)[-1 - int(rate * len(each))]) for each, rate in limits if len(each)), default=0)
    return min(1.0, max(0.5, (math.floor(highest * 1000) + 1) / 1000))
