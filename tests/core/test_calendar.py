from datetime import date, datetime
from itertools import pairwise

import numpy as np
import pytest

from seasift.core.bins import Bin
from seasift.core.calendar import Days, day_batches, local
from seasift.core.spans import MINUTE_US, to_us
from seasift.core.zones import parse_zone
from tests.support.planted import plant, recording

BEGINS = {
    Bin.TEN_MINUTES: lambda clock: clock.minute % 10 == 0,
    Bin.HOUR: lambda clock: clock.minute == 0,
    Bin.WEEK: lambda clock: f"{clock:%u %H:%M}" == "1 00:00",
    Bin.MONTH: lambda clock: f"{clock:%d %H:%M}" == "01 00:00",
    Bin.YEAR: lambda clock: f"{clock:%j %H:%M}" == "001 00:00",
}


@pytest.mark.parametrize("kind", BEGINS)
@pytest.mark.parametrize("zone", ["Europe/London", "Asia/Kathmandu", "America/St_Johns", "Australia/Lord_Howe"])
def test_bins_begin_by_the_local_clock_and_cover_a_period_once(kind, zone):
    zone = parse_zone(zone)
    days = ("2023-12-30", "2024-01-03") if kind == Bin.YEAR else ("2024-03-09", "2024-04-09")
    start_us, end_us = (to_us(datetime.fromisoformat(f"{day}T12:00Z")) for day in days)
    parts = [each.edges(kind) for each in day_batches([(start_us, end_us)], kind, zone, 1)]
    assert all(one[-1] == other[0] for one, other in pairwise(parts))
    assert parts[0][0] <= start_us < end_us <= parts[-1][-1]
    assert all(BEGINS[kind](local(edge, zone)) for edge in np.concatenate(parts))


@pytest.mark.parametrize(
    ("zone", "day", "kind", "minutes"),
    [
        ("Europe/London", date(2024, 3, 25), Bin.WEEK, {167 * 60}),
        ("Europe/London", date(2024, 10, 21), Bin.WEEK, {169 * 60}),
        ("Europe/London", date(2024, 10, 21), Bin.TEN_MINUTES, {10}),
        ("Australia/Lord_Howe", date(2024, 4, 1), Bin.HOUR, {60, 90}),
        ("Australia/Lord_Howe", date(2024, 9, 30), Bin.HOUR, {60, 90}),
    ],
)
def test_lengths_in_a_week_when_the_clocks_change(zone, day, kind, minutes):
    edges = Days(day, date.fromordinal(day.toordinal() + 7), parse_zone(zone)).edges(kind)
    assert set(np.diff(edges) / MINUTE_US) == minutes


def test_spellings():
    assert {Bin(each) for each in ("10min", "10minutes", "10 Minutes", "10-minute", "10m", "ten_minutes")} == {"10min"}
    assert [Bin(each) for each in ("weekly", "1w", "Years", "1h", "min")] == ["week", "week", "year", "hour", "minute"]
    for unclear in ("m", "1m", "5min", "2weeks", "10", ""):
        with pytest.raises(ValueError, match="not a valid"):
            Bin(unclear)


def test_every_answer_takes_the_bins_and_counts_a_year_with_a_long_gap_once(bench):
    heard = recording(tonal=[(0, 300)])
    starts = ("2023-12-31 18:20", "2024-06-02 18:20", "2024-11-01 10:00", "2025-02-01 10:00")
    plant(bench, dict.fromkeys(starts, heard))
    asked = {"timezone": "Asia/Kolkata"}  # where the first two files span a New Year and the start of a Monday

    years = bench.items("/presence", class_="tonal", bin="yearly", **asked)
    assert [(each["local_start"][:10], each["effort_s"], each["status"]) for each in years] == [
        ("2023-01-01", 600, "detected"),
        ("2024-01-01", 3000, "detected"),
        ("2025-01-01", 1200, "detected"),
    ]
    assert bench.items("/presence", class_="tonal", bin="year", limit=1, **asked) == years
    for typed, name, bins, positive in (("10 minutes", "10min", 8, 4), ("Week", "week", 6, 4), ("1y", "year", 3, 3)):
        (rate,) = bench.items("/rates", class_="tonal", bin=typed, **asked)
        assert (rate["bin"], rate["bins"], rate["positive_bins"], rate["effort_s"]) == (name, bins, positive, 4800)
        levels = bench.items("/levels", bin=typed, **asked)
        assert (len(levels), sum(each["measured_s"] for each in levels)) == (bins, 4800)
        assert bench.items("/levels", bin=typed, limit=2, **asked) == levels
    weeks = bench.items("/presence", class_="tonal", bin="week", **asked)
    assert bench.items("/presence", class_="tonal", bin="week", limit=25, **asked) == weeks
    assert "10min" in bench.http.get("/levels?bin=5min").json()["detail"]
