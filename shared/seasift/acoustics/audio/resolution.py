"""The step between the values that audio takes, whatever container it was stored in since."""

import numpy as np

from seasift.core.arrays import Float32s

FINEST_STEP = 2.0**-23  # of 24 bits


@np.errstate(all="ignore")
def sample_step(audio: Float32s) -> float:
    """With full scale as 1: 2**-15 for 16-bit audio, also as 24-bit or float. 0 if the samples show no step."""
    for taken in (audio[:: max(1, len(audio) // 61)], audio):  # all of it, only if a few samples do not differ
        counts = (taken - taken[0]) * np.float32(1 / FINEST_STEP)
        whole = counts.astype(np.int32)
        if (whole != counts).any():
            return 0
        if bits := int(np.bitwise_or.reduce(whole)):
            return (bits & -bits) * FINEST_STEP
    return 0
