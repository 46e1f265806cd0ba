"""The pieces of time for which levels are stored: the minutes of a segment, and finer ones in a file's first minute.

So seconds can be skipped at a file's start, long after the job, without the loss of that whole minute.
"""

import numpy as np

from seasift.core.arrays import Floats, Integers

MINUTE_S = 60
REACH_S = 0.5  # the last window of the low bands ends this long after its piece
_OPENING_S = (0, 3, 6, 9, 12, 15, 21, 30)


def piece_edges_s(duration_s: float, *, opens_file: bool) -> Floats:
    starts_s = np.concatenate([_OPENING_S if opens_file else (0,), np.arange(MINUTE_S, duration_s, MINUTE_S)])
    return np.append(starts_s[starts_s < duration_s], duration_s).astype(np.float64)


def piece_index(times_s: Floats | Integers, *, opens_file: bool) -> Integers:
    minutes = (times_s // MINUTE_S).astype(np.int64)
    return minutes + np.searchsorted(_OPENING_S, times_s, "right") - 1 if opens_file else minutes
