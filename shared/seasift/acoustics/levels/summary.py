"""Power means, percentiles and peaks of minutes' levels. No I/O."""

from collections.abc import Callable, Sequence
from functools import cache
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from seasift.core.arrays import Floats, Integers, rounded
from seasift.schemas.levels import percentile_of

ONE_BIN = np.zeros(1, np.int64)
_STEP_DB = 0.002  # a fifth of the last digit that is shown
_MAX_STEP = 500_000  # 1,000 dB, which only an infinite power passes


def summarise_bins(
    power: Floats, measured_s: Floats, firsts: Integers, statistics: Sequence[str], shares: Floats | None = None
) -> Floats:
    """(bins, statistics, columns) in dB; NaN where no minute holds the column. Each bin begins at one of `firsts`.

    `measured_s` has a value for each minute, or for each minute and column. So has `shares`, in two dimensions: what
    a minute weighs in percentiles, which is under 1 where files overlap.
    """
    present = power > 0

    @cache
    def ranked_db() -> Floats:
        levels_db = 10 * np.log10(np.where(present, power, np.nan))
        for first, end in pairwise([*firsts.tolist(), len(power)]):
            if end - first > 1:
                levels_db[first:end].sort(axis=0)  # NaN sorts last
        return np.asarray(levels_db)

    def levels_db(statistic: str) -> Floats:
        if statistic == "mean":
            weights_s = np.atleast_2d(measured_s.T).T * present
            return _means(_sums(np.where(present, power, 0) * weights_s, firsts), _sums(weights_s, firsts))
        n_minutes = _sums(present.astype(np.int64), firsts)
        return _percentiles(statistic, n_minutes, lambda at: np.take_along_axis(ranked_db(), firsts[:, None] + at, 0))

    found_db = np.stack([levels_db(statistic) for statistic in statistics], axis=1)
    ranked = [index for index, statistic in enumerate(statistics) if statistic != "mean"]
    if ranked and shares is not None:  # bins without an overlap, nearly all, have taken the faster way above
        ends = np.append(firsts[1:], len(power))
        for each in np.flatnonzero((ends - firsts > 1) & (np.minimum.reduceat(shares.min(axis=1), firsts) < 1)):
            rows = slice(firsts[each], ends[each])
            order = np.argsort(power[rows], axis=0)
            in_order = np.take_along_axis(np.where(present[rows], power[rows], 1), order, 0)
            weights = np.take_along_axis(shares[rows] * present[rows], order, 0)
            found_db[each, ranked] = _weighted([statistics[at] for at in ranked], 10 * np.log10(in_order), weights)
    return found_db


class LongSummary:
    """Summarises years of minutes. It counts them in steps of level, so its memory does not grow with the period."""

    def __init__(self, n_columns: int) -> None:
        self.measured_s = 0.0
        self._energy, self.present_s = np.zeros(n_columns), np.zeros(n_columns)
        self._counts = [(np.zeros(0, np.int32), np.zeros(0, np.float32))] * n_columns  # steps, and minutes at each

    def add(
        self, power: Floats, measured_s: Floats, column_s: Floats | None = None, shares: Floats | None = None
    ) -> None:
        """`column_s` weights each minute and column, where `measured_s` does not. `shares` does so in percentiles."""
        shares = np.broadcast_to(1.0 if shares is None else shares, power.shape)
        self.measured_s += measured_s.sum()
        weights_s = np.broadcast_to(measured_s[:, None] if column_s is None else column_s, power.shape)
        for column, values in enumerate(power.T[: len(self._counts)].copy()):
            present = values > 0
            self._energy[column] += weights_s[present, column] @ values[present]
            self.present_s[column] += weights_s[present, column].sum()
            known, counts = self._counts[column]
            new = np.rint(10 * np.log10(values[present]) / _STEP_DB).clip(-_MAX_STEP, _MAX_STEP)
            steps = np.append(known, new.astype(np.int32))
            places = steps - (lowest := steps.min(initial=_MAX_STEP))
            used = np.flatnonzero(np.bincount(places))
            minutes = np.bincount(places, np.append(counts, shares[present, column]))[used]
            self._counts[column] = (used + lowest).astype(np.int32), minutes.astype(np.float32)

    def summarise(self, statistic: str) -> Floats:
        if statistic == "mean":
            return _means(self._energy, self.present_s)
        levels_db = np.full(len(self._counts), np.nan)
        for column, (steps, counts) in enumerate(self._counts):
            if len(steps):
                levels_db[column] = _weighted([statistic], steps[:, None] * _STEP_DB, counts[:, None]).item()
        return levels_db


class Peaks(NamedTuple):
    """The highest peak and the share of clipped samples in each of some minutes or bins. NaN is not known."""

    power: Floats
    clipped_share: Floats
    measured_s: Floats  # by which the share is weighted

    def in_bins(self, firsts: Integers) -> "Peaks":
        known_s = np.where(np.isnan(self.clipped_share), 0, self.measured_s)
        clipped_s, known_s = _sums(np.nan_to_num(self.clipped_share) * known_s, firsts), _sums(known_s, firsts)
        with np.errstate(invalid="ignore"):
            return Peaks(np.fmax.reduceat(self.power, firsts), clipped_s / known_s, known_s)

    def shown_db(self) -> Floats:
        return rounded(10 * np.log10(np.where(self.power > 0, self.power, np.nan)), 2) + 0.0  # never -0.0

    def shown_share(self) -> Floats:
        shares, clipped = self.clipped_share.copy(), self.clipped_share > 0
        shares[clipped] = [float(f"{share:.4g}") for share in shares[clipped].tolist()]
        return shares


def _sums(values: NDArray[Any], firsts: Integers) -> NDArray[Any]:
    return values if len(firsts) == len(values) else np.add.reduceat(values, firsts)


def _means(energy: Floats, present_s: Floats) -> Floats:
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.asarray((10 * np.log10(energy / present_s)).round(2))


def _percentiles(statistic: str, n_minutes: Integers, levels_db_at: Callable[[Integers], Floats]) -> Floats:
    """By rank, between neighbours as R and numpy do. `levels_db_at` takes a rank for each column."""
    ranks = np.maximum(n_minutes - 1, 0) * (percentile_of(statistic) / 100)
    below, above = (levels_db_at(side(ranks).astype(np.int64)) for side in (np.floor, np.ceil))
    return np.asarray((below + (above - below) * (ranks % 1)).round(2))


def _weighted(statistics: Sequence[str], levels_db: NDArray[np.floating], weights: NDArray[np.floating]) -> Floats:
    """(statistics, columns): percentiles of levels in rising order that stand for `weights` minutes each.

    Lay the levels end to end, each as long as its weight: a percentile is the mean over the one minute that begins at
    its rank. With whole minutes that is what `_percentiles` gives.
    """
    ends = np.cumsum(weights, axis=0, dtype=np.float64)
    starts, found = ends - weights, []
    for percent in map(percentile_of, statistics):
        if percent in {0, 100}:  # the quietest or loudest minute, however little it weighs
            found.append((np.fmax if percent else np.fmin).reduce(np.where(weights > 0, levels_db, np.nan), axis=0))
        else:
            rank = np.maximum(ends[-1] - 1, 0) * (percent / 100)
            inside = ends.clip(rank, rank + 1) - starts.clip(rank, rank + 1)
            with np.errstate(invalid="ignore"):
                found.append((inside * levels_db).sum(axis=0) / inside.sum(axis=0))
    return np.asarray(np.round(found, 2))
