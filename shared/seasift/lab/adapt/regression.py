"""The logistic regression behind every head."""

import numpy as np
import scipy  # its parts load on first use

from seasift.core.arrays import Floats, Mask


def logistic_regression(
    inputs: Floats, present: Floats | Mask, weights: Floats, penalties: Floats, start: Floats, offsets: Floats | int = 0
) -> Floats:
    """A value for each column of `inputs`, held towards 0 by its penalty. `offsets` are added to the log odds."""

    def loss(values: Floats) -> tuple[float, Floats]:
        log_odds = inputs @ values + offsets
        total = weights @ (np.logaddexp(0, log_odds) - present * log_odds) + penalties @ values**2 / 2
        return float(total), inputs.T @ (weights * (scipy.special.expit(log_odds) - present)) + penalties * values

    return np.asarray(scipy.optimize.minimize(loss, start, jac=True, method="L-BFGS-B").x)
