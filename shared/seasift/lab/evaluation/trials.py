"""Trials on simulated sound: false frames in an empty sea, and recall against signal-to-noise ratio."""

from collections.abc import Sequence

import numpy as np

from seasift.acoustics.models.model import Model
from seasift.acoustics.scoring import score_segment
from seasift.core.arrays import Float32s
from seasift.lab.evaluation.parallel import map_on_cores
from seasift.lab.simulate.empty_sea import PIECE_S, empty_piece
from seasift.lab.simulate.mixing import Source, draw_example

# Independent draws of the false-alarm set, so that a rate is never reported on what chose the thresholds.
THRESHOLD_DRAW, REPORT_DRAW = 1, 4
RECALL_SEED = 2**32  # beyond the seeds that training accepts
_CHUNK = 25


def empty_sea_scores(model_bytes: bytes, condition: str, *, draw: int, hours: float, workers: int) -> Float32s:
    """Score one condition of the false-alarm set: (n_frames, n_classes)."""
    pieces = range(max(1, round(hours * 3600 / PIECE_S)))
    calls = [(model_bytes, condition, draw, pieces[first : first + _CHUNK]) for first in pieces[::_CHUNK]]
    return np.concatenate(list(map_on_cores(_score_pieces, calls, workers)))


def _score_pieces(model_bytes: bytes, condition: str, draw: int, indices: range) -> Float32s:
    model = Model.load(model_bytes)
    pieces = (empty_piece(condition, draw, index) for index in indices)
    return np.concatenate([score_segment(model, [audio], rate_hz).scores for audio, rate_hz in pieces])


def recall_by_snr(
    model_bytes: bytes, name: str, source: Source, snrs_db: Sequence[float], *, n: int, workers: int
) -> list[float]:
    """The share found among `n` scenes that hold `source` at each ratio, amid the usual lookalikes."""
    return list(map_on_cores(_recall, [(model_bytes, name, source, snr_db, n) for snr_db in snrs_db], workers))


def _recall(model_bytes: bytes, name: str, source: Source, snr_db: float, n: int) -> float:
    model = Model.load(model_bytes)
    column = model.card.class_names.index(name)
    examples = (draw_example(RECALL_SEED, index, (source, snr_db)) for index in range(n))
    scores = [model.run(example.audio, example.rate_hz)[column] for example in examples]
    return float(np.mean(np.array(scores) >= model.card.classes[column].threshold))
