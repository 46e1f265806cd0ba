"""Spectral shapes in decibels, drawn on a coarse grid of frequencies and spread onto a frame's bins."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from seasift.acoustics.frontends.filterbank import FRAME_S, TOP_HZ
from seasift.core.arrays import Float32s, Floats
from seasift.lab.simulate.rng import Rng

GRID_HZ = np.geomspace(1, TOP_HZ, 1500)


def low_pass(corner_hz: float, db_per_octave: float) -> Floats:
    return np.asarray(-10 * np.log10(1 + (GRID_HZ / corner_hz) ** (db_per_octave / 3.01)))


def high_pass(corner_hz: float, db_per_octave: float) -> Floats:
    return np.asarray(-10 * np.log10(1 + (corner_hz / GRID_HZ) ** (db_per_octave / 3.01)))


def hump(peak_hz: float, rise_db_per_octave: float, fall_db_per_octave: float) -> Floats:
    octaves = np.log2(GRID_HZ / peak_hz)
    shape_db = -add_db(-rise_db_per_octave * octaves, fall_db_per_octave * octaves)
    return np.asarray(shape_db - shape_db.max())


def ripple(rng: Rng, depth_db: float, turns_per_octave: float) -> Floats:
    return depth_db * rng.wander(len(GRID_HZ), 15.5 * turns_per_octave)


def absorption(range_km: float) -> Floats:
    """The gain in dB over a range of sea water, by Thorp's formula."""
    f2 = (GRID_HZ / 1000) ** 2
    return np.asarray(-range_km * (0.11 * f2 / (1 + f2) + 44 * f2 / (4100 + f2) + 2.75e-4 * f2))


def add_db(first_db: Floats, second_db: Floats) -> Floats:
    per_db = np.log(10) / 10
    return np.asarray(np.logaddexp(first_db * per_db, second_db * per_db) / per_db)


def gains(shape_db: Floats, n_bins: int) -> Float32s:
    """The amplitude of a shape in each of a frame's first `n_bins` bins."""
    amplitude = (10 ** (np.maximum(shape_db, -200) / 20)).astype(np.float32)
    runs, share = _bin_positions()
    below = np.repeat(amplitude[:-1], runs)[:n_bins]
    return np.asarray(below + np.repeat(np.diff(amplitude), runs)[:n_bins] * share[:n_bins])


@cache
def _bin_positions() -> tuple[NDArray[np.intp], Float32s]:
    """How many bins follow each grid point, and how far each bin lies towards the next."""
    position = np.interp(np.arange(TOP_HZ * FRAME_S + 1) / FRAME_S, GRID_HZ, np.arange(len(GRID_HZ)))
    below = np.minimum(position.astype(int), len(GRID_HZ) - 2)
    return np.bincount(below, minlength=len(GRID_HZ) - 1), (position - below).astype(np.float32)
