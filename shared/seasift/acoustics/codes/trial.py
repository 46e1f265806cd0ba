"""Tries a model's embedding on the test signal, before a projection is made for it."""

import numpy as np

from seasift.acoustics.codes.projection import MAX_MAGNITUDE
from seasift.acoustics.models.check_signal import check_frames
from seasift.acoustics.models.framing import Framing
from seasift.acoustics.models.model import Model
from seasift.core.arrays import Float32s

MAX_EMBEDDING_SIZE = 16_384


def embed_check_signal(model: Model) -> Float32s | None:
    """None unless the graph gives each frame a row of several numbers, none of them infinite or huge."""
    if not any(each.name == "embedding" for each in model.session.get_outputs()):
        return None
    card = model.card
    frames = check_frames(Framing.of(card, card.rate_hz).frame_samples, card.rate_hz)
    try:
        rows = np.stack([model.run(frame, card.rate_hz, "embedding") for frame in frames])
    except (ValueError, TypeError, LookupError):  # a foreign graph's outputs can be anything
        return None
    return rows if 1 < rows[0].size <= MAX_EMBEDDING_SIZE and (np.abs(rows) <= MAX_MAGNITUDE).all() else None
