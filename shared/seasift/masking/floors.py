"""The detection floor: the level at which the reference sound is detected half the time. No I/O.

A bin's floor is its noise plus the margin over that noise that its probes needed. Few probes say little,
so the margin is drawn towards the deployment's own; many that fail raise it, whatever the noise says.
"""

from typing import NamedTuple

import numpy as np
import scipy  # its parts load on first use, which spares most commands
from numpy.typing import NDArray

# Derived from probes and the current threshold. `margin_db` is NaN where only the noise was noted.
SOUNDING = np.dtype([("time_us", "<i8"), ("noise_db", "<f4"), ("margin_db", "<f4"), ("heard", "?")])

Floats = NDArray[np.float64]
Soundings = NDArray[np.void]  # in order of time

_HOUR_US = 3_600_000_000
_APART_DB = 4096.0  # more than any two levels differ by
_REACH_DB = 40  # margins are sought this far either side of the middle of those tried
_DEPLOYMENT_SPREAD_DB = 12
_BIN_SPREAD_DB = 4
_SLOPE_DB = 1.5  # of the logistic curve from missed to detected
_FLUKES = 0.02  # so that one odd probe cannot move a floor far


class Floors(NamedTuple):
    """For each bin; NaN where the deployment was not listening."""

    floor_dbfs: Floats
    excess_db: Floats  # over the deployment's usual floor


def soundings_from(data: bytes) -> Soundings:
    soundings = np.frombuffer(data, SOUNDING)
    return soundings.take(np.argsort(soundings["time_us"], kind="stable"))


class FloorModel:
    """What is usual for one class in one deployment."""

    def __init__(self, soundings: Soundings) -> None:
        tried_db = soundings["margin_db"][~np.isnan(soundings["margin_db"])]
        typical_margin_db = float(np.median(tried_db)) if len(tried_db) else 0
        self._margins_db = round(typical_margin_db) + np.arange(-_REACH_DB, _REACH_DB + 1.0)
        heard = _FLUKES + (1 - 2 * _FLUKES) / (1 + np.exp((self._margins_db - self._margins_db[:, None]) / _SLOPE_DB))
        self._log_chance = np.log(np.vstack([1 - heard, heard]))  # (outcome and probe's margin, margin needed)
        times_us = soundings["time_us"]
        self._margin_db = self._usual_dbfs = np.nan
        if len(tried_db):
            everything = np.zeros(len(times_us), np.int64)
            (self._margin_db,) = self._needed_db(soundings, everything, typical_margin_db, _DEPLOYMENT_SPREAD_DB)
            hours = np.unique(times_us // _HOUR_US, return_inverse=True)[1]
            self._usual_dbfs = float(np.median(self._floors_dbfs(soundings, hours)))

    def in_bins(self, soundings: Soundings, edges_us: NDArray[np.int64]) -> Floors:
        floors = np.full(len(edges_us) - 1, np.nan)
        inside = soundings[slice(*np.searchsorted(soundings["time_us"], edges_us[[0, -1]]))]
        if len(inside) and not np.isnan(self._margin_db):
            bins, groups = np.unique(np.searchsorted(edges_us, inside["time_us"], "right") - 1, return_inverse=True)
            floors[bins] = self._floors_dbfs(inside, groups)
        return Floors(floors, floors - self._usual_dbfs)

    def _floors_dbfs(self, soundings: Soundings, groups: NDArray[np.int64]) -> Floats:
        apart_db = groups * _APART_DB  # one plain sort then orders each group, ten times as fast as lexsort
        noise_db = np.sort(soundings["noise_db"] + apart_db) - apart_db
        counts = np.bincount(groups)
        firsts = np.cumsum(counts) - counts
        median_db = (noise_db[firsts + (counts - 1) // 2] + noise_db[firsts + counts // 2]) / 2
        return np.asarray(median_db + self._needed_db(soundings, groups, self._margin_db, _BIN_SPREAD_DB))

    def _needed_db(
        self, soundings: Soundings, groups: NDArray[np.int64], expected_db: float, spread_db: float
    ) -> Floats:
        """For each group, in their order, the mean margin given its probes and a normal prior."""
        n_margins, n_groups = len(self._margins_db), groups[-1] + 1
        probed = ~np.isnan(soundings["margin_db"])
        steps = np.clip(np.rint(soundings["margin_db"][probed] - self._margins_db[0]), 0, n_margins - 1)
        cells = soundings["heard"][probed] * n_margins + steps.astype(np.int64)
        firsts = np.searchsorted(groups[probed], np.arange(n_groups + 1))
        counts = scipy.sparse.csr_array((np.ones(len(cells)), cells, firsts), (n_groups, 2 * n_margins))
        weight = counts @ self._log_chance
        weight -= ((self._margins_db - expected_db) / spread_db) ** 2 / 2
        weight -= weight.max(axis=1, keepdims=True)
        np.exp(weight, out=weight)
        return np.asarray(weight @ self._margins_db / weight.sum(axis=1))
