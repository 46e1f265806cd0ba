from datetime import UTC, date, datetime

import numpy as np
import pytest
from astral import Observer
from astral.sun import elevation, sunrise

from seasift.core.spans import MINUTE_US, SECOND_US, from_us, to_us
from seasift.queries.presence.light import SUNRISE_DEGREES, crossings, light_at
from seasift.schemas.hourly import Light

SVALBARD, TROMSO = (78.2, 15.6), (69.65, 18.96)


def minutes_of_light(position, day):
    times_us = to_us(datetime.fromisoformat(f"{day}T00:00:30Z")) + MINUTE_US * np.arange(1440)
    return dict(zip(Light, np.bincount(light_at(times_us, position), minlength=3).tolist(), strict=True))


def test_polar_days_and_nights():
    assert minutes_of_light(SVALBARD, "2024-06-21") == {"night": 0, "twilight": 0, "day": 1440}
    assert minutes_of_light(SVALBARD, "2024-12-21") == {"night": 1440, "twilight": 0, "day": 0}
    assert minutes_of_light((-90, 0), "2024-12-21")["day"] == 1440
    midwinter = minutes_of_light(TROMSO, "2024-12-21")  # no sunrise, but some four hours of twilight
    assert (midwinter["day"], 240 < midwinter["twilight"] < 280) == (0, True)


@pytest.mark.parametrize("longitude", [-179.9, 0, 179.9])
def test_an_equinox_on_the_equator_is_the_same_at_every_longitude(longitude):
    light = minutes_of_light((0, longitude), "2024-03-20")
    assert (light["day"], light["twilight"]) == (pytest.approx(727, abs=2), pytest.approx(41, abs=2))


def test_sunrise_agrees_with_astrals_own():
    start_us = to_us(datetime(2024, 9, 10, tzinfo=UTC))
    (time_us, rising), _ = crossings((58.39, -6.01), SUNRISE_DEGREES, start_us, start_us + 1440 * MINUTE_US)
    assert rising and abs(time_us - to_us(sunrise(Observer(58.39, -6.01), date(2024, 9, 10)))) < MINUTE_US


@pytest.mark.parametrize("position", [(58.39, -6.01), TROMSO, SVALBARD, (-89.5, 100)])
def test_each_crossing_is_the_first_second_past_the_height(position):
    start_us = to_us(datetime(2024, 1, 1, tzinfo=UTC))
    found = crossings(position, SUNRISE_DEGREES, start_us, start_us + 200 * 1440 * MINUTE_US)
    for time_us, rising in found:
        times = (from_us(time_us - SECOND_US), from_us(time_us))
        heights = [elevation(Observer(*position), each, with_refraction=False) for each in times]
        assert [each > SUNRISE_DEGREES for each in heights] == [not rising, rising]
    assert found
