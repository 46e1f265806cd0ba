"""When a bin counts as positive: when it holds more detected time than false alarms would explain. No I/O."""

import math
from bisect import bisect_left
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import scipy  # its parts load on first use, which spares most commands
from numpy.typing import NDArray

from seasift.findings.calendar import Bin

Floats = NDArray[np.float64]


class FalseAlarms(NamedTuple):
    share: float  # of the frames that hold nothing
    run_frames: float  # the mean length of a run of them


# Assumed: too little real audio without animals has been labelled to count them. docs/findings.md has what is known.
FALSE_ALARMS = {"tonal": FalseAlarms(0.01, 2), "clicks": FalseAlarms(0.015, 2), "vessel": FalseAlarms(0.02, 3)}
_OF_OTHER_CLASSES = FalseAlarms(0.02, 3)
# How often an empty bin may turn positive. Each class gets half, so that `tonal,clicks` keeps it too.
FALSE_BINS = {Bin.MINUTE: 0.01, Bin.HOUR: 0.01, Bin.DAY: 0.05, Bin.MONTH: 0.05}
FALSE_BINS |= {Bin.TEN_MINUTES: 0.01, Bin.WEEK: 0.05, Bin.YEAR: 0.05}
_CONFIRMED = "So is one in which a reviewer heard the sound."


@dataclass(frozen=True)
class Rule:
    min_detected_s: float | None = None  # the user's own rule, in place of ours
    false_share: float | None = None

    def false_alarms(self, name: str) -> FalseAlarms:
        known = FALSE_ALARMS.get(name, _OF_OTHER_CLASSES)
        return known if self.false_share is None else known._replace(share=self.false_share)

    def brief(self, classes: list[str], kind: Bin) -> str:
        if self.min_detected_s is not None:
            return f"at least {self.min_detected_s:g} s detected"
        shares = " and ".join(f"{self.false_alarms(name).share * 100:g}%" for name in classes)
        return f"more than {shares} false frames give in {1 - FALSE_BINS[kind]:.0%} of empty {kind}s"

    def in_full(self, classes: list[str], kind: Bin) -> str:
        article = "An" if kind == Bin.HOUR else "A"
        if self.min_detected_s is not None:
            return (
                f"{article} {kind} is positive if at least {self.min_detected_s:g} s are detected in it. {_CONFIRMED}"
            )
        assumed = "; ".join(
            f"{name}: {each.share * 100:g}% of frames, in runs of {each.run_frames:g}"
            for name in classes
            for each in [self.false_alarms(name)]
        )
        where = "it, or any one hour of it," if kind in {Bin.DAY, Bin.MONTH} else "it"
        return (
            f"{article} {kind} is positive if {where} holds at least two detected frames, and more than false alarms "
            f"({assumed}) would give in {1 - FALSE_BINS[kind]:.0%} of empty {kind}s with the same effort. " + _CONFIRMED
        )


def needed_s(
    scored_s: Floats, chances: Floats, frame_s: float, alarms: FalseAlarms, step_s: float | None = None
) -> Floats:
    """For each bin, the detected time that false alarms reach with no more than its chance."""
    step_s = step_s or frame_s
    # Where frames overlap, time is counted in steps, and each run lasts longer by its last frame's overhang.
    run_steps = alarms.run_frames + frame_s / step_s - 1
    alarms = FalseAlarms(alarms.share * run_steps / alarms.run_frames, run_steps)
    n_steps = np.ceil(scored_s / step_s - 1e-6).astype(np.int64)
    needed = np.zeros(len(n_steps))
    for chance in np.unique(chances):
        own = chances == chance
        cases = np.unique(n_steps[own])
        lengths_s = [step_s * frames_needed(case, float(chance), alarms) for case in cases.tolist()]
        needed[own] = np.take(lengths_s, np.searchsorted(cases, n_steps[own]))
    return np.asarray(np.maximum(needed, frame_s + step_s))


@lru_cache(maxsize=100_000)
def frames_needed(n_frames: int, chance: float, alarms: FalseAlarms) -> int:
    """Runs begin at random (Poisson), and each frame ends its run with a fixed chance (geometric)."""
    ending = 1 / alarms.run_frames
    # A run that began before the bin can reach into it.
    mean_runs = (n_frames + alarms.run_frames - 1) * alarms.share * ending
    if not mean_runs:
        return 2
    reach = 8 * math.sqrt(mean_runs) + 12
    runs = np.arange(max(1, int(mean_runs - reach)), int(mean_runs + reach))
    weights = np.exp(runs * math.log(mean_runs) - mean_runs - scipy.special.gammaln(runs + 1))

    def is_rare(total: int) -> bool:
        # So many runs hold `total` frames or more if fewer than that many end among the first total - 1.
        return bool(weights @ scipy.special.bdtr(np.minimum(runs, total) - 1, total - 1, ending) <= chance)

    return bisect_left(range(n_frames + 1000), True, lo=2, key=is_rare)
