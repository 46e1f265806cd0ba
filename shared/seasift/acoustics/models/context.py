"""Lets the frames around a frame cast doubt on it: an echolocating whale goes on, and a knock does not."""

import numpy as np

from seasift.core.arrays import Float32s
from seasift.schemas.cards import Card, ContextCard

_SUREST = 1e-7  # float32 tells no score nearer to 1 from 1


def with_context(scores: Float32s, card: Card) -> Float32s:
    """Lower the lone scores in one segment's (n_frames, n_classes). None rises, so no detection spreads in time."""
    scores = scores.copy()
    for column, each in enumerate(card.classes):
        if each.context and len(scores) > 1:
            scores[:, column] = _lowered(scores[:, column], each.context)
    return scores


def _lowered(scores: Float32s, context: ContextCard) -> Float32s:
    chances = scores.astype(float).clip(_SUREST, 1 - _SUREST)
    log_odds, scored = np.log(chances / (1 - chances)), ~np.isnan(scores)
    others = np.ones(2 * context.frames + 1)
    others[context.frames] = 0
    total, count = (
        np.convolve(each, others)[context.frames : -context.frames] for each in (np.nan_to_num(log_odds), scored)
    )
    excess = np.where(count > 0, log_odds - total / np.maximum(count, 1), 0)
    doubt = (context.weight * excess).clip(0, context.max_log_odds)
    return np.where(doubt > 0, 1 / (1 + np.exp(doubt - log_odds)), scores).astype(np.float32)
