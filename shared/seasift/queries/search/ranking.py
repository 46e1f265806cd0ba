"""How similar a frame is to examples for and against. No I/O."""

import numpy as np

from seasift.acoustics.codes.projection import CODE_LENGTH, similarities
from seasift.core.arrays import Codes, Float32s


def similarity_to(codes: Codes, *, like: Codes, unlike: Codes) -> Float32s:
    """The cosine with the nearest example for, less the amount by which the nearest against is nearer. From -1 to 1."""
    cosines = np.ascontiguousarray(similarities(codes, np.concatenate([like, unlike])).T)
    found = cosines[: len(like)].max(axis=0)
    if len(unlike):
        found -= np.maximum(cosines[len(like) :].max(axis=0) - found, 0)
    # Rounding changes a code's length by more than sets close matches apart, so that an example would not come first.
    values = codes.astype(np.float32)
    found *= CODE_LENGTH / np.sqrt(np.maximum(np.einsum("ij,ij->i", values, values), 1))
    return np.asarray(np.clip(found, -1, 1))
