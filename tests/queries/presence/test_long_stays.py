"""A long deployment is read a stretch at a time, which must not show in any answer."""

from datetime import datetime, timedelta

import pytest

from seasift.core.spans import MINUTE_US
from seasift.queries.presence import detection_floors, encounters
from tests.support.planted import MARGIN_DB, plant, recording


def test_the_quiet_floor_of_a_long_stay_comes_from_all_its_years_whatever_the_period(bench, monkeypatch):
    monkeypatch.setattr(detection_floors, "SAMPLE_HOURS", 3)
    monkeypatch.setattr(detection_floors, "_MIN_HOURS", 1)
    # The sample is the first, third and sixth files. The quietest of all was not sampled.
    noise_db = [-98, -104, -100, -100, -100, -99, -97, -97, -85]
    first = datetime(2020, 1, 1, 23, 50)
    plant(bench, {str(first + timedelta(days=150 * n)): recording(noise_db=each) for n, each in enumerate(noise_db)})

    def floors(**parameters):
        rows = bench.items("/presence", class_="tonal", bin="day", **parameters)
        return [(row["floor_db"], row["floor_excess_db"], row["masked"]) for row in rows if row["effort_s"]]

    # Each file runs past midnight, and so has two days.
    expected = [(each + MARGIN_DB, each + 100, each == -85) for each in noise_db for _ in range(2)]
    assert floors() == [pytest.approx(each, abs=0.3) for each in expected]
    assert floors(start="2023-04-16T00:00:00Z") == floors()[-1:]


@pytest.mark.parametrize("stretch_minutes", [7, 60, 181, 100_000])
def test_an_encounter_is_whole_and_listed_once_however_many_stretches_it_spans(bench, monkeypatch, stretch_minutes):
    monkeypatch.setattr(encounters, "_STEP_US", stretch_minutes * MINUTE_US)
    hours = [*range(9), 11, 13, 14]
    plant(bench, {f"2024-01-01 {hour:02}:00": recording(60, tonal=[(0, 6)]) for hour in hours})

    def listed(**parameters):
        rows = bench.items("/encounters", class_="tonal", gap_s=3594, min_detected_s=6, **parameters)
        return [(row["start"][11:19], row["end"][11:19], row["detections"], row["effort_s"]) for row in rows]

    whole = [("00:00:00", "08:00:06", 9, 486), ("11:00:00", "11:00:06", 1, 6), ("13:00:00", "14:00:06", 2, 66)]
    assert listed() == listed(limit=1) == whole
    assert listed(start="2024-01-01T07:30:00Z", end="2024-01-01T13:00:01Z") == whole
    assert listed(start="2024-01-01T04:10:00Z", end="2024-01-01T04:20:00Z") == whole[:1]
    assert listed(start="2024-01-01T08:00:06Z", end="2024-01-01T13:00:00Z") == whole[1:2]
