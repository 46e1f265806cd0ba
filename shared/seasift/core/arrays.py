"""One name for each type of array."""

import numpy as np
from numpy.typing import NDArray

Float32s = NDArray[np.float32]
Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]
Integers = NDArray[np.int64]
Codes = NDArray[np.int8]  # (frames, CODE_BYTES)
