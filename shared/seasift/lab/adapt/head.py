"""Fits one class's head on embeddings or codes, and tests it against the parent on recordings that it has not met."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import scipy  # its parts load on first use

from seasift.acoustics.codes.heads import MAX_LOG_ODDS
from seasift.core.arrays import Float32s, Floats, Integers, Mask
from seasift.lab.adapt.folds import folds_of
from seasift.lab.adapt.regression import logistic_regression
from seasift.schemas.adaptation import Outcome
from seasift.schemas.cards import CODE_BYTES

_PENALTY, _CODE_PENALTY = 0.3, 0.1  # with fewer inputs, each must carry more
_UNREVIEWED_WEIGHT = 0.5  # all frames that nobody reviewed, against all that someone did
_SIGNIFICANCE = 0.05


@dataclass(frozen=True)
class TrainingSet:
    """A row for each frame."""

    embeddings: Float32s
    parent_scores: Floats  # NaN for a class that is new
    present: Mask
    reviewed: Mask  # the others are made or guessed, and only ever learned from
    recordings: Integers  # (n_frames, 2): a mixture comes from two


class Head(NamedTuple):
    """Its log odds are added to the parent's."""

    weights: Floats
    bias: float
    threshold: float = 0.5


def fit_and_test(name: str, training_set: TrainingSet, parent_threshold: float) -> tuple[Head, Outcome]:
    """Cross-validate a head, then fit it on everything. Its threshold keeps the parent's recall in the test."""
    reviewed, files = training_set.reviewed, training_set.recordings[:, 0]
    log_odds = np.zeros(len(files))
    for fold in folds_of(training_set.present[reviewed], files[reviewed]):
        held_out = np.asarray(np.isin(training_set.recordings, fold).any(axis=1))
        log_odds[held_out] = log_odds_of(fit(training_set, ~held_out), training_set, held_out)
    log_odds, present, files = log_odds[reviewed], training_set.present[reviewed], files[reviewed]
    parent = training_set.parent_scores[reviewed] >= np.float32(parent_threshold)
    parent_found, parent_false = int((parent & present).sum()), int((parent & ~present).sum())
    cut = _cut_that_keeps(log_odds, present, parent_found)
    detected = log_odds >= cut
    found, false = int((detected & present).sum()), int((detected & ~present).sum())
    gains = np.bincount(np.unique(files, return_inverse=True)[1], 1.0 * (parent != present) - (detected != present))
    # A sign test by recording, since its frames are alike.
    p_value = scipy.special.bdtr((gains < 0).sum(), max(1, (gains != 0).sum()), 0.5)
    better = found >= parent_found and false <= parent_false and p_value < _SIGNIFICANCE
    head = fit(training_set, np.ones(len(reviewed), bool))._replace(threshold=round(float(scipy.special.expit(cut)), 4))
    return head, Outcome(
        class_name=name,
        positives=present.sum(),
        negatives=(~present).sum(),
        parent_found=parent_found,
        parent_false=parent_false,
        found=found,
        false=false,
        better=bool(better),
    )


def fit(training_set: TrainingSet, rows: Mask) -> Head:
    """Logistic regression on what the parent gets wrong, held towards no change. Yes and no weigh the same."""
    present, reviewed = training_set.present[rows], training_set.reviewed[rows]
    # Scaled in place, since at the limit of reviews each copy takes 300 MB. The last column is the bias's.
    inputs = np.column_stack([training_set.embeddings[rows], np.ones(len(present))])
    embeddings = inputs[:, :-1]
    embeddings -= (mean := embeddings.mean(axis=0))
    spread = np.sqrt(np.einsum("ij,ij->j", embeddings, embeddings) / len(present))
    # A unit that is nearly still here must not be magnified: elsewhere it may move.
    spread += spread.mean() + 1e-9
    embeddings /= spread
    offsets = _offsets(training_set)[rows]
    weights = np.zeros(len(present))
    for side in (present, ~present):
        for group, share in ((side & reviewed, 1), (side & ~reviewed, _UNREVIEWED_WEIGHT)):
            weights[group] = share * reviewed.sum() / 2 / max(1, group.sum())
    penalties = np.append(np.full(len(mean), _CODE_PENALTY if len(mean) == CODE_BYTES else _PENALTY), 0.1)
    *slopes, bias = logistic_regression(inputs, present, weights, penalties, np.zeros(inputs.shape[1]), offsets)
    return Head(slopes / spread, float(bias - slopes / spread @ mean))


def log_odds_of(head: Head, training_set: TrainingSet, rows: Mask) -> Floats:
    return np.asarray(training_set.embeddings[rows] @ head.weights + head.bias + _offsets(training_set)[rows])


def _offsets(training_set: TrainingSet) -> Floats:
    return np.asarray(np.clip(scipy.special.logit(training_set.parent_scores), -MAX_LOG_ODDS, MAX_LOG_ODDS))


def _cut_that_keeps(log_odds: Floats, present: Mask, n_found: int) -> float:
    """Even odds at most, and low enough to find `n_found`. Room under those goes to recall: others will be fainter."""
    last = min(np.sort(log_odds[present])[-n_found], 2) if n_found else 2
    next_false = log_odds[~present & (log_odds < last)].max(initial=last - 5)
    return float(np.clip(0.25 * last + 0.75 * next_false, -MAX_LOG_ODDS, 0))
