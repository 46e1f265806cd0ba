"""The pieces of time for which levels are stored: the minutes of a segment, and finer ones in a file's first minute.

So seconds can be skipped at a file's start, long after the job, without the loss of that whole minute.
"""

from bisect import bisect_right

import numpy as np

from seasift.core.arrays import Floats

MINUTE_S = 60
REACH_S = 0.5  # the last window of the low bands ends this long after its piece
_OPENING_S = (0, 3, 6, 9, 12, 15, 21, 30)


def piece_edges_s(duration_s: float, *, opens_file: bool) -> Floats:
    starts_s = np.concatenate([_OPENING_S if opens_file else (0,), np.arange(MINUTE_S, duration_s, MINUTE_S)])
    return np.append(starts_s[starts_s < duration_s], duration_s).astype(np.float64)


def piece_index(time_s: float, *, opens_file: bool) -> int:
    return int(time_s // MINUTE_S) + (bisect_right(_OPENING_S, time_s) - 1 if opens_file else 0)
