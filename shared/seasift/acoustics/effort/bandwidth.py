"""Tells which end of the spectrum a filter or a resampler emptied, by a fall that no sea has.

A band that holds only rounding noise is no proof alone: a low gain leaves the same, and a call would still show.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from seasift.acoustics.frontends.filterbank import FrameSpectrum
from seasift.acoustics.levels.bands import edges_hz, nearest_band
from seasift.core.arrays import Float32s, Floats


class _Fall(NamedTuple):
    """The least fall, in dB, that shows a low-pass, within so many third-octave bands."""

    n_bands: int
    to_any_level_db: float
    to_rounding_db: float
    from_low_bands_db: float  # to rounding noise, from under 1 kHz, where ships, flow, fish and whales are steeper


# Each is a few decibels over the steepest among unfiltered real clips, at any gain.
_FALLS = (_Fall(2, 30, 19, 25), _Fall(3, 45, 24, 32), _Fall(6, 60, 34, 46), _Fall(9, 70, 44, 57))
_LOW_EXTRA_DB = 15  # more, to any level, from under 800 Hz
# The two octaves before a fall must stand over it in every minute, which no passing sound brings about.
_N_STANDING = 6
_LOWEST_SHOULDER = nearest_band(200)
_SEA_FROM = nearest_band(400)  # above most recorders' own high-pass
_ROUNDING_SHARE = 3.7 / 12  # of a step squared: rounding adds 1/12, and 3/12 with dither

# A resampler's edge is so sharp that a small step shows it, in twelfths of an octave.
_FINE_FROM_HZ = 50
_EDGE_DB, _EDGE_TWELFTHS, _STANDING_TWELFTHS = 8, 4, 24

_SHIP_BANDS = slice(nearest_band(40), nearest_band(400) + 1)
_RISE_FROM_ROUNDING_DB, _RISE_FROM_ANY_LEVEL_DB = 33, 60


def fine_density(spectrum: FrameSpectrum, rate_hz: int) -> Floats:
    """The power of a bin in each twelfth of an octave."""
    bins, scale = spectrum.bins, spectrum.scale
    edges = np.ceil(_fine_edges_hz(rate_hz) * 2 * (len(bins) - 1) / rate_hz).astype(np.int64)
    parts = bins[: edges[-1]].view(np.float32)
    return np.asarray(np.add.reduceat(parts * parts, 2 * edges[:-1]) * (scale * len(bins) / np.diff(edges)))


def true_rate_hz(levels: Float32s, rate_hz: int, step: float, fine: Floats | None = None) -> float:
    """The sample rate that would be enough for all of this sound.

    `step` is that of the samples, or 0. `fine` is the sum of some frames' `fine_density`.
    """
    power = levels[levels[:, 0] > 0, 1:].astype(np.float64)
    if not len(power):
        return rate_hz
    edges = edges_hz(power.shape[1])
    density_db = 10 * np.log10(power / np.diff(edges) + 1e-300)
    standing_db = _lowest_of(density_db, _N_STANDING)
    # A chorus stands on the sea, which shows below it too. So a fall counts from the lowest of all those bands.
    standing_db[:, _SEA_FROM:] = np.minimum.accumulate(standing_db[:, _SEA_FROM:], axis=1)
    above_db = _from_the_top(np.maximum, density_db)
    rounding = _ROUNDING_SHARE * step**2 * (edges[-1] - edges[:-1]) / (rate_hz / 2)
    only_rounding = _from_the_top(np.add, power).max(axis=0) <= rounding
    sharp_hz = _sharp_edge_hz(fine, rate_hz) if fine is not None and only_rounding.any() else np.inf
    for first_empty in range(_LOWEST_SHOULDER + 2, power.shape[1]):
        found = only_rounding[first_empty] and edges[first_empty] >= sharp_hz
        for fall in _FALLS:
            if (shoulder := first_empty - fall.n_bands) >= _LOWEST_SHOULDER:
                fall_db = (standing_db[:, shoulder - _N_STANDING + 1] - above_db[:, first_empty]).min()
                found |= fall_db > _least_fall_db(fall, shoulder, only_rounding=only_rounding[first_empty])
        if found:
            return float(2 * edges[first_empty])
    return rate_hz


def is_high_passed(levels: Float32s, rate_hz: int, step: float) -> bool:
    """Whether 40 to 400 Hz is empty, under two octaves of sound."""
    power = levels[levels[:, 0] > 0, 1:].astype(np.float64)
    if not len(power) or power.shape[1] < _SHIP_BANDS.stop + _N_STANDING:
        return False
    widths_hz = np.diff(edges_hz(power.shape[1]))
    low = power[:, _SHIP_BANDS].sum(axis=1) / widths_hz[_SHIP_BANDS].sum()
    standing = _lowest_of((power / widths_hz)[:, _SHIP_BANDS.stop :], _N_STANDING).max(axis=1)
    only_rounding = low.max() * rate_hz / 2 <= _ROUNDING_SHARE * step**2
    rise_db = _RISE_FROM_ROUNDING_DB if only_rounding else _RISE_FROM_ANY_LEVEL_DB
    return bool((standing > low * 10 ** (rise_db / 10)).all())


def _least_fall_db(fall: _Fall, shoulder: int, *, only_rounding: bool) -> float:
    if only_rounding:
        return fall.to_rounding_db if shoulder >= nearest_band(1000) else fall.from_low_bands_db
    return fall.to_any_level_db if shoulder >= nearest_band(800) else fall.to_any_level_db + _LOW_EXTRA_DB


def _sharp_edge_hz(fine: Floats, rate_hz: int) -> float:
    """Where the first sharp edge has come down; infinite if there is none."""
    first = _STANDING_TWELFTHS + _EDGE_TWELFTHS - 1
    if len(fine) <= first:
        return np.inf
    fine_db = 10 * np.log10(fine + 1e-300)
    above_db = _from_the_top(np.maximum, fine_db)[first:]
    before_db = np.lib.stride_tricks.sliding_window_view(fine_db, _STANDING_TWELFTHS)[: len(above_db)]
    standing_db = before_db.min(axis=1)
    slope_db = np.median(before_db[:, -12:], axis=1) - standing_db  # a steep slope is no edge
    sharp = standing_db - above_db > _EDGE_DB + slope_db
    return float(_fine_edges_hz(rate_hz)[first + sharp.argmax()]) if sharp.any() else np.inf


def _lowest_of(values: Floats, n_bands: int) -> Floats:
    """For each band, the lowest of it and those that follow it."""
    if values.shape[-1] < n_bands:
        return values[..., :0]
    return np.asarray(np.lib.stride_tricks.sliding_window_view(values, n_bands, axis=-1).min(axis=-1))


def _from_the_top(operation: np.ufunc, values: Floats) -> Floats:
    return np.asarray(operation.accumulate(values[..., ::-1], axis=-1)[..., ::-1])


@lru_cache(maxsize=4)
def _fine_edges_hz(rate_hz: int) -> Floats:
    return np.asarray(_FINE_FROM_HZ * 2 ** (np.arange(max(1, int(12 * np.log2(rate_hz / 2 / _FINE_FROM_HZ)))) / 12))
