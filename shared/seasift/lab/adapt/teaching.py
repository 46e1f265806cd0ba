"""Teaches a new class from the codes of a few answered frames. No I/O."""

from dataclasses import dataclass

import numpy as np

from seasift.acoustics.codes.heads import head_log_odds
from seasift.acoustics.codes.projection import CODE_LENGTH
from seasift.core.arrays import Codes, Float32s, Floats, Integers, Mask
from seasift.lab.adapt.folds import MIN_EACH, folds_of, why_too_few
from seasift.lab.adapt.regression import logistic_regression
from seasift.schemas.adaptation import Outcome
from seasift.schemas.cards import HeadCard

BACKGROUND_FRAMES = 4000
SHORTLIST = 5000
_GOOD = 0.8  # a class's precision and its recall
_PENALTY = 0.03
_BACKGROUND_WEIGHT = 0.4  # of all its frames together, for each yes; with more, a common sound is taught as absent
_FITS = 4
_SAME_RECORDING = 0.5  # log odds that a frame loses for each that is already chosen from its recording


@dataclass(frozen=True)
class Answers:
    """A row for each answered frame, or example."""

    codes: Codes
    present: Mask
    recordings: Integers  # negative for an uploaded clip, which is learned from and never tested

    def only(self, rows: Mask) -> "Answers":
        return Answers(self.codes[rows], self.present[rows], self.recordings[rows])


def fit_class(answers: Answers, background: Codes) -> HeadCard:
    """Fit a head, whose threshold is 0.5. It needs one yes. `background` is a random draw of the site's frames."""
    codes = np.vstack([answers.codes, background])
    inputs = np.column_stack([codes / CODE_LENGTH, np.ones(len(codes))])
    present = np.append(answers.present, np.zeros(len(background))).astype(np.float64)
    unanswered = np.arange(len(codes)) >= len(answers.codes)
    weights = np.where(unanswered, _BACKGROUND_WEIGHT * answers.present.sum() / max(1, len(background)), 1)
    penalties = np.append(np.full(codes.shape[1], _PENALTY), _PENALTY / 100)
    values: Floats = np.zeros(inputs.shape[1])
    kept: Mask = np.ones(len(codes), bool)
    # Background frames count as noes, but for those that the fit before takes for the sound.
    for _ in range(_FITS):
        values = logistic_regression(inputs[kept], present[kept], weights[kept], penalties, values)
        kept = ~unanswered | (inputs @ values < 0)
    return HeadCard(weights=tuple(values[:-1] / CODE_LENGTH), bias=values[-1], adds_to_parent=False)


def cross_validate(name: str, answers: Answers, background: Codes) -> Outcome | str:
    """How it does on recordings that it did not learn from, or why the answers are too few to tell."""
    tested = answers.only(answers.recordings >= 0)
    if cause := why_too_few(tested.present, tested.recordings):
        return cause
    detected = np.zeros(len(tested.codes), bool)
    for fold in folds_of(tested.present, tested.recordings):
        head = fit_class(answers.only(~np.isin(answers.recordings, fold)), background)
        detected |= np.isin(tested.recordings, fold) & (head_log_odds(head, tested.codes) >= 0)
    positives, found = int(tested.present.sum()), int((detected & tested.present).sum())
    return Outcome(
        class_name=name,
        positives=positives,
        negatives=len(detected) - positives,
        parent_found=None,
        parent_false=None,
        found=found,
        false=int(detected.sum()) - found,
        better=found >= _GOOD * max(positives, int(detected.sum())),
    )


class NextFrames:
    """Picks the frames whose answers would teach most: the likeliest while yeses are few, then the most doubtful."""

    def __init__(self, head: HeadCard, answers: Answers) -> None:
        self.head = head
        n_yes = answers.present.sum()
        self._wants_yes = n_yes < max(MIN_EACH, (len(answers.present) - n_yes) / 2)

    def interest(self, log_odds: Float32s) -> Float32s:
        """The caller keeps the `SHORTLIST` frames with most of it, and passes them to `choose`."""
        return log_odds if self._wants_yes else -np.abs(log_odds)

    def choose(self, codes: Codes, recordings: Integers, n_frames: int) -> Integers:
        """Rows of the shortlist, in the order in which to show them."""
        worth, chosen = self.interest(head_log_odds(self.head, codes)), list[int]()
        for _ in range(min(n_frames, len(codes))):
            chosen.append(row := int(worth.argmax()))
            worth = worth - _SAME_RECORDING * (recordings == recordings[row])
            worth[row] = -np.inf
        return np.array(chosen, np.int64)
