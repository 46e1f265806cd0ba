"""Floors, masking and detectability from planted probes, which need MARGIN_DB over the noise."""

import numpy as np
import pytest
from sqlalchemy import update

from seasift.store.facts import unpack_probes
from seasift.store.tables import FrameScores, Summary
from tests.support.planted import MARGIN_DB, plant, recording

CALIBRATED = {"calibration": {"full_scale_db": 170}}


def hours(day, *recordings):
    return {f"{day} {hour:02}:00": each for hour, each in enumerate(recordings)}


def column(bench, name, **parameters):
    return [row[name] for row in bench.items("/presence", **{"class_": "tonal"} | parameters) if row["effort_s"]]


def test_a_noisy_winter_is_masked_beside_the_sites_summer_whatever_is_asked(bench):
    plant(bench, hours("2024-06-01", recording(), recording()), "summer", **CALIBRATED)
    # It reads the same in dBFS, on a recorder with 20 dB less gain.
    plant(bench, hours("2024-12-01", *[recording()] * 6), "winter", calibration={"full_scale_db": 190})
    plant(bench, hours("2025-01-01", recording(noise_db=-130), recording(noise_db=-115)), "uncalibrated")
    assert column(bench, "masked", bin="day") == [False, True, True]
    assert column(bench, "masking_reference", bin="day") == ["site", "site", "deployment"]
    for asked in ({"deployment": 2}, {"start": "2024-12-01T00:00:00Z", "end": "2024-12-02T00:00:00Z"}):
        assert column(bench, "floor_excess_db", **asked) == [20] * 6
        assert column(bench, "detectability", **asked) == [0.333] * 6
    assert column(bench, "floor_excess_db", deployment=3) == [0, 15]
    assert any("No calibration for deployment 3:" in note for note in bench.get("/rates")["notes"])
    assert not any("calibrat" in note for note in bench.get("/rates", deployment=2)["notes"])


def test_frames_that_are_no_effort_set_no_floor(bench):
    dying = recording()
    (segment,) = dying.segments
    segment.scores[100:], segment.probes["noise_db"][segment.probes["frame"] >= 100] = np.nan, -150
    plant(bench, hours("2024-01-01", recording(), dying, recording(noise_db=-300)))
    assert column(bench, "floor_excess_db") == [0, 0, None]


def test_animals_mask_neither_their_own_class_nor_the_other(bench):
    def chorus(sea_db):
        # One frame in it is missed, and its probe with it.
        planted = recording(noise_db=-50, tonal=[(0, 600), (603, 597)])
        probes = planted.segments[0].probes
        probes["low_band_db"] += sea_db + 50
        probes["score"] = 0
        return planted

    calm = recording()
    calm.segments[0].probes["level_db"][[6, 7, 14, 15]] = np.nan  # rows that only note the noise
    plant(bench, hours("2024-01-01", calm, chorus(-100), chorus(-85)))
    for name in ("tonal", "clicks"):
        assert column(bench, "floor_excess_db", class_=name) == [0, 0, 15]


def test_pulses_cost_what_their_probes_show_for_as_long_as_they_last(bench):
    def pulsed(n_rows, loss_db):
        planted = recording()
        probes = planted.segments[0].probes[:n_rows]
        probes["pulse_db"], probes["level_db"] = 20, probes["level_db"] + loss_db
        return planted

    plant(bench, hours("2024-01-01", recording(), pulsed(8, 18), pulsed(4, 18), pulsed(8, 0)))
    assert column(bench, "detectability") == pytest.approx([1, 0.4, 0.7, 1], abs=0.03)
    assert column(bench, "masked") == [False, True, True, False]


def test_pulses_that_pass_for_doubtful_clicks_still_mask_whistles(bench):
    pulsed = recording(clicks=[(start_s + 3, 147, 0.8) for start_s in range(0, 1200, 150)])
    probes = pulsed.segments[0].probes
    probes["pulse_db"], probes["level_db"] = 20, probes["level_db"] + 18
    plant(bench, hours("2024-01-01", recording(), pulsed), thresholds={"clicks": 0.7})
    assert column(bench, "masked") == [False, True]


@pytest.mark.parametrize(("duty_cycle", "masked"), [(0.3, True), (0.03, False), (np.nan, False)])
def test_sure_clicks_mask_whistles_only_if_they_fill_more_time_than_clicks_can(bench, duty_cycle, masked):
    pulsed = recording(clicks=[(0, 1200)])
    probes = pulsed.segments[0].probes[:8]
    probes["pulse_db"], probes["level_db"], probes["duty_cycle"] = 20, probes["level_db"] + 18, duty_cycle
    plant(bench, hours("2024-01-01", recording(), pulsed))
    assert column(bench, "masked") == [False, masked]


def test_a_deployment_without_probes_borrows_the_sites_margin_or_has_a_note(bench):
    def notes():
        return [note[:56] for note in bench.get("/rates", class_="tonal")["notes"] if "no floor" in note]

    ship = hours("2024-07-01", recording(noise_db=-80, clicks=[(0, 1200)]))
    plant(bench, ship, "ship", **CALIBRATED)
    assert column(bench, "masked") == [None]
    assert notes() == ["Deployment 1 has no floor for tonal in about 100% of its"]
    calm = recording()
    calm.segments[0].probes["level_db"][[6, 7]] = np.nan  # rows that only note the noise
    plant(bench, hours("2024-06-01", calm), "calm", **CALIBRATED)
    assert column(bench, "floor_excess_db") == pytest.approx([0, 20], abs=0.5)
    assert not notes()


def test_one_classs_figure_never_stands_for_two_that_were_listened_for(bench):
    files = [recording(), recording(noise_db=-80), recording(deaf=["clicks"])]
    for each in files:
        row = each.segments[0].rows["frame_scores"]
        row["probes"] = row["probes"][:8]
    plant(bench, hours("2024-01-01", *files))
    assert column(bench, "masked", class_="tonal,clicks") == [None, True, False]
    assert column(bench, "detectability", class_="tonal,clicks") == [None, None, pytest.approx(1, abs=0.01)]
    assert any("no floor for clicks" in note for note in bench.get("/presence")["notes"])


def test_a_small_deployment_leans_on_those_with_its_model_and_threshold(bench):
    def unlucky():
        planted = recording(150)  # one probe of each class
        planted.segments[0].probes["level_db"] += 4  # missed, though 2 dB over what is needed
        return planted

    plant(bench, hours("2024-01-01", recording(), recording()), "large", **CALIBRATED)
    plant(bench, hours("2024-02-01", unlucky()), "alike", **CALIBRATED)
    plant(bench, hours("2024-03-01", unlucky()), "stricter", thresholds={"tonal": 0.9999}, **CALIBRATED)
    *_, alike_db, stricter_db = column(bench, "floor_excess_db")
    assert alike_db < 4 < stricter_db


def test_probes_stored_without_the_lulls_and_the_duty_cycle_are_read():
    layout = [("frame", "<u4"), ("column", "u1"), ("three", "<f4", 3), ("two", "<f2", 2)]
    stored = b"\xff" * 4 + np.array([(7, 1, (-100, -76, 0.5), (2, 10))], layout).tobytes()
    np.testing.assert_array_equal(unpack_probes(stored).tolist(), [(7, 1, -100, -76, 0.5, 2, 10, np.nan, np.nan)])


def test_whistles_and_clicks_floors_never_share_a_column(bench):
    planted = recording()
    planted.segments[0].probes["level_db"][8:] += 30
    plant(bench, hours("2024-01-01", planted))

    def floors(**parameters):
        rows = bench.items("/presence", **parameters)
        return [(row["floor_db"], row["tonal_floor_db"], row["clicks_floor_db"]) for row in rows]

    whistles_db, clicks_db = (pytest.approx(each, abs=0.3) for each in (-76, -46))
    assert floors(class_="clicks") == [(clicks_db, None, clicks_db)]
    assert floors(class_="tonal,clicks") == [(None, whistles_db, clicks_db)]
    assert floors() == [(None, whistles_db, None), (None, None, clicks_db), (None, None, None)]
    classes = bench.items("/hourly")[0]["classes"]
    assert (classes["tonal"]["floor_db"], classes["clicks"]["floor_db"]) == (whistles_db, clicks_db)


def test_detectability_is_a_mean_over_effort_and_classes_and_corrects_the_rate(bench):
    noisy = recording(600, noise_db=-85, tonal=[(60, 60)])
    noisy.segments[0].probes[4:] = recording(600).segments[0].probes[4:]  # clicks are not hidden
    plant(bench, hours("2024-01-01", recording(tonal=[(60, 240)]), noisy))
    assert column(bench, "detectability") == pytest.approx([1, 0.5], abs=0.02)
    assert column(bench, "detectability", class_="tonal,clicks") == pytest.approx([1, 0.75], abs=0.02)
    assert column(bench, "detectability", class_="tonal,vessel") == [None, None]
    assert column(bench, "detectability", bin="month") == pytest.approx([5 / 6], abs=0.01)
    assert bench.items("/hourly")[1]["classes"]["tonal"]["detectability"] == column(bench, "detectability")[1]
    (rate,) = bench.items("/rates", class_="tonal", bin="minute")
    assert [rate[name] for name in ("dpm", "minutes_listened", "dph", "hours_listened")] == [5, 30, 2, 2]
    figures = [rate[name] for name in ("rate", "detectability", "corrected_rate", "corrected_share")]
    assert figures == pytest.approx([5 / 30, 5 / 6, 0.2, 0.2], abs=0.01)


def test_probes_and_results_stored_without_the_pulses_and_the_low_band_give_floors(bench):
    plant(bench, hours("2024-01-01", recording(), recording(), recording(tonal=[(0, 1200)])))
    probe = [("frame", "<u4"), ("column", "u1"), ("noise_db", "<f4"), ("level_db", "<f4"), ("score", "<f4")]
    layout = [("time_us", "<i8"), ("noise_db", "<f4"), ("margin_db", "<f4"), ("heard", "?")]
    margins_db = [np.nan, MARGIN_DB - 2, MARGIN_DB + 2]
    with bench.database.begin() as session:
        for hour, noise_db in enumerate([-110, -100, -60]):
            time_us = (1_704_067_200 + 3600 * hour) * 10**6
            probes = np.array([(0, 0, noise_db, noise_db + each, each > MARGIN_DB) for each in margins_db], probe)
            probe_results = np.array([(time_us, noise_db, each, each > MARGIN_DB) for each in margins_db], layout)
            for table, values in ((FrameScores, {"probes": probes}), (Summary, {"probe_results": probe_results})):
                packed = {name: rows.tobytes() for name, rows in values.items()}
                session.execute(update(table).where(table.analysis_id == hour + 1).values(packed))
    assert column(bench, "floor_db") == pytest.approx([-86, -76, -36], abs=0.3)
    bench.change(skip_s=0, latitude=58, longitude=-6, thresholds={"tonal": 0.9})
    # Derived again, the hour that is all whistles takes the deployment's usual noise.
    assert column(bench, "floor_db") == pytest.approx([-86, -76, -81], abs=0.3)


def test_an_uncalibrated_neighbour_does_not_unmask_a_calibrated_recorder(bench):
    plant(bench, hours("2024-01-01", recording(), recording(), recording(noise_db=-80)), "known", **CALIBRATED)
    plant(bench, {"2024-01-01 02:10": recording(600, noise_db=-80)}, "unknown")
    assert column(bench, "masked") == [False, False, True]
    assert column(bench, "masking_reference") == ["site"] * 3
