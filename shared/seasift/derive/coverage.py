"""Duty cycle, gaps and overlaps in the spans of audio of one deployment. No I/O."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from itertools import pairwise
from statistics import median_low
from typing import NamedTuple

from seasift.schemas.previews import DutyCycle, Interval

# Names give whole seconds, so neighbouring files seem to part or overlap by up to about this much.
_STAMP_PRECISION_S = 1.5


class AudioSpan(NamedTuple):
    start: datetime
    duration_s: float
    file: str

    @property
    def end(self) -> datetime:
        return self.start + timedelta(seconds=self.duration_s)


class Coverage(NamedTuple):
    covered_s: float
    duty_cycle: DutyCycle | None  # None if the starts have no regular interval
    gaps: list[Interval]  # pauses longer than the duty cycle's own
    overlaps: list[Interval]


def measure_coverage(spans: Iterable[AudioSpan]) -> Coverage:
    ordered = sorted(spans)
    if not ordered:
        return Coverage(0, None, [], [])
    duty_cycle = _duty_cycle(ordered)
    usual_pause_s = duty_cycle.every_s - duty_cycle.on_s if duty_cycle and not duty_cycle.continuous else 0
    gaps, overlaps = [], []
    latest, covered_s = ordered[0], ordered[0].duration_s
    for span in ordered[1:]:
        pause_s = (span.start - latest.end).total_seconds()
        overlap_s = min(max(-pause_s, 0), span.duration_s)
        covered_s += span.duration_s - overlap_s
        files = {"earlier_file": latest.file, "later_file": span.file}
        if overlap_s > _STAMP_PRECISION_S:
            overlaps.append(Interval(start=span.start, duration_s=overlap_s, **files))
        elif pause_s > usual_pause_s * 1.01 + _STAMP_PRECISION_S:
            gaps.append(Interval(start=latest.end, duration_s=pause_s, **files))
        latest = max(latest, span, key=lambda each: each.end)
    return Coverage(covered_s, duty_cycle, gaps, overlaps)


def _duty_cycle(ordered: list[AudioSpan]) -> DutyCycle | None:
    steps_s = [(later.start - earlier.start).total_seconds() for earlier, later in pairwise(ordered)]
    if not any(steps_s):
        return None
    every_s = median_low(step_s for step_s in steps_s if step_s)
    on_s = median_low(span.duration_s for span in ordered)
    # By each pause, since files that follow on need not be of one length.
    pauses_s = (step_s - earlier.duration_s for earlier, step_s in zip(ordered, steps_s, strict=False) if step_s)
    continuous = median_low(pauses_s) <= _STAMP_PRECISION_S
    n_alike = sum(abs(step_s - every_s) <= _STAMP_PRECISION_S + every_s / 100 for step_s in steps_s)
    if continuous or n_alike >= max(2, len(steps_s) / 2):
        return DutyCycle(on_s=on_s, every_s=every_s, continuous=continuous)
    return None
