"""The default model on simulated sound: false frames in an empty sea, and recall against SNR.

python -m benchmarks.model_trials false-alarms    about 20 core-minutes
python -m benchmarks.model_trials recall          about 5 core-minutes
python -m benchmarks.model_trials deterrents      under one
"""

import argparse
import os
from pathlib import Path

import numpy as np

from seasift.acoustics.models.files import default_model_bytes, read_model_file
from seasift.acoustics.models.model import Model
from seasift.acoustics.scoring import score_segment
from seasift.lab.evaluation.trials import REPORT_DRAW, empty_sea_scores, recall_by_snr
from seasift.lab.simulate import clicks, vessels, whistles
from seasift.lab.simulate.empty_sea import CONDITIONS
from tests.support.deterrents import scarer

SNRS_DB = (6, 10, 15, 20, 30)
SOURCES = (
    ("tonal", whistles.whistles),
    ("tonal", whistles.calls),
    ("clicks", clicks.dolphins),
    ("clicks", clicks.school),
    ("clicks", clicks.sperm_whales),
    ("vessel", vessels.vessel),
    ("vessel", vessels.echo_sounder),
)


def false_alarms(data: bytes, hours: float, workers: int) -> None:
    card = Model.load(data).card
    thresholds = np.float32([entry.threshold for entry in card.classes])
    print("condition", "frames", *card.class_names, sep="\t")
    for condition in CONDITIONS:
        scores = empty_sea_scores(data, condition, draw=REPORT_DRAW, hours=hours, workers=workers)
        print(condition, len(scores), *(scores >= thresholds).sum(axis=0), sep="\t", flush=True)


def deterrents(data: bytes) -> None:
    model = Model.load(data)
    thresholds = np.float32([entry.threshold for entry in model.card.classes])
    print("reverberant", "frames", *model.card.class_names, sep="\t")
    for reverberant in (False, True):
        pieces = (scarer(index, reverberant=reverberant) for index in range(100))
        scores = np.concatenate([score_segment(model, [audio], rate_hz).scores for audio, rate_hz in pieces])
        print(reverberant, len(scores), *(scores >= thresholds).sum(axis=0), sep="\t", flush=True)


def recall(data: bytes, scenes: int, workers: int) -> None:
    print("source", *(f"{snr_db} dB" for snr_db in SNRS_DB), sep="\t")
    for name, source in SOURCES:
        shares = recall_by_snr(data, name, source, SNRS_DB, n=scenes, workers=workers)
        print(source.__name__, *(f"{share:.2f}" for share in shares), sep="\t", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("trial", choices=["false-alarms", "recall", "deterrents"])
    parser.add_argument("--model", type=Path)
    parser.add_argument("--hours", type=float, default=10, help="of each condition")
    parser.add_argument("--scenes", type=int, default=100, help="for each source and ratio")
    parser.add_argument("--workers", type=int, default=os.cpu_count())
    args = parser.parse_args()
    model_bytes = read_model_file(args.model) if args.model else default_model_bytes()
    if args.trial == "recall":
        recall(model_bytes, args.scenes, args.workers)
    elif args.trial == "deterrents":
        deterrents(model_bytes)
    else:
        false_alarms(model_bytes, args.hours, args.workers)
