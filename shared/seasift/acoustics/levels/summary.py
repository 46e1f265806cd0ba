"""Power means, percentiles and peaks of minutes' levels. No I/O."""

import math
from collections.abc import Callable

import numpy as np

from seasift.core.arrays import Floats, Integers
from seasift.schemas.levels import percentile_of

_STEP_DB = 0.002  # a fifth of the last digit that is shown


def summarise(power: Floats, measured_s: Floats, statistic: str) -> list[float | None]:
    """Each column's level in dB, over the minutes that hold it."""
    present = power > 0
    if statistic == "mean":
        return _means(measured_s @ np.where(present, power, 0), measured_s @ present)
    ranked_db = np.sort(10 * np.log10(np.where(present, power, np.nan)), axis=0)  # NaN sorts last
    return _percentiles(statistic, present.sum(axis=0), lambda ranks: ranked_db[ranks, np.arange(len(ranks))])


class LongSummary:
    """Summarises years of minutes. It counts them in steps of level, so its memory does not grow with the period."""

    def __init__(self, n_columns: int) -> None:
        self.measured_s = 0.0
        self._energy, self.present_s = np.zeros(n_columns), np.zeros(n_columns)
        self._counts = [(np.zeros(0, np.int32), np.zeros(0, np.int32))] * n_columns  # steps, and minutes at each

    def add(self, power: Floats, measured_s: Floats) -> None:
        self.measured_s += measured_s.sum()
        for column, values in enumerate(power.T[: len(self._counts)]):
            present = values > 0
            self._energy[column] += measured_s[present] @ values[present]
            self.present_s[column] += measured_s[present].sum()
            known, counts = self._counts[column]
            new = np.rint(10 * np.log10(values[present]) / _STEP_DB).astype(np.int32)
            steps, indices = np.unique(np.append(known, new), return_inverse=True)
            self._counts[column] = steps, np.bincount(indices, np.append(counts, np.ones(len(new)))).astype(np.int32)

    def summarise(self, statistic: str) -> list[float | None]:
        if statistic == "mean":
            return _means(self._energy, self.present_s)
        return _percentiles(statistic, np.array([counts.sum() for _, counts in self._counts]), self._levels_db_at)

    def _levels_db_at(self, ranks: Integers) -> Floats:
        found = [
            steps[np.searchsorted(np.cumsum(counts), rank, "right")] if len(steps) else np.nan
            for (steps, counts), rank in zip(self._counts, ranks, strict=True)
        ]
        return np.asarray(np.array(found) * _STEP_DB)


class PeakSummary:
    """The highest peak and the share of clipped samples, over the minutes for which they are known."""

    def __init__(self) -> None:
        self._peak_power = self._clipped_s = self._known_s = 0.0

    def add(self, peak_power: Floats, clipped_share: Floats, measured_s: Floats) -> None:
        known = ~np.isnan(clipped_share)
        self._peak_power = float(np.fmax.reduce(peak_power, initial=self._peak_power))
        self._clipped_s += float(measured_s[known] @ clipped_share[known])
        self._known_s += measured_s[known].sum()

    @property
    def peak_db(self) -> float | None:
        return round(10 * math.log10(self._peak_power), 2) + 0.0 if self._peak_power else None  # never -0.0

    @property
    def clipped_share(self) -> float | None:
        return float(f"{self._clipped_s / self._known_s:.4g}") if self._known_s else None


def _means(energy: Floats, present_s: Floats) -> list[float | None]:
    with np.errstate(divide="ignore", invalid="ignore"):
        return _shown(10 * np.log10(energy / present_s))


def _percentiles(statistic: str, n_minutes: Integers, levels_db_at: Callable[[Integers], Floats]) -> list[float | None]:
    """By rank, between neighbours as R and numpy do. `levels_db_at` takes a rank for each column."""
    ranks = np.maximum(n_minutes - 1, 0) * (percentile_of(statistic) / 100)
    below, above = (levels_db_at(side(ranks).astype(np.int64)) for side in (np.floor, np.ceil))
    return _shown(below + (above - below) * (ranks % 1))


def _shown(levels_db: Floats) -> list[float | None]:
    return [None if math.isnan(level_db) else level_db for level_db in levels_db.round(2).tolist()]
