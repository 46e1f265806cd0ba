import numpy as np
import pytest
from sqlalchemy import text

from tests.support.audio_files import encoded, write
from tests.support.planted import plant, recording
from tests.support.scenes import scene

CALIBRATED = {"calibration": {"full_scale_db": 170}}


def sine(peak, duration_s=6):
    return peak * np.sin(2 * np.pi * 1000 * np.arange(duration_s * 48_000) / 48_000)


@pytest.mark.parametrize("subtype", ["PCM_16", "PCM_24"])
def test_a_whole_job_gives_the_check_values_and_follows_a_new_calibration(bench, subtype):
    write(bench.folder / "a_20240101_000000.wav", encoded(sine(0.1), 48_000, "WAV", subtype))
    write(bench.folder / "a_20240101_010000.wav", encoded(sine(0.9999), 48_000, "WAV", subtype))
    bench.run()

    def levels():
        return [(row["unit"], row["bands"]["1000"], row["broadband_db"]) for row in bench.items("/levels")]

    assert levels()[0] == ("dBFS", -23.01, -23.01)
    assert "no calibration" in bench.get("/levels")["notes"][0]
    bench.change(calibration={"full_scale_db": 176})
    assert levels()[0] == ("dB re 1 uPa", 152.99, 152.99)
    bench.change(calibration={"sensitivity_db": -170, "peak_to_peak_volts": 3})
    assert levels()[1] == ("dB re 1 uPa", 170.51, 170.51)


def test_skipped_tones_leave_no_level_and_silence_has_none(bench):
    samples = np.random.default_rng(0).standard_normal(60 * 48_000) * 1e-3
    samples[: 5 * 48_000] += sine(0.5, 5)
    write(bench.folder / "a_20240101_000000.wav", encoded(samples, 48_000, "WAV"))
    write(bench.folder / "a_20240101_010000.wav", encoded(np.zeros(48_000 * 9), 48_000, "WAV"))
    bench.run()
    assert bench.items("/levels", bin="minute")[0]["broadband_db"] > -21
    bench.change(skip_s=5)
    (minute,) = bench.items("/levels", bin="minute")
    assert (minute["start"], minute["measured_s"]) == ("2024-01-01T00:00:06Z", 54)
    assert minute["broadband_db"] == pytest.approx(-60.3, abs=0.1)


def test_means_are_of_power_and_percentiles_of_minutes(bench):
    plant(
        bench,
        {"2024-01-01 10:00": recording(180, band_db=-70), "2024-01-01 11:00": recording(60, band_db=-50)},
        **CALIBRATED,
    )
    rows = bench.items("/levels", bin="all", statistic="mean,median,p90,p100", low_hz=10, high_hz=80)
    # (3 x 10^10 + 10^12) / 4 is 114.11 dB; the 90th percentile is 0.7 of the way from the third minute to the fourth.
    assert [(row["statistic"], row["bands"]["63"], row["broadband_db"]) for row in rows] == [
        ("mean", 114.11, 124.11),
        ("median", 100, 110),
        ("p90", 114, 124),
        ("p100", 120, 130),
    ]
    assert (rows[0]["measured_s"], rows[0]["low_hz"], rows[0]["high_hz"]) == (240, 8.9, 89.1)
    assert [row["start"][11:16] for row in bench.items("/levels", bin="minute")] == ["10:00", "10:01", "10:02", "11:00"]
    assert [row["bands"]["63"] for row in bench.items("/levels", start="2024-01-01T10:30:00Z", bin="month")] == [120]


def test_no_page_repeats_or_loses_a_row_where_recorders_come_and_go(bench):
    for folder, days, fields in (
        ("a", range(1, 4), CALIBRATED),
        ("b", range(1, 11), {}),
        ("c", range(4, 11), CALIBRATED),
    ):
        plant(bench, {f"2024-01-{day:02} 10:00": recording(60) for day in days}, folder, **fields)
    whole = bench.items("/levels", bin="day")
    assert len(whole) == 20
    for limit in (1, 7, 8):
        assert bench.items("/levels", bin="day", limit=limit) == whole


def test_a_whole_period_takes_in_every_month(bench):
    plant(bench, {f"2024-{month:02}-01 10:00": recording(60, band_db=-month * 10) for month in (1, 2, 7)})
    rows = bench.items("/levels", bin="all", statistic="mean,median,p0")
    assert [(row["measured_s"], row["bands"]["63"]) for row in rows] == [(180, -14.36), (180, -20), (180, -70)]


def test_calibrated_levels_pool_and_dbfs_never_does(bench):
    plant(bench, {"2024-01-01 10:00": recording(60, band_db=-70)}, "a", **CALIBRATED)
    plant(bench, {"2024-01-01 10:01": recording(60, band_db=-80)}, "b", calibration={"full_scale_db": 180})
    plant(bench, {"2024-01-01 10:00": recording(60, band_db=-50)}, "same time", **CALIBRATED)
    plant(bench, {"2024-01-01 10:02": recording(60, band_db=-40)}, "c")
    plant(bench, {"2024-01-01 10:03": recording(60, band_db=-30)}, "d")
    assert [
        (row["unit"], row["deployment"], row["measured_s"], row["bands"]["63"]) for row in bench.items("/levels")
    ] == [
        ("dB re 1 uPa", None, 120, 114.11),  # the two that overlap have half a minute each
        ("dBFS", 4, 60, -40),
        ("dBFS", 5, 60, -30),
    ]


def test_mixed_rates_share_one_broadband_and_lack_the_bands_that_they_cannot_hold(bench):
    scene(bench.folder / "a_20240101_000000.wav", 3, rate_hz=8000)
    scene(bench.folder / "a_20240101_010000.wav", 3, rate_hz=96_000)
    bench.run()
    slow, fast = bench.items("/levels")
    assert slow["high_hz"] == fast["high_hz"] == 3548.1
    assert (slow["bands"]["40000"], fast["bands"]["40000"] < -50) == (None, True)
    assert bench.items("/levels", start="2024-01-01T01:00:00Z")[0]["high_hz"] == 44668.4
    assert [row["broadband_db"] is None for row in bench.items("/levels", high_hz=20_000)] == [True, False]


@pytest.mark.parametrize("bin", ["hour", "all"])
def test_exceedance_levels_count_down_from_the_loudest(bench, bin):
    plant(bench, {f"2024-01-01 10:0{minute}": recording(60, band_db=-70 + 10 * minute) for minute in range(3)})
    page = bench.get("/levels", bin=bin, statistic="MAX,l95,p5,L5,L50")
    found = [(row["statistic"], row["bands"]["63"]) for row in page["items"]]
    assert found == [("max", -50), ("L95", -69), ("p5", -69), ("L5", -51), ("L50", -60)]
    assert "L95 is exceeded in 95% of the minutes, and is the same as p5." in page["notes"][-1]
    assert bench.http.get("/levels?statistic=L101").status_code == 422


def test_clipping_is_flagged_and_noted_while_it_counts(bench):
    write(bench.folder / "a_20240101_000000.wav", encoded(sine(0.1), 48_000, "WAV"))
    write(
        bench.folder / "a_20240101_000100.wav",
        encoded(np.append(sine(1.01, 3).clip(-1, 1), sine(0.01, 3)), 48_000, "WAV"),
    )
    bench.run(**CALIBRATED)

    def figures(bin):
        page = bench.get("/levels", bin=bin)
        return [(row["peak_db"], row["clipped_share"]) for row in page["items"]], "clipped" in " ".join(page["notes"])

    # In the loud half, six of each wave's 48 samples are clipped.
    assert figures("minute") == ([(150, 0), (170, 0.06250)], True)
    assert figures("hour") == figures("all") == ([(170, 0.03125)], True)
    assert ["clipped" in each["flags"] for each in bench.items("/recordings")] == [False, True]
    bench.change(skip_s=3)
    assert figures("minute") == ([(150, 0), (130, 0)], False)
    bench.change(unusable=[{"high_hz": 5, "reason": "swell"}])
    assert figures("all")[0] == [(None, 0)]


def test_earlier_levels_have_no_peaks_until_a_user_asks_for_them(bench):
    write(bench.folder / "a_20240101_000000.wav", encoded(sine(2, 3).clip(-1, 1), 48_000, "WAV"))
    bench.run()
    with bench.database.begin() as session:
        session.execute(text("UPDATE sound_levels SET peaks = NULL, clipped = false, version = 2"))
        session.execute(text("UPDATE analyses SET flags = '{}'"))
    bench.post()
    assert bench.work() == 1, "the scan alone"
    page = bench.get("/levels")
    assert (page["items"][0]["peak_db"], page["items"][0]["clipped_share"]) == (None, None)
    assert "--analyse-again" in page["notes"][-1]
    bench.change(analyse_again="*")
    assert (bench.items("/levels")[0]["peak_db"], bench.items("/recordings")[0]["flags"][0]) == (0, "clipped")


@pytest.mark.parametrize("bin", ["day", "all"])
def test_a_minute_that_two_recorders_measured_is_ranked_once(bench, bin):
    def levels():
        rows = bench.items("/levels", bin=bin, statistic="p0,p5,median,p70,p90,max")
        return [(row["bands"]["63"], row["broadband_db"]) for row in rows]

    loud = {"2024-01-01 11:00": recording(120, band_db=-50)}
    plant(bench, {"2024-01-01 10:00": recording(180, band_db=-70)} | loud, **CALIBRATED)
    alone = levels()
    assert [level for level, _ in alone] == [100, 100, 100, 116, 120, 120]
    plant(bench, loud, "beside it", **CALIBRATED)
    assert levels() == alone
