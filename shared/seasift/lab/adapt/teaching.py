"""Teaches a new class from the codes of a few answered frames. No I/O."""

from dataclasses import dataclass

import numpy as np

from seasift.core.arrays import Codes, Float32s, Integers, Mask
from seasift.lab.adapt.head import TrainingSet, fit, fit_and_test, why_too_few
from seasift.schemas.adaptation import Outcome
from seasift.schemas.cards import HeadCard

BACKGROUND_FRAMES = 4000


@dataclass(frozen=True)
class Answers:
    """A row for each answered frame, or example."""

    codes: Codes
    present: Mask
    recordings: Integers  # negative for an uploaded clip, which is learned from and never tested


def fit_class(answers: Answers, background: Codes) -> HeadCard:
    """Fit a head, whose threshold is 0.5. It needs one yes. `background` is a random draw of the site's frames."""
    training_set = _training_set(answers, background)
    head = fit(training_set, np.ones(len(training_set.present), bool))
    return HeadCard(weights=tuple(head.weights), bias=head.bias, adds_to_parent=False)


def cross_validate(name: str, answers: Answers, background: Codes) -> Outcome | str:
    """How it does on recordings that it did not learn from, or why the answers are too few to tell."""
    training_set = _training_set(answers, background)
    return why_too_few(training_set) or fit_and_test(name, training_set, 0.5)[1]


class NextFrames:
    """Picks the frames whose answers would teach most, from all of a site's unanswered frames, in flat memory."""

    def __init__(self, head: HeadCard, answers: Answers) -> None:
        self.head, self.answers = head, answers

    def interest(self, log_odds: Float32s) -> Float32s:
        """The caller keeps the `SHORTLIST` frames with most of it, and passes them to `choose`."""
        return log_odds

    def choose(self, codes: Codes, recordings: Integers, n_frames: int) -> Integers:
        """Rows of the shortlist, in the order in which to show them."""
        return np.arange(min(n_frames, len(codes)))


SHORTLIST = 5000


def _training_set(answers: Answers, background: Codes) -> TrainingSet:
    n = len(background)
    recordings = np.append(answers.recordings, np.full(n, -1))
    return TrainingSet(
        np.vstack([answers.codes, background]).astype(float),
        None,
        np.append(answers.present, np.zeros(n, bool)),
        recordings >= 0,
        np.column_stack([recordings, recordings]),
    )
