"""The unit of a deployment's levels."""

from typing import NamedTuple

from seasift.schemas.deployments import DeploymentSettings
from seasift.schemas.levels import UnitName


class Unit(NamedTuple):
    name: UnitName
    offset_db: float  # from dBFS, in which a full-scale sine reads -3.01


def unit_of(settings: DeploymentSettings) -> Unit:
    return Unit("dB re 1 uPa", settings.calibration.offset_db) if settings.calibration else Unit("dBFS", 0)
