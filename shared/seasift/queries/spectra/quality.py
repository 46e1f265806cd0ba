"""Flag the quality of each minute and band of a day's spectra. No I/O."""

from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from seasift.queries.spectra.minutes import SpectraDay

MIN_GOOD_EFFORT_S = 30
_OFFSET_BANDS = 2  # a Hann window spreads a constant offset over 0 and 1 Hz


class Quality(IntEnum):
    GOOD = 1
    NOT_EVALUATED = 2
    COMPROMISED = 3
    UNUSABLE = 4


def quality_flags(day: SpectraDay) -> NDArray[np.int8]:
    """(minutes, bands). Each cell has the highest flag that applies to it."""
    flags = np.full(day.psd_db.shape, Quality.NOT_EVALUATED if day.unit == "dBFS" else Quality.GOOD, np.int8)
    flags[day.is_clipped | (day.effort_s.round(3) < MIN_GOOD_EFFORT_S)] = Quality.COMPROMISED
    flags[:, :_OFFSET_BANDS] = Quality.COMPROMISED
    flags[np.isnan(day.psd_db)] = Quality.UNUSABLE
    return flags
