"""Sets of half-open intervals, in whole microseconds since 1970 or in samples. No I/O."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Self

import numpy as np

from seasift.core.arrays import Floats, Integers

SECOND_US = 1_000_000
MINUTE_US = 60 * SECOND_US
HOUR_US = 60 * MINUTE_US

Times = Integers

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)


def to_us(instant: datetime) -> int:
    return (instant - _EPOCH) // _MICROSECOND


def from_us(time_us: int | np.int64) -> datetime:
    return _EPOCH + int(time_us) * _MICROSECOND


@dataclass(frozen=True)
class Spans:
    """Intervals in order of start. After `union_of` none overlaps another."""

    starts: Times
    ends: Times

    @classmethod
    def union_of(cls, starts: Times, ends: Times, gap: int = 0) -> Self:
        """Join those that overlap, touch, or lie no more than `gap` apart."""
        if not len(starts):
            return cls(starts, ends)
        order = np.argsort(starts, kind="stable")
        starts, latest_ends = starts[order], np.maximum.accumulate(ends[order])
        breaks = starts[1:] > latest_ends[:-1] + gap
        return cls(starts[np.append(True, breaks)], latest_ends[np.append(breaks, True)])

    @classmethod
    def joined(cls, sets: "list[Spans]") -> Self:
        return cls.union_of(
            np.concatenate([each.starts for each in sets]), np.concatenate([each.ends for each in sets])
        )

    def clipped(self, start: int, end: int) -> "Spans":
        kept = (self.ends > start) & (self.starts < end)
        return Spans(np.maximum(self.starts[kept], start), np.minimum(self.ends[kept], end))

    def covered_before(self, times: Times) -> Times:
        """The summed length of the spans' parts before each time. Overlaps, if any, count twice."""

        def since(bounds: Times) -> Times:
            # Sums may wrap around in int64; their difference below is exact all the same.
            passed = np.searchsorted(bounds, times)
            return np.asarray(passed * times - np.append(0, np.cumsum(bounds))[passed])

        return since(self.starts) - since(np.sort(self.ends))

    def counted_once_before(self, times: Times) -> Floats:
        """A clock for sharing out overlaps: between two times, it gains what each span that holds them may count.

        It runs at half speed where two spans overlap, and at a third where three do.
        """
        marks = np.unique(np.concatenate([self.starts, self.ends]))
        if not len(marks):
            return np.zeros(times.shape)
        n_open = np.searchsorted(np.sort(self.starts), marks, "right")
        n_open -= np.searchsorted(np.sort(self.ends), marks, "right")
        shared = np.append(0, np.cumsum(np.diff(marks) / np.maximum(n_open[:-1], 1)))
        return np.asarray(np.interp(times - marks[0], marks - marks[0], shared))

    def seconds_in(self, edges: Times) -> Floats:
        """The seconds covered in each bin between consecutive edges. Overlaps, if any, count twice."""
        # There are far more minutes than spans, so each span is placed among the edges rather than the reverse.
        within, n_bins = self.clipped(edges[0], edges[-1]), len(edges) - 1
        if not len(within.starts):
            return np.zeros(n_bins)
        first, last = np.searchsorted(edges, within.starts, "right") - 1, np.searchsorted(edges, within.ends) - 1
        n_open = np.cumsum(np.bincount(first, minlength=n_bins + 1) - np.bincount(last + 1, minlength=n_bins + 1))[:-1]
        unused = np.bincount(first, within.starts - edges[first], n_bins + 1)[:-1]
        unused += np.bincount(last + 1, edges[last + 1] - within.ends, n_bins + 1)[1:]
        return np.asarray((n_open * np.diff(edges) - unused) / SECOND_US)
