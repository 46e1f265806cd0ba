"""The pieces of time for which spectra are stored, and how their levels are packed.

Pieces are the quarters of UTC minutes, by the clock as it was set when the file was read. They are stored by their
samples, so a later correction of the clock moves them, and minutes are then put together from other pieces.
"""

import math

import numpy as np
from numpy.typing import NDArray

from seasift.acoustics.spectra.bands import count_bands
from seasift.core.arrays import Float32s, Floats

PIECE_S = 15
OPENING_S = (3, 6)  # more cuts at a file's start, so that skipping its tones costs little else

PIECE = np.dtype(
    [
        ("start", "<i8"),  # in samples of the segment, as are the next two
        ("end", "<i8"),
        ("reach", "<i8"),  # the end of its last window, which may lie in the next piece
        ("n_windows", "u1"),  # that begin in it
        ("n_measured", "u1"),  # of those, the ones with no dropout or broken sample
    ]
)
LEVEL = np.dtype("<i2")  # a density in steps of _STEP_DB re full scale squared per Hz
_STEP_DB = 0.01
_IN_POSTGRES = 1.05  # with its pages and indexes


def pack_levels(density: Floats) -> NDArray[np.int16]:
    with np.errstate(divide="ignore"):
        steps = np.rint(10 * np.log10(density) / _STEP_DB)
    return np.asarray(steps.clip(np.iinfo(LEVEL).min, np.iinfo(LEVEL).max), LEVEL)


def unpack_density(packed: bytes, n_bands: int) -> Float32s:
    """(pieces, bands), as power."""
    steps = np.frombuffer(packed, LEVEL).reshape(-1, n_bands)
    return np.asarray(np.exp(steps * np.float32(np.log(10) * _STEP_DB / 10)))


def stored_bytes(rate_hz: int, duration_s: float) -> float:
    """About what a file's spectra take in Postgres, if it starts on the minute."""
    n_pieces = math.ceil(duration_s / PIECE_S) + len(OPENING_S)
    return n_pieces * (PIECE.itemsize + LEVEL.itemsize * count_bands(rate_hz)) * _IN_POSTGRES
