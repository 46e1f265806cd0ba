"""The unit of a deployment's levels, and what its calibration adds to dBFS at each frequency."""

from typing import NamedTuple

import numpy as np

from seasift.acoustics.levels.bands import centres_hz
from seasift.core.arrays import Floats
from seasift.schemas.calibration import Calibration
from seasift.schemas.deployments import DeploymentSettings
from seasift.schemas.levels import UnitName

NOMINAL_HZ = 1000  # where a curve is read for a level that has no one frequency, such as a peak
_NAME_TOLERANCE = 1.01  # a band's name is this close to its centre: 16 Hz for 15.85


class Unit(NamedTuple):
    name: UnitName
    offset_db: float  # from dBFS, in which a full-scale sine reads -3.01. Of a curve: at NOMINAL_HZ, or its nearer end.


def unit_of(settings: DeploymentSettings) -> Unit:
    if not settings.calibration:
        return Unit("dBFS", 0)
    nominal_hz = np.clip([NOMINAL_HZ], *calibrated_range_hz(settings.calibration))
    return Unit("dB re 1 uPa", float(offsets_db(settings.calibration, nominal_hz)[0]))


def offsets_db(calibration: Calibration | None, frequencies_hz: Floats) -> Floats:
    """What to add to dBFS at each frequency: NaN outside a curve, and 0 with no calibration, which leaves dBFS.

    Between a curve's points, decibels are interpolated linearly in frequency.
    """
    if not calibration or not calibration.curve:
        return np.full(len(frequencies_hz), calibration.full_scales_db()[0] if calibration else 0.0)
    points_hz = [point.frequency_hz for point in calibration.curve]
    return np.asarray(np.interp(frequencies_hz, points_hz, calibration.full_scales_db(), left=np.nan, right=np.nan))


def band_offsets_db(calibration: Calibration | None, n_bands: int) -> Floats:
    """The offset at the centre of each third octave. A curve that ends at a band's name reaches that band."""
    centres = centres_hz(n_bands)
    nearest = np.clip(centres, *calibrated_range_hz(calibration))
    is_reached = (nearest <= centres * _NAME_TOLERANCE) & (centres <= nearest * _NAME_TOLERANCE)
    return np.where(is_reached, offsets_db(calibration, nearest), np.nan)


def calibrated_range_hz(calibration: Calibration | None) -> tuple[float, float]:
    """The frequencies between which offsets are known."""
    if not calibration or not calibration.curve:
        return 0, np.inf
    return calibration.curve[0].frequency_hz, calibration.curve[-1].frequency_hz
