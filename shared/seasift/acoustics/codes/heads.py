"""Scores codes with a head, as the model's graph does for new audio."""

import numpy as np

from seasift.core.arrays import Codes, Float32s
from seasift.schemas.cards import HeadCard

MAX_LOG_ODDS = 6  # a parent's are cut off here, so that a sure mistake can still be undone


def head_log_odds(head: HeadCard, codes: Codes) -> Float32s:
    """The head's own log odds for each code, before any of the parent's are added."""
    return np.asarray(codes.astype(np.float32) @ np.array(head.weights, np.float32) + np.float32(head.bias))
