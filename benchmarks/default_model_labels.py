"""Write the table of labels that the shipped model learns from, to standard output.

    python -m benchmarks.default_model_labels > labels.csv

It joins the model-labelled frames of `recordings/` to the publishers' labels of `collections/learn/`.
"""

import csv
import sys

import soundfile

from tests.support.reference import SHARED

# A catalogue's call may have clicks or a boat behind it, and so may a fish have a boat.
VERDICTS = {"killer_whale": ("1", "?", "?"), "fish": ("0", "0", "?")}


def rows(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


table = csv.writer(sys.stdout)
table.writerow(["file", "site", "start_s", "tonal", "clicks", "vessel", "kind"])
for frame in rows(SHARED / "recordings" / "labels.csv"):
    verdicts = (frame[name] for name in ("tonal", "clicks", "vessel"))
    kind = "baleen" if "baleen" in frame["condition"] else "other"  # the hardest lookalikes get a share of their own
    table.writerow([SHARED / "recordings" / frame["file"], frame["site"], frame["start_s"], *verdicts, kind])
for clip in rows(SHARED / "collections" / "clips.csv"):
    path = SHARED / "collections" / clip["file"]
    if clip["use"] == "learn" and (duration_s := soundfile.info(path).duration) >= 1:
        # Of a call, only the first frame is sure to hold it.
        for start_s in range(0, 1 if clip["toothed_whale"] == "1" else int(duration_s), 3):
            table.writerow([path, clip["source"], start_s, *VERDICTS[clip["kind"]], clip["kind"]])
