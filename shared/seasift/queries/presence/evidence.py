"""Adds up the points that detections earn in a sliding window. No I/O."""

import numpy as np

from seasift.core.arrays import Floats
from seasift.core.calendar import bin_of
from seasift.core.spans import SECOND_US, Spans, Times

# Points are summed as whole numbers, so that no sum depends on where the reading began.
_STEPS_PER_POINT = 1000


class Evidence:
    """The points that one class earns over time. Where spans overlap, each instant earns once, at the best rate."""

    def __init__(self, starts: Times, ends: Times, points_per_s: Floats, window_s: int) -> None:
        self._window_us = window_s * SECOND_US
        times_us = np.sort(np.append(starts, ends))
        self._knots = times_us[np.diff(times_us, prepend=times_us[:1] - 1) > 0]  # many times faster than np.unique
        range_of, pieces = _ranges(np.searchsorted(self._knots, starts), np.searchsorted(self._knots, ends))
        self._rates = np.zeros(len(self._knots), np.int64)  # from each knot to the next
        np.maximum.at(self._rates, pieces, np.ceil(points_per_s * _STEPS_PER_POINT).astype(np.int64)[range_of])
        self._earned = np.append(0, np.cumsum(self._rates[:-1] * np.diff(self._knots)))
        # A sliding window's sum can only peak as its start meets a rise in the rate, or its end meets a fall.
        change = np.diff(self._rates, prepend=0)
        self._peaks = np.sort(
            np.append(self._knots[change > 0], self._knots[change < 0] - self._window_us), kind="stable"
        )
        self._peak_sums = np.append(self._window_from(self._peaks), 0)  # reduceat needs an item at the last index

    def around(self, spans: Spans) -> Floats:
        """Return, for each span in order of time, the points of the best window that overlaps it, rounded to 0.1."""
        if not len(spans.starts) or not len(self._knots):
            return np.zeros(len(spans.starts))
        earliest, latest = spans.starts - self._window_us, spans.ends
        first, after = np.searchsorted(self._peaks, earliest), np.searchsorted(self._peaks, latest)
        between = np.maximum.reduceat(self._peak_sums, np.column_stack([first, after]).ravel())[::2]
        at_ends = np.maximum(self._window_from(earliest), self._window_from(latest))
        best: Floats = np.maximum(between * (first < after), at_ends) / (_STEPS_PER_POINT * SECOND_US)
        return best.round(1)

    def in_bins(self, detected: Spans, edges: Times) -> Floats:
        """Return, for each bin, the points of the best window that holds any of the time detected in it."""
        within = detected.clipped(edges[0], edges[-1])
        range_of, bins = _ranges(bin_of(within.starts, edges), np.searchsorted(edges, within.ends))
        parts = Spans(
            np.maximum(within.starts[range_of], edges[bins]), np.minimum(within.ends[range_of], edges[bins + 1])
        )
        best = np.zeros(len(edges) - 1)
        np.maximum.at(best, bins, self.around(parts))
        return best

    def _window_from(self, times: Times) -> Times:
        return self._earned_before(times + self._window_us) - self._earned_before(times)

    def _earned_before(self, times: Times) -> Times:
        last = np.maximum(bin_of(times, self._knots), 0)
        return np.asarray(self._earned[last] + self._rates[last] * np.maximum(times - self._knots[last], 0))


def _ranges(first: Times, after: Times) -> tuple[Times, Times]:
    """Expand half-open ranges: return the index of each value's range, and the values."""
    counts = after - first
    range_of = np.repeat(np.arange(len(first)), counts)
    return range_of, np.arange(len(range_of)) + (first - (np.cumsum(counts) - counts))[range_of]
