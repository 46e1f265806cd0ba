import csv
import io
import re

import pyarrow.parquet
import pytest

from seasift.acoustics.levels.bands import nearest_band
from tests.support.planted import plant, recording


def shipping(duration_s, band_db, **detected):
    """The 63 Hz band is 10 dB over the rest, and the 125 Hz band 20 dB."""
    scored = recording(duration_s, band_db=band_db, **detected)
    levels = scored.segments[0].levels
    levels[:, 1 + nearest_band(63)] *= 10
    levels[:, 1 + nearest_band(125)] *= 100
    return scored


def test_an_hour_names_its_deployment_and_keeps_dbfs_apart(bench):
    first = {"2024-06-01 10:00": shipping(600, -60), "2024-06-01 11:00": shipping(60, -60)}
    plant(bench, first, "a", latitude=58, longitude=-6)
    second = {"2024-06-01 11:30": shipping(600, -50), "2024-06-01 13:00": shipping(60, -50)}
    plant(bench, second, "b", latitude=58.01, longitude=-6)
    plant(bench, {"2024-06-01 13:00": shipping(600, -70)}, "c", calibration={"full_scale_db": 170})

    def columns(*names, **asked):
        return [tuple(row[name] for name in names) for row in bench.items("/hourly", **asked)]

    places = columns("deployment", "n_deployments", "latitude")
    assert places == [(1, 1, 58), (2, 2, 58.01), (None, 0, 58.01), (3, 2, 58.01)]
    assert columns("dbfs_deployment", "level_63hz_dbfs", "level_125hz_dbfs") == [
        (1, -50, -40),
        (2, -40, -30),
        (None, None, None),
        (2, -40, -30),
    ]
    assert columns("level_63hz_db_re_1upa", "level_125hz_db_re_1upa") == [(None, None)] * 3 + [(110, 120)]
    assert columns("deployment", "n_deployments", end="2024-06-01T11:20Z") == [(1, 1), (1, 1)]
    assert columns("deployment", start="2025-01-01T00:00Z", end="2025-01-01T01:00Z") == [(None,)]


def test_toothed_whales_are_counted_once_in_every_format(bench):
    plant(bench, {"2024-06-01 10:00": recording(tonal=[(0, 120)], clicks=[(60, 120)]), "2024-06-01 12:00": recording()})
    either = [row["tonal_or_clicks"] for row in bench.items("/hourly")]
    assert [each["detected_s"] for each in either] == [180, None, 0]
    for ours, theirs in zip(either, bench.items("/presence", class_="tonal,clicks"), strict=True):
        assert ours.items() <= theirs.items()
    assert bench.items("/hourly", class_="tonal")[0]["tonal_or_clicks"] is None

    rows = list(csv.DictReader(bench.http.get("/exports/hourly.csv").content.decode("utf-8-sig").splitlines()))
    table = pyarrow.parquet.read_table(io.BytesIO(bench.http.get("/exports/hourly.parquet").content))
    assert [row["tonal_or_clicks_status"] for row in rows] == ["detected", "no_effort", "not_detected"]
    assert table["tonal_or_clicks_detected_s"].to_pylist() == [180, None, 0]
    assert list(rows[0]) == [*table.column_names, "about"]
    assert all(re.fullmatch(r"[a-z]\w*", name) for name in rows[0])  # R would change any other


def test_patterns_by_month_join_years_and_follow_the_zone(bench):
    heard = recording(tonal=[(0, 300)])
    plant(bench, {"2023-01-31 18:20": heard, "2024-01-10 10:00": recording(600)})  # the first spans midnight in India
    rows = bench.items("/patterns", class_="tonal", by="month", timezone="Asia/Kolkata")
    assert [row["group"] for row in rows] == [str(month) for month in range(1, 13)]
    assert [(row["effort_s"], row["share"]) for row in rows[:3]] == [(1200, 0.25), (600, 0), (None, None)]


def test_patterns_give_dpm_and_weigh_detectability_by_effort(bench):
    quiet = {f"2024-01-0{day} 10:00": recording(tonal=[(0, 120), (900, 3)]) for day in range(1, 5)}
    plant(bench, quiet | {"2024-02-01 10:00": recording(noise_db=-85), "2024-02-02 10:00": recording(600)})
    january, february, march = bench.items("/patterns", class_="tonal", by="month")[:3]
    assert (january["dpm"], january["minutes_listened"], january["dpm_rate"]) == (12, 80, 0.15)
    assert january["positive_minutes"] == 8
    stormy, calm = (
        bench.items("/rates", class_="tonal", start=day, end=day)[0] for day in ("2024-02-01", "2024-02-02")
    )
    assert stormy["detectability"] < 0.7 < calm["detectability"]
    mean = (2 * stormy["detectability"] + calm["detectability"]) / 3
    assert (february["detectability"], march["detectability"]) == (pytest.approx(mean, abs=0.01), None)
    assert bench.items("/patterns", class_="vessel", by="month")[0]["detectability"] is None
