"""Bins from a minute to a year, in a chosen zone. A day has 23 or 25 hours when the clocks change."""

from collections.abc import Iterable, Iterator
from datetime import UTC, date, datetime, timedelta, tzinfo
from itertools import pairwise

import numpy as np

from seasift.core.bins import Bin
from seasift.core.spans import HOUR_US, MINUTE_US, Times, from_us, to_us
from seasift.core.zones import midnight

BINS_A_DAY = {
    Bin.MINUTE: 1440,
    Bin.TEN_MINUTES: 144,
    Bin.HOUR: 24,
    Bin.DAY: 1,
    Bin.WEEK: 1 / 7,
    Bin.MONTH: 1 / 31,
    Bin.YEAR: 1 / 366,
}
_STEPS_US = {Bin.MINUTE: MINUTE_US, Bin.TEN_MINUTES: 10 * MINUTE_US, Bin.HOUR: HOUR_US}
_MIN_DAYS = 7  # worked on at once: few queries, yet bounded memory however long the period


class Days:
    """Consecutive whole local days, and the edges of every kind of bin in them."""

    def __init__(self, first: date, end: date, zone: tzinfo, period_us: tuple[int, int] | None = None) -> None:
        self._dates = [first + timedelta(days=count) for count in range((end - first).days + 1)]
        self._midnights = np.array([to_us(midnight(each, zone)) for each in self._dates])
        self.start_us, self.end_us = int(self._midnights[0]), int(self._midnights[-1])
        self._zone, self._period_us = zone, period_us or (self.start_us, self.end_us)

    def edges(self, kind: Bin) -> Times:
        if step_us := _STEPS_US.get(kind):
            days = [self._starts_in_day(start, end, step_us) for start, end in pairwise(self._midnights)]
            return np.concatenate([*days, self._midnights[-1:]])
        firsts = self._midnights[[each == _first_day(each, kind) for each in self._dates]]
        return np.unique(firsts)  # a zone has been known to skip a day

    def bins_in_period(self, edges: Times) -> list[int]:
        """The indexes of the bins that touch the period for which these days were taken."""
        start_us, end_us = self._period_us
        return list(np.flatnonzero((edges[1:] > start_us) & (edges[:-1] < end_us)).tolist())

    def _starts_in_day(self, start_us: int, end_us: int, step_us: int) -> Times:
        starts = np.arange(start_us, end_us, step_us)
        if (end_us - start_us) % step_us == 0:
            return starts
        # The clocks moved by part of a bin, as by half an hour on Lord Howe Island. Bins still begin on the hour.
        either = np.union1d(starts, np.arange(end_us - step_us, start_us, -step_us))
        by_clock = np.array([to_us(local(each, self._zone).replace(tzinfo=UTC)) for each in either])
        return np.union1d(starts[:1], either[by_clock % step_us == 0])


def day_batches(
    periods_us: Iterable[tuple[int, int]], kind: Bin, zone: tzinfo, n_bins: int, max_days: int = 366
) -> Iterator[Days]:
    """Cover the periods with whole bins, about `n_bins` at a time. A bin that two periods share comes once."""
    n_days = int(np.clip(n_bins / BINS_A_DAY[kind] + 1, _MIN_DAYS, max_days))
    first = date.min
    for start_us, end_us in periods_us:
        first, last = max(first, _first_day(local(start_us, zone).date(), kind)), local(end_us - 1, zone).date()
        while first <= last:
            # Whole bins within `n_days`, or else one; and none after that which holds the last day.
            end = max(_first_day(first + timedelta(days=n_days), kind), _day_after(first, kind))
            end = min(end, _day_after(last, kind))
            yield Days(first, end, zone, (start_us, end_us))
            first = end


def _first_day(day: date, kind: Bin) -> date:
    """The first day of the bin that holds this one."""
    if kind == Bin.WEEK:
        return day - timedelta(days=day.weekday())
    if kind == Bin.MONTH:
        return day.replace(day=1)
    return day.replace(month=1, day=1) if kind == Bin.YEAR else day


def _day_after(day: date, kind: Bin) -> date:
    """The first day after the bin that holds this one."""
    longest_days = max(1, round(1 / BINS_A_DAY[kind]))
    return _first_day(_first_day(day, kind) + timedelta(days=longest_days), kind)


def local(time_us: int | np.int64, zone: tzinfo) -> datetime:
    return from_us(time_us).astimezone(zone)


def bin_of(times: Times, edges: Times) -> Times:
    return np.searchsorted(edges, times, "right") - 1
