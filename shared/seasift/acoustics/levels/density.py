"""The spectral probability density: how often each band of a spectrum lay at each level. No I/O."""

import math

import numpy as np

from seasift.core.arrays import Float32s, Floats, Integers

_STEPS_PER_DB = 10
_LN_PER_DB = math.log(10) / 10  # exp is several times as fast as a power of ten


class SpectralDensity:
    """Counts minutes in steps of 0.1 dB, so its memory grows with the range of levels, and not with time."""

    def __init__(self) -> None:
        self._lowest_db = 0  # the lower edge of the first step; whole decibels are held
        self._counts = np.zeros((0, 0), np.int32)  # (bands, steps)
        self._energy, self._present_s = np.zeros(0), np.zeros(0)

    def add(self, levels_db: Float32s, measured_s: Floats) -> None:
        """`levels_db` is (minutes, bands), and NaN where there is no level. Later calls may bring more bands."""
        present = np.isfinite(levels_db)
        if not present.any():
            return
        n_bands = levels_db.shape[1]
        steps = np.floor(levels_db[present] * _STEPS_PER_DB).astype(np.int64)
        self._make_room(n_bands, int(steps.min()) // _STEPS_PER_DB, int(steps.max()) // _STEPS_PER_DB + 1)
        offsets = np.arange(n_bands) * self._counts.shape[1] - self._lowest_db * _STEPS_PER_DB
        cells = steps + np.broadcast_to(offsets, present.shape)[present]
        self._counts += np.bincount(cells, minlength=self._counts.size).reshape(self._counts.shape)
        self._energy[:n_bands] += measured_s @ np.where(present, np.exp(levels_db * _LN_PER_DB), 0)
        self._present_s[:n_bands] += measured_s @ present

    @property
    def n_minutes(self) -> Integers:
        return np.asarray(self._counts.sum(axis=1))

    def mean_db(self) -> Floats:
        """Each band's power mean. NaN for one without minutes, as for the percentiles."""
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.asarray(10 * np.log10(self._energy / self._present_s))

    def percentile_db(self, percent: float) -> Floats:
        """By rank, between neighbours as R and numpy do, and within 0.05 dB."""
        ranks, below = np.maximum(self.n_minutes - 1, 0) * percent / 100, self._counts.cumsum(axis=1, dtype=np.int32)
        lower, upper = ((below <= side(ranks)[:, None]).sum(axis=1) for side in (np.floor, np.ceil))
        steps = lower + (upper - lower) * (ranks % 1) + 0.5
        return np.where(self.n_minutes > 0, self._lowest_db + steps / _STEPS_PER_DB, np.nan)

    def per_db(self, first_bands: Integers) -> tuple[Floats, Floats]:
        """Return the edges of bins of 1 dB, and (groups, bins) probabilities. A group runs to the next first band."""
        counts = np.add.reduceat(self._counts, first_bands, dtype=np.int64)
        counts = counts.reshape(len(counts), -1, _STEPS_PER_DB).sum(axis=2)
        edges_db = self._lowest_db + np.arange(counts.shape[1] + 1.0)
        return edges_db, counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)

    def _make_room(self, n_bands: int, low_db: int, high_db: int) -> None:
        if not self._counts.size:
            self._lowest_db = low_db
        below = max(0, self._lowest_db - low_db) * _STEPS_PER_DB
        above = max(0, (high_db - self._lowest_db) * _STEPS_PER_DB - self._counts.shape[1])
        more = max(0, n_bands - len(self._counts))
        if below or above or more:
            self._counts = np.pad(self._counts, ((0, more), (below, above)))
            self._energy, self._present_s = np.pad(self._energy, (0, more)), np.pad(self._present_s, (0, more))
            self._lowest_db = min(self._lowest_db, low_db)
