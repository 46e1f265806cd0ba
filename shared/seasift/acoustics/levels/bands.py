"""Base-10 third-octave bands from 10 Hz up. Band n is centred on 10^(n/10) Hz."""

import math

import numpy as np

from seasift.core.arrays import Floats

BAND_SCHEME = "base-10 third octaves from 10 Hz"  # stored with the levels
FIRST_BAND = 10
_NOMINAL = (10, 12.5, 16, 20, 25, 31.5, 40, 50, 63, 80)


def count_bands(rate_hz: int) -> int:
    """The number of bands that end at or below half the sample rate."""
    return max(0, math.floor(10 * math.log10(rate_hz / 2) - 0.5) - FIRST_BAND + 1)


def edges_hz(n_bands: int) -> Floats:
    return np.asarray(10 ** ((FIRST_BAND - 0.5 + np.arange(n_bands + 1)) / 10))


def centres_hz(n_bands: int) -> Floats:
    return np.asarray(10 ** ((FIRST_BAND + np.arange(n_bands)) / 10))


def labels(n_bands: int) -> list[str]:
    """The nominal centres in Hz, by which the bands are known: 10, 12.5, ..., 63, ..., 20000."""
    return [f"{_NOMINAL[index % 10] * 10 ** (index // 10):g}" for index in range(n_bands)]


def nearest_band(frequency_hz: float) -> int:
    """The index of the band that holds a frequency."""
    return round(10 * math.log10(frequency_hz)) - FIRST_BAND
