"""The detection floor, the level at which the reference sound is detected half the time, and detectability. No I/O.

Each measured frame's floor is its steady noise plus a margin: the deployment's usual one, and the loss that the
probes of its hour show. Few probes say little, so that loss leans on those of the deployment's other hours, and the
usual margin on those of like deployments.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from seasift.acoustics.masking.margins import LOSS_SHARES, LOSSES_DB, PRIORS, bell, log_likelihoods, posteriors
from seasift.core.arrays import Float32s, Floats, Integers, Mask
from seasift.schemas.masking import LEVEL_RANGE_DB

# Derived from probes and the current threshold. `margin_db` is over `noise_db`: the probe's level, or with
# NOISE_ONLY the low band's noise. It is NaN where neither is known.
PROBE_RESULT = np.dtype([("time_us", "<i8"), ("noise_db", "<f4"), ("margin_db", "<f4"), ("flags", "u1")])
DETECTED, NOISE_ONLY, ANIMALS = 1, 2, 4
PULSE_SHIFT = 3  # the higher bits of `flags` hold the step of pulses

QUIET_SHARE = 0.1  # the quiet floor is exceeded 90% of the time, as the usual measure of background noise is

ProbeResults = NDArray[np.void]  # in order of time

_HOUR_US = 3_600_000_000
_SILENCE_DB = -250  # a frame that is mostly zeros reads lower, and no sea does
# Probes start from what the model needs in plain noise. A usual margin is seldom far from that, unless the threshold
# was changed, and is nearer still to that of like deployments.
_PRIOR_OVER_TRIED = 0.9 * bell(3) + 0.1 * bell(12)
_PRIOR_OVER_POOLED = 0.97 * bell(1) + 0.03 * bell(12)
_PRIOR_HOURS, _MIN_PRIOR = 8, 0.25  # what the general priors weigh beside a deployment's own hours
_RARE = 0.05
_ENOUGH_CLEAR = 0.25  # of an hour's frames, to speak for those with animals
_WHOLE_HOUR_FRAMES = 4  # an hour with fewer measured frames counts for less


class FrameFloors(NamedTuple):
    """Of each measured frame in some hours."""

    floor_dbfs: Floats
    hour: Integers
    n_hours: int

    def hourly_dbfs(self) -> Floats:
        """Each hour's mean floor; NaN for an hour with no measured frame."""
        return _means(self.floor_dbfs, self.hour, self.n_hours)

    def detectability(self, quiet_dbfs: float) -> Floats:
        detectable = np.clip(1 - (self.floor_dbfs - quiet_dbfs) / LEVEL_RANGE_DB, 0, 1)
        return _means(detectable, self.hour, self.n_hours)


class Usual(NamedTuple):
    """Over the noise in the reference's band. NaN where it is not known."""

    margin_db: float = np.nan
    low_band_db: float = np.nan


class _Frames:
    """Probe results, unpacked."""

    def __init__(self, probe_results: ProbeResults, hour: Integers, n_hours: int) -> None:
        self.hour, self.n_hours, flags = hour, n_hours, probe_results["flags"].copy()
        self.noise_db, self.margin_db = probe_results["noise_db"].astype(float), probe_results["margin_db"].copy()
        self.detected, self.animals, self.noise_only = (flags & bit > 0 for bit in (DETECTED, ANIMALS, NOISE_ONLY))
        self.pulses = (flags >> PULSE_SHIFT).astype(np.int64)
        self.probed = ~self.noise_only & ~np.isnan(self.margin_db)

    def steadiest(self, chosen: Mask) -> Mask:
        """The chosen frames that are in steady noise; or all of them where that is rare, as among shrimp."""
        steady = chosen & (self.pulses == 0)
        return steady if steady.sum() > _RARE * chosen.sum() else chosen

    def evidence(self, usual_db: float, *, pulsed: bool) -> tuple[Integers, Float32s]:
        """The hours with probes in that kind of noise, and the log likelihood of each loss in them."""
        rows = np.flatnonzero(self.probed & ((self.pulses > 0) == pulsed))
        hours, groups = np.unique(self.hour[rows], return_inverse=True)
        tried_db = self.margin_db[rows] - usual_db
        return hours, log_likelihoods(tried_db, self.pulses[rows], self.detected[rows], groups, len(hours))


def probe_results_from(data: bytes) -> ProbeResults:
    probe_results = np.frombuffer(data, PROBE_RESULT)
    order = np.argsort(probe_results["time_us"], kind="stable")
    return probe_results.take(order[probe_results["noise_db"][order] > _SILENCE_DB])


def usual_in(probe_results: ProbeResults, pooled: Usual | None = None) -> Usual:
    """What is usual in these results. `pooled` is that of like deployments, which counts most where they are few."""
    frames, pooled = _Frames(probe_results, np.zeros(len(probe_results), np.int64), 1), pooled or Usual()
    low_band_db = _median(frames.margin_db[frames.steadiest(~frames.animals & frames.noise_only)])
    rows = frames.steadiest(frames.probed)
    tried_db, zeros = frames.margin_db[rows], np.zeros(rows.sum(), np.int64)
    is_alone = np.isnan(pooled.margin_db)
    margin_db, prior = (_median(tried_db), _PRIOR_OVER_TRIED) if is_alone else (pooled.margin_db, _PRIOR_OVER_POOLED)
    if rows.any():
        (evidence,) = log_likelihoods(tried_db - margin_db, zeros, frames.detected[rows], zeros, 1)
        margin_db += float(posteriors(evidence, prior) @ LOSSES_DB)
    return Usual(margin_db, pooled.low_band_db if np.isnan(low_band_db) else low_band_db)


class FloorEstimator:
    """What is usual for one class in one deployment, learnt from some or all of its hours."""

    def __init__(self, probe_results: ProbeResults, pooled: Usual | None = None) -> None:
        hours, hour = np.unique(probe_results["time_us"] // _HOUR_US, return_inverse=True)
        frames = _Frames(probe_results, hour, len(hours))
        self._margin_db, self._low_band_db = usual_in(probe_results, pooled)
        self.is_known = not np.isnan(self._margin_db)
        self.hourly_dbfs, self.hour_weights = np.zeros(0), np.zeros(0)
        if not self.is_known:
            return
        self._priors = [_learn_prior(frames, self._margin_db, pulsed=pulsed) for pulsed in (False, True)]
        steady = frames.steadiest(~frames.animals)
        self._noise_db = _median(frames.noise_db[steady])
        self._loss_db = _median(self._losses_db(frames)[steady]) if steady.any() else 0
        hourly_dbfs = self._floors(frames).hourly_dbfs()
        self.hourly_dbfs = hourly_dbfs[known := ~np.isnan(hourly_dbfs)]
        self.hour_weights = np.minimum(np.bincount(hour)[known] / _WHOLE_HOUR_FRAMES, 1)

    def in_hours(self, probe_results: ProbeResults, edges_us: Integers) -> FrameFloors:
        if not self.is_known:
            return FrameFloors(np.zeros(0), np.zeros(0, np.int64), len(edges_us) - 1)
        firsts = np.searchsorted(probe_results["time_us"], edges_us)
        hour = np.repeat(np.arange(len(edges_us) - 1), np.diff(firsts))
        return self._floors(_Frames(probe_results[firsts[0] : firsts[-1]], hour, len(edges_us) - 1))

    def _floors(self, frames: _Frames) -> FrameFloors:
        noise_db, loss_db = frames.noise_db.copy(), self._losses_db(frames)
        if frames.animals.any():
            # What was measured there may be the animals. The sea's share is told by the hour's other frames,
            # or by the band below the animals, and is no more than was measured.
            clear, rows = ~frames.animals, np.flatnonzero(frames.animals)
            hour, clear_hour = frames.hour[rows], frames.hour[clear]
            enough = (_means(clear, frames.hour, frames.n_hours) >= _ENOUGH_CLEAR)[hour]
            beside_db, beside_loss_db = (
                _means(each[clear], clear_hour, frames.n_hours)[hour] for each in (noise_db, loss_db)
            )
            below_db = noise_db[rows] + frames.margin_db[rows] - self._low_band_db
            sea_db = np.fmax(below_db, np.where(enough, beside_db, np.nan))
            noise_db[rows] = np.minimum(noise_db[rows], np.where(np.isnan(sea_db), self._noise_db, sea_db))
            loss_db[rows] = np.where(enough, beside_loss_db, self._loss_db)
        return FrameFloors(noise_db + self._margin_db + loss_db, frames.hour, frames.n_hours)

    def _losses_db(self, frames: _Frames) -> Floats:
        hourly_db = np.zeros((2, frames.n_hours))
        hourly_db[1] = self._priors[1] @ LOSSES_DB
        for kind, prior in enumerate(self._priors):
            hours, evidence = frames.evidence(self._margin_db, pulsed=bool(kind))
            hourly_db[kind, hours] = posteriors(evidence, prior) @ LOSSES_DB
        pulsed_db = hourly_db[1][frames.hour] * LOSS_SHARES[frames.pulses]
        return np.asarray(np.where(frames.pulses > 0, pulsed_db, hourly_db[0][frames.hour]))


def quiet_floor_db(floors_db: Sequence[Floats], weights: Sequence[Floats]) -> float:
    """The floor in quiet hours, from the hourly floors of the deployments compared. NaN if there are none."""
    if not len(together_db := np.concatenate(floors_db)):
        return np.nan
    return float(np.quantile(together_db, QUIET_SHARE, weights=np.concatenate(weights), method="inverted_cdf"))


def _learn_prior(frames: _Frames, usual_db: float, *, pulsed: bool) -> Float32s:
    """So that shrimp, which cost the same in every hour, are not measured afresh from each hour's few probes."""
    prior = general = PRIORS[int(pulsed)]
    hours, evidence = frames.evidence(usual_db, pulsed=pulsed)
    local_share = min(len(hours) / (len(hours) + _PRIOR_HOURS), 1 - _MIN_PRIOR)
    for _ in range(3 if len(hours) else 0):
        prior = local_share * posteriors(evidence, prior).mean(axis=0) + (1 - local_share) * general
    return np.asarray(prior)


def _median(values: NDArray[np.floating]) -> float:
    known = values[~np.isnan(values)]
    return float(np.median(known)) if len(known) else np.nan


def _means(values: Floats | Mask, groups: Integers, n_groups: int) -> Floats:
    with np.errstate(invalid="ignore"):
        return np.bincount(groups, values, n_groups) / np.bincount(groups, minlength=n_groups)
