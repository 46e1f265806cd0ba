"""Hybrid millidecade bands: 1 Hz wide up to 434 Hz, then a thousandth of a decade. The last ends at half the rate."""

import math

import numpy as np

from seasift.core.arrays import Floats

_LINEAR_BANDS = 435  # centred on 0 to 434 Hz
_FIRST_MILLIDECADE = 2638  # it begins at 10^2.638 Hz


def edges_hz(rate_hz: int) -> Floats:
    edges = np.append(np.arange(_LINEAR_BANDS) - 0.5, 10 ** (_millidecades(rate_hz) / 1000))
    return np.append(edges[edges < rate_hz / 2], rate_hz / 2)


def centres_hz(rate_hz: int) -> Floats:
    centres = np.append(np.arange(_LINEAR_BANDS), 10 ** ((_millidecades(rate_hz) + 0.5) / 1000))
    return np.asarray(np.minimum(centres[: count_bands(rate_hz)], rate_hz / 2))


def count_bands(rate_hz: int) -> int:
    return len(edges_hz(rate_hz)) - 1


class BandAverager:
    """Averages densities in bins of 1 Hz over each band. A bin that straddles an edge is shared in proportion."""

    def __init__(self, rate_hz: int) -> None:
        edges = edges_hz(rate_hz)
        marks = np.union1d(edges, np.arange(0.5, rate_hz / 2))  # between two of these lies one bin and one band
        self._bins = np.floor(marks[:-1] + 0.5).astype(np.intp)
        self._firsts = np.searchsorted(marks, edges[:-1])
        self._shares = np.diff(marks) / np.diff(edges)[np.searchsorted(edges, marks[:-1], "right") - 1]

    def average(self, density: Floats) -> Floats:
        return np.add.reduceat(density[self._bins] * self._shares, self._firsts)


def _millidecades(rate_hz: int) -> Floats:
    return np.arange(_FIRST_MILLIDECADE, math.ceil(1000 * math.log10(rate_hz / 2)) + 1, dtype=np.float64)
