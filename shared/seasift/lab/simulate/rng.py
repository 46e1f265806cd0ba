"""Random draws in the shapes that the simulator needs."""

from typing import TypeVar

import numpy as np

from seasift.core.arrays import Float32s, Floats

T = TypeVar("T")


class Rng(np.random.Generator):
    def __init__(self, *seed: int) -> None:
        super().__init__(np.random.SFC64(seed))

    def chance(self, probability: float) -> bool:
        return self.random() < probability

    def log_uniform(self, low: float, high: float) -> float:
        """A value between the two, with every octave as likely."""
        return float(low * (high / low) ** self.random())

    def count(self, low: int, high: int) -> int:
        """A whole number from `low` to `high`, the smaller more often."""
        return int(self.log_uniform(low, high + 1))

    def skewed(self, low: float, high: float) -> float:
        """A value between the two, more often near `low`, as faint sounds outnumber loud ones."""
        return float(low + (high - low) * self.random() ** 1.6)

    def pick(self, *options: T) -> T:
        return options[self.integers(len(options))]

    def wander(self, n: int, turns: float) -> Floats:
        """A smooth curve of `n` points and about unit spread that changes course `turns` times."""
        knots = self.standard_normal(int(turns) + 4)
        n_coarse = min(n, 24 * len(knots))
        position = np.arange(n_coarse) * (turns / max(1, n_coarse - 1)) + self.random() * (1 - turns % 1)
        index = np.minimum(position.astype(int), len(knots) - 4)
        t = position - index
        weights = (1 - t) ** 3, 3 * t**3 - 6 * t**2 + 4, 3 * (t + t**2 - t**3) + 1, t**3  # a cubic B-spline
        return interpolate(sum(w * knots[index + i] for i, w in enumerate(weights)) / 4.2 + np.zeros(n_coarse), n)

    def white(self, n: int) -> Float32s:
        """White noise of unit power. It is uniform, which is quick to draw and Gaussian once filtered."""
        return (self.random(n, np.float32) - np.float32(0.5)) * np.float32(12**0.5)

    def gusts(self, n: int, loudness: Floats) -> Float32s:
        """White noise that follows `loudness`, whose length must divide `n`."""
        return (self.white(n).reshape(len(loudness), -1) * loudness.astype(np.float32)[:, None]).ravel()

    def arrivals(self, per_s: float, duration_s: float) -> Floats:
        return np.sort(self.uniform(0, duration_s, self.poisson(per_s * duration_s)))

    def beats(self, interval_s: float, duration_s: float, *, jitter: float = 0, drift: float = 0) -> Floats:
        """Times from 0 at an interval that drifts slowly and jitters from beat to beat, both as shares."""
        n = int(2 * duration_s / interval_s) + 2
        change = drift * self.wander(n, self.uniform(1, 3) * (1 + duration_s)) + self.normal(0, jitter, n)
        times_s = np.append(0, np.cumsum(interval_s * np.exp(change)))
        return times_s[times_s < duration_s]


def interpolate(curve: Floats, n: int) -> Floats:
    """The curve, resampled linearly to `n` points."""
    if len(curve) == n:
        return curve
    positions = np.arange(len(curve)) * (n / (len(curve) - 1))
    return np.asarray(np.interp(np.arange(n, dtype=float), positions, curve))
