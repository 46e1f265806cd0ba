"""Minutes, hours, days and months of a chosen zone. A day has 23 or 25 hours when the clocks change."""

from collections.abc import Iterable, Iterator
from datetime import date, datetime, time, timedelta, tzinfo
from enum import StrEnum
from itertools import pairwise

import numpy as np

from seasift.findings.spans import HOUR_US, MINUTE_US, Times, from_us, to_us


class Bin(StrEnum):
    MINUTE = "minute"
    HOUR = "hour"
    DAY = "day"
    MONTH = "month"

    @property
    def is_under_an_hour(self) -> bool:
        return self == Bin.MINUTE


BINS_A_DAY = {Bin.MINUTE: 1440, Bin.HOUR: 24, Bin.DAY: 1, Bin.MONTH: 1 / 31}
_FEWEST_DAYS = 7  # worked on at once: few queries, yet bounded memory however long the period


class Days:
    """Consecutive whole local days, and the edges of every kind of bin in them."""

    def __init__(self, first: date, end: date, zone: tzinfo, wanted_us: tuple[int, int] | None = None) -> None:
        self._dates = [first + timedelta(days=count) for count in range((end - first).days + 1)]
        self._midnights = np.array([to_us(datetime.combine(each, time(), zone)) for each in self._dates])
        self.start_us, self.end_us = int(self._midnights[0]), int(self._midnights[-1])
        self._wanted_us = wanted_us or (self.start_us, self.end_us)

    def edges(self, kind: Bin) -> Times:
        if kind == Bin.MONTH:
            return self._midnights[[each.day == 1 for each in self._dates]]
        if kind == Bin.DAY:
            return np.unique(self._midnights)  # a zone has been known to skip a day
        step_us = MINUTE_US if kind == Bin.MINUTE else HOUR_US
        days = [np.arange(start, end, step_us) for start, end in pairwise(self._midnights)]
        return np.concatenate([*days, self._midnights[-1:]])

    def wanted(self, edges: Times) -> list[int]:
        """The indexes of the bins that touch the period for which these days were taken."""
        start_us, end_us = self._wanted_us
        return list(np.flatnonzero((edges[1:] > start_us) & (edges[:-1] < end_us)).tolist())


def chunks(
    periods_us: Iterable[tuple[int, int]], kind: Bin, zone: tzinfo, n_bins: int, most_days: int = 366
) -> Iterator[Days]:
    """Cover each period with whole bins, about `n_bins` at a time."""
    n_days = int(np.clip(n_bins / BINS_A_DAY[kind] + 1, _FEWEST_DAYS, most_days))
    for start_us, end_us in periods_us:
        first, last = local(start_us, zone).date(), local(end_us - 1, zone).date()
        if kind == Bin.MONTH:
            first = first.replace(day=1)
        while first <= last:
            end = min(first + timedelta(days=n_days), last + timedelta(days=1))
            if kind == Bin.MONTH and end.day != 1:
                end = (end.replace(day=1) + timedelta(days=31)).replace(day=1)
            yield Days(first, end, zone, (start_us, end_us))
            first = end


def local(time_us: int | np.int64, zone: tzinfo) -> datetime:
    return from_us(time_us).astimezone(zone)


def bin_of(times: Times, edges: Times) -> Times:
    return np.searchsorted(edges, times, "right") - 1
