"""What the default presence rule lets through, and what it costs in missed short encounters.

    python -m benchmarks.presence_rule

The frames are drawn at random at the rule's own false-alarm rates.
"""

import numpy as np

from seasift.findings.calendar import Bin
from seasift.presence.rule import FALSE_ALARMS, Rule
from seasift.presence.tally import Tally
from tests.support.false_alarms import false_frames, heard_from

N_HOURS = 24 * 3000
ENCOUNTERS_S = (15, 30, 60, 90, 120, 300)
RECALL = 0.8  # of an encounter's frames


def main():
    rng = np.random.default_rng(0)
    missed = " | ".join(f"{length_s} s" for length_s in ENCOUNTERS_S)
    print(f"| Class | Effort an hour | Needed | Empty hours | Empty days | Hours missed: {missed} |")
    print("| --- " * (5 + len(ENCOUNTERS_S)) + "|")
    for name, alarms in FALSE_ALARMS.items():
        for minutes in (5, 20, 60):
            false = false_frames(rng, (N_HOURS, 20 * minutes), alarms)
            days, heard = heard_from(false)
            hours, whole_days = (Tally({name: heard}, days, kind, Rule()) for kind in (Bin.HOUR, Bin.DAY))
            cells = [name, f"{minutes} min", f"{hours.needed_s[0]:.0f} s"]
            cells += [f"{hours.positive.mean():.2%}", f"{whole_days.positive.mean():.1%}"]
            for length_s in ENCOUNTERS_S:
                detected = false[: 24 * 200].copy()
                detected[:, : length_s // 3] |= rng.random((len(detected), length_s // 3)) < RECALL
                days, heard = heard_from(detected)
                cells.append(f"{1 - Tally({name: heard}, days, Bin.HOUR, Rule()).positive.mean():.0%}")
            print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
