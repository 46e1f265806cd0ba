"""What probes tell of the margin over the steady noise that the reference sound needs. No I/O.

The unknown is the loss: how much more than the usual margin it needs. Frames of steady noise share one loss,
which is seldom far from 0. Frames with pulses share another, which can be anything and grows with the pulses.
"""

from functools import cache

import numpy as np
import scipy  # its parts load on first use, which spares most commands
from numpy.typing import NDArray

from seasift.core.arrays import Float32s, Integers, Mask

LOSSES_DB = np.arange(-24, 61, dtype=np.float32)
N_PULSE_STEPS = 32

_PULSE_STEP_DB = 2
_PULSES_DB = _PULSE_STEP_DB * np.arange(N_PULSE_STEPS, dtype=np.float32)
# For each step of pulses, the share of the loss that a frame suffers. Step 0 is steady noise.
LOSS_SHARES = np.where(_PULSES_DB > 0, (_PULSES_DB + 10) / 30, 1).astype(np.float32)

_TRIED_DB = np.arange(-40, 91, dtype=np.float32)  # a probe's margin over the usual
_STEADY_SLOPE_DB, _PULSED_SLOPE_DB = 1.5, 2.5  # of the logistic curve from missed to detected
_FLUKES = 0.02  # so that one odd probe cannot move a floor far


def bell(spread_db: float, centre_db: float = 0) -> Float32s:
    weights = np.exp(-(((LOSSES_DB - centre_db) / spread_db) ** 2) / 2)
    return np.asarray(weights / weights.sum(), np.float32)


# Chances of each loss before any probe: for steady noise, then for pulses.
PRIORS = np.stack([0.97 * bell(2.5) + 0.03 * bell(15, 10), 0.3 * bell(3) + 0.7 * bell(13, 14)])


def pulse_steps(pulse_db: NDArray[np.floating]) -> Integers:
    """The step in which each level of pulses lies. Unmeasured pulses count as none."""
    return np.asarray(np.fmin(np.fmax(pulse_db, 0), (N_PULSE_STEPS - 1) * _PULSE_STEP_DB) // _PULSE_STEP_DB, np.int64)


def log_likelihoods(
    tried_db: NDArray[np.floating], steps: Integers, detected: Mask, groups: Integers, n_groups: int
) -> Float32s:
    """(n_groups, losses), from probes in order of group. `tried_db` is each one's margin over the usual."""
    tried = np.clip(np.rint(tried_db - _TRIED_DB[0]), 0, len(_TRIED_DB) - 1).astype(np.int64)
    cells = (detected * N_PULSE_STEPS + steps) * len(_TRIED_DB) + tried
    table, firsts = _log_chances(), np.searchsorted(groups, np.arange(n_groups + 1))
    counts = scipy.sparse.csr_array((np.ones(len(cells), np.float32), cells, firsts), (n_groups, len(table)))
    return np.asarray(counts @ table)


def posteriors(log_likelihood: Float32s, prior: Float32s) -> Float32s:
    # Clipped, since arithmetic on numbers near underflow is many times slower.
    weights = np.exp(np.maximum(log_likelihood - log_likelihood.max(axis=-1, keepdims=True), -40)) * prior
    return np.asarray(weights / weights.sum(axis=-1, keepdims=True))


def chance_detected(tried_db: Float32s | float, step: int) -> Float32s:
    """The chance that a probe is detected, for each loss."""
    slope_db = _PULSED_SLOPE_DB if step else _STEADY_SLOPE_DB
    return np.asarray(0.5 + (0.5 - _FLUKES) * np.tanh((tried_db - LOSS_SHARES[step] * LOSSES_DB) / (2 * slope_db)))


@cache
def _log_chances() -> Float32s:
    detected = np.vstack([chance_detected(_TRIED_DB[:, None], step) for step in range(N_PULSE_STEPS)])
    return np.log(np.vstack([1 - detected, detected]))
