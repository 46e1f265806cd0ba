"""One name for each type of array, and rounding that agrees with Python's."""

import numpy as np
from numpy.typing import NDArray

Float32s = NDArray[np.float32]
Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]
Integers = NDArray[np.int64]
Codes = NDArray[np.int8]  # (frames, CODE_BYTES)


def rounded(values: Floats, digits: int) -> Floats:
    """Return what `round` gives for each value. numpy's own rounding differs from it next to a half."""
    result = values.round(digits)
    near_half = np.abs(values - result) > 0.499 / 10**digits
    result[near_half] = [round(value, digits) for value in values[near_half].tolist()]
    return result
