"""Precision and recall from a stratified sample, with 95% intervals. No I/O.

Each stratum's unreviewed frames are shared out by Dirichlet draws from its reviewed ones. Each end of an interval adds
one imagined review against it, in the stratum where that matters most (after Fay and Feuer's intervals for weighted
rates). With one stratum and many frames, that is Clopper and Pearson's exact interval. A stratum with no review
is left out of the estimate, and counts wholly against each end.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from seasift.core.arrays import Float32s, Floats, Integers, Mask
from seasift.schemas.accuracy import Estimate

FOUND, FALSE, MISSED, QUIET = range(4)
MIN_ABOVE = 10  # reviews at or over a threshold, before it is recommended
_DRAWS = 2000


@dataclass(frozen=True)
class Reviewed:
    """The frames of a sample that were answered yes or no."""

    edges: Float32s  # between the strata
    frames: Integers  # in each stratum, reviewed or not
    scores: Float32s
    present: Mask

    @property
    def strata(self) -> NDArray[np.intp]:
        return np.searchsorted(self.edges, self.scores, "right")

    @property
    def covers_every_stratum(self) -> bool:
        return bool((np.bincount(self.strata, minlength=len(self.frames)) > 0)[self.frames > 0].all())

    def may_hold_detected(self, threshold: float | Float32s) -> Mask:
        """Return, for each stratum, whether it can hold a frame at or over the threshold."""
        return np.asarray((np.append(self.edges, np.inf) > np.float32(np.min(threshold))) & (self.frames > 0))

    def counts(self, threshold: float | Float32s) -> Floats:
        """Count the reviews, as (n_strata, 4): FOUND, FALSE, MISSED and QUIET."""
        counts = np.zeros((len(self.frames), 4))
        np.add.at(counts, (self.strata, 2 * (self.scores < np.float32(threshold)) + ~self.present), 1)
        return counts


def precision_of(sample: Reviewed, threshold: float | Float32s) -> Estimate | None:
    """Estimate precision at one threshold, or one for each frame. None until a detected frame is reviewed."""
    has_detected = tuple(sample.may_hold_detected(threshold).tolist())
    return _share(_rows(sample.counts(threshold)), tuple(sample.frames.tolist()), FALSE, has_detected, has_detected)


def precision_and_recall(sample: Reviewed, threshold: float | Float32s) -> tuple[Estimate | None, Estimate | None]:
    """Estimate both. Recall needs a review from every stratum."""
    if not sample.covers_every_stratum:
        return precision_of(sample, threshold), None
    has_detected = tuple(sample.may_hold_detected(threshold).tolist())
    has_undetected = (np.append(-np.inf, sample.edges) < np.float32(np.max(threshold))) & (sample.frames > 0)
    counts, frames = _rows(sample.counts(threshold)), tuple(sample.frames.tolist())
    return precision_of(sample, threshold), _share(counts, frames, MISSED, has_detected, tuple(has_undetected.tolist()))


def threshold_for(sample: Reviewed, precision: float, in_use: Iterable[float] = ()) -> float | None:
    """The lowest score at which the estimated precision is the wanted one or more.

    The thresholds `in_use` are tried too. Rising from one that is good enough to the next reviewed score would lose
    the unreviewed frames in between, and gain nothing.
    """
    weights = (sample.frames / np.maximum(np.bincount(sample.strata, minlength=len(sample.frames)), 1))[sample.strata]
    order = np.argsort(-sample.scores, kind="stable")
    scores, present = sample.scores[order], sample.present[order]
    reached = np.cumsum(weights[order] * present) / np.cumsum(weights[order])
    # It may stop outside a tie, with enough reviews above; and does so as soon after a right frame as it may.
    stops = np.flatnonzero((np.diff(scores, append=-1) < 0) & (scores > 0))
    stops = stops[stops >= MIN_ABOVE - 1]
    fit = stops[(np.diff(np.cumsum(present)[stops], prepend=0) > 0) & (reached[stops] >= precision - 1e-9)]
    n_above = {each: np.count_nonzero(scores >= np.float32(each)) for each in in_use}
    enough = [each for each, count in n_above.items() if count >= MIN_ABOVE and reached[count - 1] >= precision - 1e-9]
    return min([*enough, *(float(str(score)) for score in scores[fit[-1:]])], default=None)


def _rows(counts: Floats) -> tuple[tuple[float, ...], ...]:
    return tuple(map(tuple, counts.tolist()))


@lru_cache(maxsize=1024)  # every finding asks again, and the draws are most of the cost
def _share(
    rows: tuple[tuple[float, ...], ...],
    frames: tuple[int, ...],
    error: int,
    may_find: tuple[bool, ...],
    may_err: tuple[bool, ...],
) -> Estimate | None:
    """Found frames as a share of those and one kind of error."""
    counts = np.array(rows)
    reviewed = counts.sum(axis=1)
    unreviewed = np.maximum(np.array(frames) - reviewed, 0).astype(np.int64)
    totals = (counts * (1 + unreviewed / np.maximum(reviewed, 1))[:, None]).sum(axis=0)
    if not totals[FOUND] + totals[error]:
        return None
    rng = np.random.default_rng(0)
    sizes, extra = rng.gamma(counts, size=(_DRAWS, *counts.shape)), rng.exponential(size=_DRAWS)

    def end(cell: int, strata: tuple[bool, ...], share: float) -> list[float]:
        ends = []
        for stratum in np.flatnonzero(strata):
            drawn = sizes.copy()
            drawn[:, stratum, cell] += extra
            drawn[:, np.array(strata) & (reviewed == 0), cell] += 1
            drawn[:, :, QUIET] += 1e-300  # an empty stratum has nothing to share out
            whole = (counts + rng.multinomial(unreviewed, drawn / drawn.sum(axis=2, keepdims=True))).sum(axis=1)
            ends.append(float(np.quantile(whole[:, FOUND] / np.maximum(whole[:, FOUND] + whole[:, error], 1), share)))
        return ends

    value = totals[FOUND] / (totals[FOUND] + totals[error])
    return Estimate(
        value=value, low=min([value, *end(error, may_err, 0.025)]), high=max([value, *end(FOUND, may_find, 0.975)])
    )
