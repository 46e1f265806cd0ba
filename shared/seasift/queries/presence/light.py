"""Day, twilight and night at a position. It goes by the sun's height, so polar days need no special case."""

from functools import lru_cache

import numpy as np
from astral import Observer
from astral.julian import julianday, julianday_to_juliancentury
from astral.sun import elevation, eq_of_time

from seasift.core.spans import HOUR_US, SECOND_US, Times, from_us
from seasift.queries.scope.series import SiteScope
from seasift.store.registry import applied_settings_of

SUNRISE_DEGREES = -0.833  # the sun's upper edge at the horizon, with the usual refraction
DAWN_DEGREES = -6.0  # civil twilight

_HALF_DAY_US = 12 * HOUR_US

Position = tuple[float, float]


def position_of(site: SiteScope) -> Position | None:
    """Return the position of the site's latest deployment that has one."""
    for job in sorted(site.jobs, key=lambda each: -each.deployment_id):
        settings = applied_settings_of(job.deployment)
        if settings.latitude is not None and settings.longitude is not None:
            return settings.latitude, settings.longitude
    return None


def light_at(times_us: Times, position: Position) -> Times:
    """Return, for sorted times, the index in `Light` of the light at each."""
    index = np.zeros(len(times_us), np.int64)
    for degrees in (DAWN_DEGREES, SUNRISE_DEGREES):
        start_us = int(times_us[0])
        changes = [time_us for time_us, _ in crossings(position, degrees, start_us, int(times_us[-1]) + 1)]
        index += (np.searchsorted(changes, times_us, "right") + _is_above(position, degrees, start_us)) % 2
    return index


def crossings(position: Position, degrees: float, start_us: int, end_us: int) -> list[tuple[int, bool]]:
    """Return when the sun passes an elevation in a period, and whether it is rising."""
    halves = range(start_us // _HALF_DAY_US - 2, end_us // _HALF_DAY_US + 2)
    found = (_crossing(position, degrees, half) for half in halves)
    return [each for each in found if each and start_us < each[0] < end_us]


@lru_cache(maxsize=50_000)
def _crossing(position: Position, degrees: float, half: int) -> tuple[int, bool] | None:
    """Between the sun's lowest and highest points it passes a height once at most."""
    early_us, late_us = _turning_point_us(position, half), _turning_point_us(position, half + 1)
    rising = _is_above(position, degrees, late_us)
    if _is_above(position, degrees, early_us) == rising:
        return None
    while late_us - early_us > SECOND_US:
        middle_us = (early_us + late_us) // (2 * SECOND_US) * SECOND_US
        early_us, late_us = (
            (early_us, middle_us) if _is_above(position, degrees, middle_us) == rising else (middle_us, late_us)
        )
    return late_us, rising


def _turning_point_us(position: Position, half: int) -> int:
    """Solar midnight or noon, in whole seconds."""
    mean_us = half * _HALF_DAY_US - round(position[1] * 240) * SECOND_US
    return mean_us - round(eq_of_time(julianday_to_juliancentury(julianday(from_us(mean_us)))) * 60) * SECOND_US


def _is_above(position: Position, degrees: float, time_us: int) -> bool:
    return elevation(Observer(*position), from_us(time_us), with_refraction=False) > degrees
