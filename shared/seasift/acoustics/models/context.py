"""Lets the frames around a frame cast doubt on it: an echolocating whale goes on, and a knock does not."""

from collections.abc import Callable, Sequence

import numpy as np

from seasift.core.arrays import Float32s, Floats, Mask
from seasift.schemas.cards import ClassCard, ContextCard

_SUREST = 1e-7  # float32 tells no score nearer to 1 from 1
_SETTLED_LOG_ODDS, _MAX_ROUNDS = 1e-5, 200


def with_context(scores: Float32s, classes: Sequence[ClassCard]) -> Float32s:
    """Lower the lone scores in one segment's (n_frames, n_classes). None rises, so no detection spreads in time."""
    scores = scores.copy()
    for column, each in enumerate(classes):
        if each.context and len(scores) > 1:
            log_odds = to_log_odds(scores[:, column])
            doubt = _doubt_among(~np.isnan(log_odds), each.context)(np.nan_to_num(log_odds))
            scores[:, column] = np.where(doubt > 0, to_scores(log_odds - doubt), scores[:, column])
    return scores


def is_reversible(context: ContextCard) -> bool:
    """Whether `without_context` is sure to settle."""
    return context.weight <= 0.5


def without_context(scores: Float32s, context: ContextCard) -> Float32s:
    """One class's scores as they were before `with_context`, found by repeating its step until the doubt settles."""
    if len(scores) < 2:
        return scores
    lowered = to_log_odds(scores)
    doubt_of, known, doubt = _doubt_among(~np.isnan(lowered), context), np.nan_to_num(lowered), np.zeros(len(scores))
    for _ in range(_MAX_ROUNDS):
        earlier, doubt = doubt, doubt_of(known + doubt)
        if np.abs(doubt - earlier).max() < _SETTLED_LOG_ODDS:
            break
    return np.where(doubt > 0, to_scores(lowered + doubt), scores)


def to_log_odds(scores: Float32s) -> Floats:
    chances = scores.astype(float).clip(_SUREST, 1 - _SUREST)
    return np.asarray(np.log(chances / (1 - chances)))


def to_scores(log_odds: Floats) -> Float32s:
    return np.asarray(1 / (1 + np.exp(-log_odds.clip(-80, 80))), np.float32)


def _doubt_among(scored: Mask, context: ContextCard) -> Callable[[Floats], Floats]:
    """A function from frames' log odds, 0 where they are not scored, to what is taken off each."""
    others = np.ones(2 * context.frames + 1)
    others[context.frames] = 0

    def around(values: Floats | Mask) -> Floats:
        return np.asarray(np.convolve(values, others)[context.frames : -context.frames])

    counts = around(scored)
    weights, counts = context.weight * (scored & (counts > 0)), np.maximum(counts, 1)
    return lambda log_odds: (weights * (log_odds - around(log_odds) / counts)).clip(0, context.max_log_odds)
