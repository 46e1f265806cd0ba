"""How often the intervals from a reviewed random sample hold the true precision and recall.

python -m benchmarks.review_intervals
"""

from tests.support.reviewed_archives import ARCHIVES, coverage

TRIALS = 300

if __name__ == "__main__":
    print("| Archive | Reviews | Precision: covered | Width | Recall: covered | Width |\n" + "| --- " * 6 + "|")
    for name in ARCHIVES:
        for per_stratum in (8, 40):
            covered, widths = coverage(name, per_stratum, TRIALS)
            cells = [f"{share:.0%} | {width:.2f}" for share, width in zip(covered, widths, strict=True)]
            print(f"| {name.capitalize()} | {7 * per_stratum} | {' | '.join(cells)} |", flush=True)
