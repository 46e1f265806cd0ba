"""Split the clips that are only for measuring into two tables, by source.

    python -m benchmarks.clip_halves FOLDER

`open.csv` is for looking at errors while a model is being made. `sealed.csv` is scored only for a candidate to ship.
The split goes by the sources' names and sizes alone.
"""

import csv
import sys
from collections import Counter, defaultdict
from pathlib import Path

from tests.support.reference import SHARED

COLLECTIONS = SHARED / "collections"


def halves():
    with (COLLECTIONS / "clips.csv").open(newline="") as file:
        clips = [row for row in csv.DictReader(file) if row["use"] == "check"]
    by_source = defaultdict(list)
    for clip in clips:
        by_source[clip["source"]].append(clip)
    sides = {"open": [], "sealed": []}
    # The largest source first, each to the half that has fewer clips of its commonest kind.
    for source in sorted(by_source, key=lambda name: (-len(by_source[name]), name)):
        kind = Counter(clip["kind"] for clip in by_source[source]).most_common(1)[0][0]
        side = min(("sealed", "open"), key=lambda name: sum(clip["kind"] == kind for clip in sides[name]))
        sides[side] += by_source[source]
    return sides


if __name__ == "__main__":
    for name, clips in halves().items():
        with (Path(sys.argv[1]) / f"{name}.csv").open("w", newline="") as file:
            table = csv.DictWriter(file, list(clips[0]))
            table.writeheader()
            table.writerows(clips)
        print(name, dict(Counter(clip["kind"] for clip in clips)), len({clip["source"] for clip in clips}), "sources")
