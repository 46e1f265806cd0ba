"""Effort, detected time and the verdict for each bin of some whole days. No I/O."""

from functools import cached_property, reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from seasift.core.arrays import Floats, Mask
from seasift.core.bins import Bin
from seasift.core.calendar import Days
from seasift.core.spans import Spans, Times
from seasift.queries.presence.activity import ClassActivity
from seasift.queries.presence.rule import DECIMALS, Rule


class Tally:
    """Several classes mean either: their time is counted once, and a bin has the evidence of the best of them."""

    def __init__(self, heard: dict[str, ClassActivity], days: Days, kind: Bin, rule: Rule) -> None:
        self._heard, self.edges, self.rule = heard.values(), days.edges(kind), rule

    @cached_property
    def evidence(self) -> Floats:
        """What the rule compares with `rule.evidence_needed`: points, or seconds under the user's own rule."""
        if self.rule.min_detected_s is not None:
            return self.detected_s.round(DECIMALS)
        return reduce(np.maximum, (each.evidence.in_bins(each.detected, self.edges) for each in self._heard))

    @cached_property
    def positive(self) -> Mask:
        return self.rule.is_positive(self.evidence, self.detected_s, self.confirmed_s)

    @cached_property
    def surveyed(self) -> Mask:
        """There was effort enough for a verdict. These bins are the ones that `positive` is a share of."""
        if self.rule.min_detected_s is not None:
            return self.rule.is_positive(self.effort_s.round(DECIMALS), self.effort_s, self.confirmed_s)
        enough = self.listened
        if any(len(each.enough_effort.starts) < len(each.effort.starts) for each in self._heard):  # seldom, and slow
            enough = Spans.joined([each.enough_effort for each in self._heard]).seconds_in(self.edges) > 0
        # A few seconds, all of them detected with modest scores, show no absence.
        has_quiet: Mask = self.effort_s - self.detected_s > 10**-DECIMALS
        return self.positive | (enough & has_quiet)

    @property
    def listened(self) -> Mask:
        """There was any effort. These bins are the ones that `has_detection` is a share of."""
        return self.effort_s > 0

    @property
    def has_detection(self) -> Mask:
        """Whatever the rule. Minutes with one are `dpm`, and hours `dph`."""
        return self.detected_s > 0

    @cached_property
    def effort_s(self) -> Floats:
        return Spans.joined([each.effort for each in self._heard]).seconds_in(self.edges)

    @cached_property
    def detected_s(self) -> Floats:
        return Spans.joined([each.detected for each in self._heard]).seconds_in(self.edges)

    @cached_property
    def confirmed_s(self) -> Floats:
        return Spans.joined([each.confirmed for each in self._heard]).seconds_in(self.edges)

    def count_in(self, flags: Mask, edges: Times) -> Times:
        """How many of the flagged bins begin in each of some coarser ones."""
        return np.diff(np.searchsorted(self.edges[:-1][flags], edges))


def where_known(known: Mask, values: NDArray[Any]) -> list[Any]:
    cells = values.astype(object)
    cells[~known] = None
    return list(cells)
