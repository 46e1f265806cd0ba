"""Every figure here is worked out by hand from the planted scores."""

import pytest

from tests.support.planted import MARGIN_DB, plant, recording

LONG = [(0, 300)]  # far more than false alarms give


def presence(bench, *fields, **parameters):
    rows = bench.items("/presence", **{"class_": "tonal"} | parameters)
    return [tuple(row[name] for name in fields) for row in rows]


@pytest.fixture
def morning(bench):
    """From 10:00: a long encounter, one stray frame, nothing recorded, a damaged file, a quiet hour."""
    recordings = {
        "2024-01-01 10:00": recording(tonal=[(60, 180)], clicks=[(180, 180)]),
        "2024-01-01 11:00": recording(tonal=[(600, 3)]),
        "2024-01-01 13:00": None,
        "2024-01-01 14:00": recording(),
    }
    plant(bench, recordings)
    return bench


def test_detected_not_detected_and_no_effort_are_told_apart(morning):
    assert presence(morning, "status", "effort_s", "detected_s", "minutes", "positive_minutes") == [
        ("detected", 1200, 180, 20, 3),
        ("not_detected", 1200, 3, 20, 0),
        ("no_effort", None, None, None, None),
        ("no_effort", None, None, None, None),
        ("not_detected", 1200, 0, 20, 0),
    ]
    for kind, start in (("day", "2024-01-01T00:00:00Z"), ("month", "2024-01-01T00:00:00Z")):
        fields = ("start", "status", "effort_s", "detected_s", "hours", "positive_hours", "positive_minutes")
        assert presence(morning, *fields, bin=kind) == [(start, "detected", 3600, 183, 3, 1, 3)]
    minutes = presence(morning, "status", bin="minute")
    assert [minutes.count((status,)) for status in ("detected", "not_detected", "no_effort")] == [3, 57, 200]
    (rate,) = morning.items("/rates", class_="tonal")
    assert (rate["bins"], rate["positive_bins"], rate["rate"]) == (3, 1, pytest.approx(1 / 3, abs=1e-6))


def test_either_class_is_counted_once_and_explained(morning):
    page = morning.get("/presence", class_="tonal,clicks", limit=1)
    assert [page["items"][0][name] for name in ("class", "detected_s", "positive_minutes")] == ["tonal,clicks", 300, 5]
    assert "porpoises not surveyed" in " ".join(page["notes"])
    assert [row["class"] for row in morning.get("/presence", limit=4)["items"]] == [
        "tonal",
        "clicks",
        "vessel",
        "tonal",
    ]


@pytest.mark.parametrize("path", ["/presence", "/rates", "/patterns", "/hourly", "/encounters"])
def test_every_answer_states_its_rule_and_that_the_model_is_unvalidated(morning, path):
    page = morning.get(path, min_detected_s=3)
    assert "3 s" in page["notes"][0] and "unvalidated" in page["notes"][1]
    assert {("3 s" in row["rule"], row["validation"]) for row in page["items"]} == {(True, "unvalidated")}


def test_the_user_can_change_the_rule(morning):
    assert presence(morning, "status", min_detected_s=3)[:2] == [("detected",), ("detected",)]
    assert presence(morning, "status", "evidence", "evidence_needed", "positive_minutes", min_detected_s=181)[0] == (
        "not_detected",
        180,
        181,
        0,
    )
    assert presence(morning, "status", "detected_s", min_detected_s=1201)[0] == ("too_short", 180)


def test_a_visit_is_detected_however_long_its_file_and_so_is_its_day(bench):
    lengths_s = {"10:00": 300, "11:00": 1200, "12:00": 3600}
    recordings = {f"2024-01-01 {time}": recording(each, tonal=[(60, 45, 0.9998)]) for time, each in lengths_s.items()}
    plant(bench, recordings | {f"2024-01-01 {hour}:00": recording() for hour in range(13, 20)})
    rows = presence(bench, "status", "evidence")
    assert rows[:3] == [("detected", rows[0][1])] * 3 and set(rows[3:]) == {("not_detected", 0)}
    assert presence(bench, "status", "evidence", bin="day") == presence(bench, "status", "evidence", bin="month")
    assert presence(bench, "status", "evidence", bin="day") == rows[:1]


def test_every_verdict_can_be_read_from_its_row(bench):
    recordings = {
        "2024-01-01 10:00": recording(tonal=[(0, 6), (300, 6), (600, 6), (900, 6)], clicks=[(6, 6), (420, 6)]),
        "2024-01-01 11:00": recording(3, tonal=[(0, 3)]),
        "2024-01-01 12:00": recording(tonal=[(0, 3)], clicks=[(300, 9)]),
    }
    plant(bench, recordings)
    fields = ("status", "detected_s", "evidence", "evidence_needed", "positive_minutes", "dpm", "minutes_listened")
    assert presence(bench, *fields, class_="tonal,clicks") == [
        ("not_detected", 36, 24, 30, 0, 5, 20),
        ("too_short", 3, 12, 30, 0, 1, 1),
        ("detected", 12, 36, 30, 1, 2, 20),
    ]
    fields = ("positive_hours", "hours", "dph", "hours_listened", "minutes", "dpm", "minutes_listened")
    assert presence(bench, *fields, class_="tonal,clicks", bin="day") == [(1, 2, 3, 3, 40, 8, 41)]
    assert presence(bench, "dpm", "dph", bin="minute")[:2] == [(1, None), (0, None)]
    assert [row["classes"]["clicks"]["dpm"] for row in bench.items("/hourly")] == [2, 0, 1]
    assert [row["start"][11:19] for row in bench.items("/encounters", class_="tonal,clicks")] == ["12:00:00"]


def test_evidence_beyond_the_period_asked_for_counts_though_it_is_another_deployments(bench):
    plant(bench, {"2024-01-01 23:59": recording(60, tonal=[(30, 6)])})
    plant(bench, {"2024-01-02 00:00": recording(60, tonal=[(15, 3)])}, "next")
    midnight, whole = "2024-01-02T00:00:00Z", presence(bench, "status", "evidence", "detected_s")
    assert whole == [("detected", 36, 6), ("detected", 36, 3)]
    assert presence(bench, "status", "evidence", "detected_s", end=midnight) == whole[:1]
    assert presence(bench, "status", "evidence", "detected_s", start=midnight) == whole[1:]
    assert [row["evidence"] for row in bench.items("/encounters", gap_s=0, start=midnight)] == [36]


def test_a_users_threshold_changes_what_is_detected_and_not_what_a_score_is_worth(bench):
    plant(bench, {"2024-01-01 10:00": recording(tonal=[(0, 9)]), "2024-01-01 11:00": recording(tonal=[(0, 45, 0.1)])})
    bench.change(thresholds={"tonal": 0.9999})
    assert presence(bench, "status", "evidence") == [("detected", 36), ("not_detected", 0)]
    bench.change(thresholds={"tonal": 0.001})
    assert presence(bench, "status", "evidence") == [("detected", 36), ("not_detected", 22.5)]


def test_a_period_and_the_in_water_period_cut_effort(morning):
    period = {"start": "2024-01-01T10:02:00Z", "end": "2024-01-01T11:05:00Z"}
    assert presence(morning, "effort_s", "detected_s", **period) == [(1080, 120), (300, 0)]
    assert presence(morning, "status", start="2025-01-01T00:00:00Z", end="2025-01-01T02:00:00Z") == [("no_effort",)] * 2
    morning.change(in_water_start="2024-01-01T10:03:00Z", in_water_end="2024-01-01T13:00:00Z")
    assert presence(morning, "effort_s", "detected_s") == [(1020, 60), (1200, 3)]


@pytest.mark.parametrize("path", ["/presence", "/hourly", "/encounters", "/levels", "/frames"])
def test_pages_of_any_size_give_the_same_rows(morning, path):
    plant(morning, {"2023-12-20 10:00": recording(60, tonal=[(0, 9)], clicks=[(0, 9)])}, "b", site="Stanton")
    plant(morning, {"2024-01-01 10:10": recording(60, tonal=[(0, 9)])}, "c", site="Stanton")
    whole = morning.items(path, limit=10_000)
    assert {row["site"] for row in whole} == {"Tolsta", "Stanton"}
    assert morning.items(path, limit=max(1, len(whole) // 7)) == whole


def test_overlapping_files_and_deployments_count_a_second_once(bench):
    plant(bench, {"2024-01-01 10:00": recording(tonal=[(900, 300)]), "2024-01-01 10:15": recording(tonal=LONG)})
    plant(bench, {"2024-01-01 10:18": recording(tonal=LONG)}, "second recorder")
    assert presence(bench, "effort_s", "detected_s", "positive_minutes") == [(38 * 60, 8 * 60, 8)]
    assert presence(bench, "effort_s", "detected_s", deployment=1) == [(35 * 60, 5 * 60)]


def test_a_class_that_could_not_be_heard_is_no_effort(bench):
    plant(bench, {"2024-01-01 10:00": recording(deaf=["clicks"])})
    assert presence(bench, "status", class_="clicks") == [("no_effort",)]
    assert bench.items("/rates", class_="clicks")[0]["rate"] is None


def test_a_whistle_across_midnight_is_one_encounter_in_two_days(bench):
    recordings = {"2024-01-01 23:59": recording(60, tonal=[(54, 6)]), "2024-01-02 00:00": recording(60, tonal=[(0, 6)])}
    plant(bench, recordings)
    (encounter,) = bench.items("/encounters", gap_s=0, start="2024-01-02T00:00:00Z")
    assert [encounter[name] for name in ("start", "end", "detected_s", "detections")] == [
        "2024-01-01T23:59:54Z",
        "2024-01-02T00:00:06Z",
        12,
        2,
    ]
    assert presence(bench, "detected_s", bin="hour") == presence(bench, "detected_s", bin="day") == [(6,), (6,)]
    assert presence(bench, "local_start", "detected_s", bin="day", timezone="+05:30") == [("2024-01-02T00:00:00", 12)]
    assert presence(bench, "start", timezone="Asia/Kathmandu") == [("2024-01-01T23:15:00Z",)]


def test_no_encounter_is_not_taken_for_absence_where_nobody_listened(morning):
    page = morning.get("/encounters", start="2025-01-01T00:00:00Z")
    assert (page["items"], "no effort" in page["notes"][-1]) == ([], True)


def test_a_period_of_centuries_costs_only_what_was_recorded(morning):
    morning.change(latitude=58, longitude=-6)
    centuries = {"start": "1900-01-01T00:00:00Z", "end": "2199-01-01T00:00:00Z"}
    for path, parameters in {"/patterns": {"by": "light"}, "/rates": {}, "/levels": {"bin": "minute"}}.items():
        assert morning.items(path, **parameters, **centuries) == morning.items(path, **parameters)


def test_the_gap_decides_what_is_one_encounter(morning):
    def encounters(**parameters):
        rows = morning.items("/encounters", class_="tonal,clicks", **parameters)
        return [(row["duration_s"], row["effort_s"], row["detected_s"], row["detections"]) for row in rows]

    assert encounters() == [(300, 300, 300, 2)]
    assert encounters(gap_s=3839, min_detected_s=0) == [(300, 300, 300, 2), (3, 3, 3, 1)]
    assert encounters(gap_s=3840) == [(4143, 1140 + 603, 303, 3)]


def test_a_day_has_25_hours_when_the_clocks_go_back(bench):
    plant(bench, {f"2024-10-27 0{hour}:00": recording(60) for hour in range(3)})
    lisbon = {"timezone": "Europe/Lisbon"}
    assert presence(bench, "start", "end", bin="day", **lisbon) == [("2024-10-26T23:00:00Z", "2024-10-28T00:00:00Z")]
    hours = presence(bench, "local_start", "utc_offset_h", **lisbon)
    assert [(start[11:], offset_h) for start, offset_h in hours] == [("01:00:00", 1), ("01:00:00", 0), ("02:00:00", 0)]
    assert [row["effort_s"] for row in bench.items("/patterns", class_="tonal", **lisbon)][:4] == [None, 120, 60, None]


def test_a_storm_is_masked_whether_or_not_anything_was_detected(bench):
    recordings = {f"2024-01-01 0{hour}:00": recording(tonal=LONG if hour < 2 else []) for hour in range(5)}
    recordings["2024-01-01 05:00"] = recording(noise_db=-85)
    recordings["2024-01-01 06:00"] = recording(noise_db=-85, tonal=[(3, 120)])
    plant(bench, recordings, calibration={"full_scale_db": 170})
    calm_db, storm_db = (pytest.approx(170 + each + MARGIN_DB, abs=0.5) for each in (-100, -85))
    rows = presence(bench, "floor_db", "floor_excess_db", "floor_unit", "masked", "status")
    assert rows[4:] == [
        (calm_db, 0, "dB re 1 uPa", False, "not_detected"),
        (storm_db, pytest.approx(15, abs=0.3), "dB re 1 uPa", True, "not_detected"),
        (storm_db, pytest.approx(15, abs=0.3), "dB re 1 uPa", True, "detected"),
    ]
    assert presence(bench, "masked", start="2024-01-01T05:00:00Z", bin="minute")[0] == (True,)
    assert presence(bench, "masked_hours", bin="day") == [(2,)]
    assert presence(bench, "masked", masked_db=16)[-1] == (False,)
    assert presence(bench, "masked", class_="vessel")[-1] == (None,)
    (rate,) = bench.items("/rates", class_="tonal")
    assert (rate["positive_bins"], rate["bins"], rate["masked_bins"], rate["unmasked_rate"]) == (3, 7, 2, 0.4)


@pytest.mark.parametrize(
    ("start", "timezone"), [("05:59:12", "UTC"), ("05:59:01", "UTC"), ("05:14:12", "Asia/Kathmandu")]
)
def test_the_last_seconds_of_a_stormy_file_are_masked_in_the_hour_that_they_run_into(bench, start, timezone):
    recordings = {f"2024-01-01 0{hour}:20": recording() for hour in range(4)}
    plant(bench, recordings | {f"2024-01-01 {start}": recording(60, noise_db=-85)})
    rows = presence(bench, "effort_s", "floor_excess_db", "masked", timezone=timezone)[-2:]
    assert [(pytest.approx(excess_db, abs=2), masked) for _, excess_db, masked in rows] == [(15, True)] * 2
    assert sum(effort_s for effort_s, *_ in rows) == 60


def test_patterns_are_divided_by_their_own_effort(bench):
    # At Greenwich on 20 March 2024 the sun rose at 06:02 and set at 18:14; civil dusk was at 18:47.
    recordings = {"2024-03-20 00:00": recording(600, tonal=LONG), "2024-03-20 12:00": recording(tonal=LONG)}
    recordings |= {"2024-03-20 18:04": recording(tonal=[(600, 120)]), "2024-03-21 00:00": recording(600)}
    plant(bench, recordings)
    assert "latitude" in bench.http.get("/patterns?by=light").json()["detail"]
    bench.change(latitude=51.4769, longitude=0)

    def pattern(by):
        rows = bench.items("/patterns", class_="tonal", by=by)
        return {row["group"]: (row["effort_s"], row["share"], row["rate"]) for row in rows if row["effort_s"]}

    assert pattern("hour") == {"0": (1200, 0.25, 0.25), "12": (1200, 0.25, 0.25), "18": (1200, 0.1, 0.1)}
    assert pattern("light") == {
        "night": (1200, 0.25, 0.25),
        "twilight": (600, 0.2, 0.2),
        "day": (1800, 0.166667, 0.166667),
    }


def test_the_hourly_table_sets_classes_and_noise_side_by_side(bench):
    recordings = {"2024-06-01 12:00": recording(vessel=LONG, band_db=-50), "2024-06-01 14:00": recording(tonal=LONG)}
    plant(bench, recordings, latitude=58, longitude=-6, calibration={"full_scale_db": 170})
    rows = bench.items("/hourly", low_hz=100, high_hz=800)  # ten bands, so 10 dB more than one
    assert [(row["hour"], row["light"], row["level_db_re_1upa"], row["level_dbfs"]) for row in rows] == [
        (12, "day", 130, None),
        (13, "day", None, None),
        (14, "day", 120, None),
    ]
    assert [[each["detected_s"] for each in row["classes"].values()] for row in rows] == [
        [0, 0, 300],
        [None] * 3,
        [300, 0, 0],
    ]
    assert "no conclusion about avoidance" in bench.get("/hourly")["notes"][-1]


def test_masked_hours_are_unknown_where_there_was_no_probe(bench):
    unprobed = recording(60)
    unprobed.segments[0].probes["level_db"] = float("nan")
    plant(bench, {"2024-01-01 10:00": unprobed})
    assert presence(bench, "hours", "masked", "masked_hours", bin="day") == [(1, None, None)]
