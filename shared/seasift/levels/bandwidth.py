"""Tells audio that was low-passed, or resampled up from a lower rate, by the cliff in its spectrum. No I/O."""

import numpy as np
from numpy.typing import NDArray

from seasift.levels.bands import edges_hz, nearest_band

# Over two thirds of an octave. Unfiltered real clips fell by 20 dB at most, during a fish's loud calls.
_CLIFF_DB = 30
# Every band from here to the cliff must stand over it in every minute, which no passing sound brings about.
_FIRST_BAND = nearest_band(250)
_LOWEST_CLIFF = nearest_band(800)  # under it, ships and flow can be that steep


def true_rate_hz(levels: NDArray[np.float32], rate_hz: int) -> float:
    """The sample rate that would have held all of this sound. `levels` is the meter's table."""
    edges = edges_hz(levels.shape[1] - 1)
    density = levels[levels[:, 0] > 0, 1:] / np.diff(edges)
    for band in range(_LOWEST_CLIFF, len(edges) - 3) if len(density) else ():
        under, over = density[:, _FIRST_BAND : band + 1].min(axis=1), density[:, band + 2 :].max(axis=1)
        if (under > over * 10 ** (_CLIFF_DB / 10)).all():
            return float(2 * edges[band + 2])
    return rate_hz
