"""Effort, detected time and the verdict for each bin of some whole days. No I/O."""

from functools import cached_property, reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from seasift.findings.calendar import Bin, Days, bin_of
from seasift.findings.spans import SECOND_US, Spans, Times
from seasift.presence.heard import Heard
from seasift.presence.rule import FALSE_BINS, Rule, needed_s

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]

_ROUNDING_S = 1e-3  # times are kept to the microsecond, and frames to the sample


class Tally:
    """Several classes mean either: their time is counted once, and a bin is positive if it is for any."""

    def __init__(self, heard: dict[str, Heard], days: Days, kind: Bin, rule: Rule) -> None:
        self._heard, self.edges = heard.values(), days.edges(kind)
        if rule.min_detected_s is not None:
            self.needed_s: Floats = np.minimum(rule.min_detected_s, np.diff(self.edges) / SECOND_US)
            surveyed, positive = _reaches(self.effort_s, self.needed_s), _reaches(self.detected_s, self.needed_s)
        else:
            chance = FALSE_BINS[kind] / max(2, len(heard))
            verdicts = [_judge(each, days, kind, chance, rule, name) for name, each in heard.items()]
            self.needed_s = reduce(np.minimum, (needed for needed, _ in verdicts))
            surveyed, positive = np.isfinite(self.needed_s), reduce(np.logical_or, (found for _, found in verdicts))
        is_heard = self.confirmed_s > 0  # a rule guards against false alarms, and what a reviewer heard is none
        self.surveyed: Flags = surveyed | is_heard  # there was effort enough for the bin to have been positive
        self.positive: Flags = positive | is_heard

    @cached_property
    def effort_s(self) -> Floats:
        return Spans.joined([each.effort for each in self._heard]).seconds_in(self.edges)

    @cached_property
    def detected_s(self) -> Floats:
        return Spans.joined([each.detected for each in self._heard]).seconds_in(self.edges)

    @cached_property
    def confirmed_s(self) -> Floats:
        return Spans.joined([each.confirmed for each in self._heard]).seconds_in(self.edges)

    def count_in(self, flags: Flags, edges: Times) -> Times:
        """How many of the flagged bins begin in each of some coarser ones."""
        return np.bincount(bin_of(self.edges[:-1][flags], edges), minlength=len(edges) - 1)


def where_known(known: Flags, values: NDArray[Any]) -> list[Any]:
    cells = values.astype(object)
    cells[~known] = None
    return list(cells)


def _judge(heard: Heard, days: Days, kind: Bin, chance: float, rule: Rule, name: str) -> tuple[Floats, Flags]:
    """The detected time needed (infinite where a single frame is all there is), and whether it was reached."""
    edges, alarms = days.edges(kind), rule.false_alarms(name)
    effort_s, by_hour = heard.effort.seconds_in(edges), kind in {Bin.DAY, Bin.MONTH}
    chances = np.full(len(effort_s), chance / 2 if by_hour else chance)
    # Where there are only a few frames, all of them are enough.
    needed, some = effort_s.copy(), np.flatnonzero(effort_s)
    scored_s = heard.scored.seconds_in(edges)[some]
    needed[some] = np.minimum(needed_s(scored_s, chances[some], heard.frame_s, alarms, heard.step_s), needed[some])
    needed[effort_s <= heard.frame_s + _ROUNDING_S] = np.inf
    positive = _reaches(heard.detected.seconds_in(edges), needed)
    if by_hour:
        # One encounter would drown in a day's false alarms, so the other half of the chance goes to its hours.
        hours = days.edges(Bin.HOUR)
        scored_s, parents = heard.scored.seconds_in(hours), bin_of(hours[:-1], edges)
        n_hours = np.maximum(np.bincount(parents, scored_s > 0), 1)
        hour_needed = needed_s(scored_s, (chances / n_hours)[parents], heard.frame_s, alarms, heard.step_s)
        positive |= np.bincount(parents, _reaches(heard.detected.seconds_in(hours), hour_needed)) > 0
        np.minimum.at(needed, parents, np.where(heard.effort.seconds_in(hours) >= hour_needed, hour_needed, np.inf))
    return needed, positive


def _reaches(detected_s: Floats, needed: Floats) -> Flags:
    return (detected_s > 0) & (detected_s >= needed - _ROUNDING_S)
