"""Day, twilight and night at a position. It goes by the sun's height, so polar days need no special case."""

import math
from functools import lru_cache
from typing import NamedTuple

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
_MAX_GUESSES = 6  # three or four nearly always do; near the poles, halving takes over

Position = tuple[float, float]


class _Sun(NamedTuple):
    time_us: int
    degrees: float  # over the horizon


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
        index += (np.searchsorted(changes, times_us, "right") + (_sun_at(position, start_us).degrees > degrees)) % 2
    return index


def crossings(position: Position, degrees: float, start_us: int, end_us: int) -> list[tuple[int, bool]]:
    """Return when the sun passes an elevation in a period, and whether it is rising."""
    halves = range(start_us // _HALF_DAY_US - 2, end_us // _HALF_DAY_US + 2)
    found = (_crossing(position, degrees, half) for half in halves)
    return [each for each in found if each and start_us < each[0] < end_us]


@lru_cache(maxsize=50_000)
def _crossing(position: Position, degrees: float, half: int) -> tuple[int, bool] | None:
    """The first whole second past it. Between the sun's lowest and highest points it passes a height once at most."""
    early, late = _turning_point(position, half), _turning_point(position, half + 1)
    rising = late.degrees > degrees
    if (early.degrees > degrees) == rising:
        return None
    first_us, span_us, n_tried = early.time_us, late.time_us - early.time_us, 0
    while late.time_us - early.time_us > SECOND_US:
        if (n_tried := n_tried + 1) > _MAX_GUESSES:
            guess_us = (early.time_us + late.time_us) / 2
        else:  # the sine of the sun's height is nearly linear in the cosine of its hour angle
            share = (_sine(degrees) - _sine(early.degrees)) / (_sine(late.degrees) - _sine(early.degrees) or 1)
            before, after = (math.cos(math.pi * (each.time_us - first_us) / span_us) for each in (early, late))
            guess_us = first_us + span_us * math.acos(min(max(before + share * (after - before), -1), 1)) / math.pi
        time_us = round(guess_us / SECOND_US) * SECOND_US
        sun = _sun_at(position, min(max(time_us, early.time_us + SECOND_US), late.time_us - SECOND_US))
        early, late = (early, sun) if (sun.degrees > degrees) == rising else (sun, late)
    return late.time_us, rising


@lru_cache(maxsize=1000)
def _turning_point(position: Position, half: int) -> _Sun:
    """Solar midnight or noon, in whole seconds."""
    mean_us = half * _HALF_DAY_US - round(position[1] * 240) * SECOND_US
    lead_s = round(eq_of_time(julianday_to_juliancentury(julianday(from_us(mean_us)))) * 60)
    return _sun_at(position, mean_us - lead_s * SECOND_US)


def _sun_at(position: Position, time_us: int) -> _Sun:
    return _Sun(time_us, elevation(Observer(*position), from_us(time_us), with_refraction=False))


def _sine(degrees: float) -> float:
    return math.sin(math.radians(degrees))
