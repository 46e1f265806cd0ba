"""Effort, detected time and the verdict for each bin of some whole days. No I/O."""

from functools import cached_property, reduce

import numpy as np

from seasift.core.arrays import Floats, Mask
from seasift.core.bins import Bin
from seasift.core.calendar import Days
from seasift.core.spans import Spans, Times
from seasift.queries.presence.activity import ClassActivity
from seasift.queries.presence.rule import DECIMALS, Rule


class Tally:
    """The figures of each bin. With several classes, time is counted once and the evidence is that of the best."""

    def __init__(
        self, activity: dict[str, ClassActivity], days: Days, kind: Bin, rule: Rule, minutes: "Tally | None" = None
    ) -> None:
        """`minutes` is the tally of the same days by minute, if there is one, and only saves work."""
        self._minutes = minutes
        self._activity, self.edges, self.rule = activity.values(), days.edges(kind), rule

    @cached_property
    def evidence(self) -> Floats:
        """What the rule compares with `rule.evidence_needed`: points, or seconds under the user's own rule."""
        if self.rule.min_detected_s is not None:
            return self.detected_s.round(DECIMALS)
        if self._minutes:
            return np.maximum.reduceat(self._minutes.evidence, np.searchsorted(self._minutes.edges, self.edges[:-1]))
        return reduce(np.maximum, (each.evidence_in(self.edges) for each in self._activity))

    @cached_property
    def positive(self) -> Mask:
        return self.rule.is_positive(self.evidence, self.detected_s, self.confirmed_s)

    @cached_property
    def surveyed(self) -> Mask:
        """Whether a bin had enough effort for a verdict. These bins are the ones that `positive` is a share of."""
        if self.rule.min_detected_s is not None:
            return self.rule.is_positive(self.effort_s.round(DECIMALS), self.effort_s, self.confirmed_s)
        enough = self.has_effort
        if any(len(each.enough_effort.starts) < len(each.effort.starts) for each in self._activity):  # seldom, and slow
            enough = Spans.joined([each.enough_effort for each in self._activity]).seconds_in(self.edges) > 0
        # A few seconds, all of them detected with modest scores, show no absence.
        has_quiet: Mask = self.effort_s - self.detected_s > 10**-DECIMALS
        return self.positive | (enough & has_quiet)

    @property
    def has_effort(self) -> Mask:
        """Whether a bin had any effort. These bins are the ones that `has_detection` is a share of."""
        return self.effort_s > 0

    @property
    def has_detection(self) -> Mask:
        """Whether a bin had any detection, whatever the rule. Minutes with one are `dpm`, and hours `dph`."""
        return self.detected_s > 0

    @cached_property
    def effort_s(self) -> Floats:
        return Spans.joined([each.effort for each in self._activity]).seconds_in(self.edges)

    @cached_property
    def detected_s(self) -> Floats:
        return Spans.joined([each.detected for each in self._activity]).seconds_in(self.edges)

    @cached_property
    def confirmed_s(self) -> Floats:
        return Spans.joined([each.confirmed for each in self._activity]).seconds_in(self.edges)

    def count_in(self, flags: Mask, edges: Times) -> Times:
        """Count the flagged bins that begin in each of some coarser ones."""
        return np.diff(np.searchsorted(self.edges[:-1][flags], edges))
