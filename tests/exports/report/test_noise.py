import csv

import numpy as np
import pytest

from tests.exports.report.test_report import MARKUP, figures, report, words
from tests.support.audio_files import encoded, write
from tests.support.planted import plant, recording

CALIBRATED = {"calibration": {"full_scale_db": 170}}


def rows_of(figure):
    return list(csv.DictReader(figure["csv"].splitlines()))


def test_months_and_years_have_the_figures_of_levels_and_each_band_its_own_share(bench):
    recordings = {f"2023-12-{day} 10:00": recording(3600, band_db=db) for day, db in ((10, -70), (11, -70), (12, -50))}
    recordings |= {"2024-02-01 10:00": recording(3600), "2024-02-02 10:00": recording(3600, band_db=-20)}
    unusable = [
        {"start": "2023-12-12T00:00:00Z", "end": "2023-12-13T00:00:00Z", "low_hz": 60, "high_hz": 65, "reason": MARKUP},
        {"start": "2024-02-02T00:00:00Z", "end": "2024-02-03T00:00:00Z", "reason": "service"},
    ]
    plant(bench, recordings, unusable=unusable, **CALIBRATED)
    page = report(bench)
    # December has 744 hours, and (2 x 10^10 + 10^12) / 3 is 115.3 dB.
    assert "2023-12 0.2% 100.0 100.0 100.0 100.0 0.4% 115.3 100.0 100.0 120.0" in words(page)
    assert "2024 <0.1% 110.0" in words(page) and "2024-01 " not in words(page).split("Underwater noise")[-1]
    assert f"60 to 65 Hz for 24 h ({MARKUP}); all frequencies for 11 h (service)." in words(page)
    assert MARKUP not in page

    table = {(row["period"], row["band_hz"]): row for row in rows_of(figures(page)["site-1-noise-by-month"])}
    assert float(table["2024-02", "63"]["measured_share"]) == pytest.approx(1 / (29 * 24), rel=1e-3)
    compared = 0
    for kind, digits in (("month", 7), ("year", 4)):
        for hz in ("63", "125"):
            for each in bench.items("/levels", bin=kind, statistic="mean,p5,median,p75", low_hz=hz, high_hz=hz):
                row, compared = table[each["start"][:digits], hz], compared + 1
                assert float(row[each["statistic"]]) == each["broadband_db"] == each["bands"][hz]
                assert float(row["measured_s"]) == each["broadband_s"]
    assert compared == 32


def test_levels_without_a_calibration_or_outside_a_curve_never_pass_for_pressures(bench):
    hour = {"2024-01-01 10:00": recording(60)}
    plant(bench, hour)
    assert "There are no calibrated levels" in words(report(bench))
    for folder, site, low_hz in (("b", "Tolsta", 100), ("c", "Rona", 100_000)):
        curve = [{"frequency_hz": hz, "full_scale_db": 170} for hz in (low_hz, 200_000)]
        plant(bench, hour, folder, site=site, calibration={"curve": curve})
    calibrated, rest = words(report(bench)).split("Uncalibrated levels")
    assert "Tolsta 2024 0% unusable or not calibrated <0.1% 110.0" in calibrated
    assert "-60.0" not in calibrated.split("Underwater noise")[-1]
    assert "deployment 1, uncalibrated By year and month, in dBFS" in rest and "2024-01 <0.1% -60.0" in rest
    assert "calibrated from 100 to 200,000 Hz by a curve of 2 points" in rest


def test_white_noise_has_its_known_density_and_clipping_is_counted(bench):
    noise = np.random.default_rng(0).standard_normal(60 * 4000) * 0.01
    for name, gain in (("000000", 1), ("000100", 1), ("000200", 100)):
        write(bench.folder / f"a_20240101_{name}.wav", encoded((noise * gain).clip(-1, 1), 4000, "WAV"))
    curve = [{"frequency_hz": 20, "full_scale_db": 170}, {"frequency_hz": 1020, "full_scale_db": 180}]
    bench.run(spectra="millidecade", calibration={"curve": curve})
    page = report(bench)
    assert "UTC minutes: 3, of which 1 clipped" in words(page)
    assert "UTC minutes: 2, of which 0 clipped" in words(report(bench, end="2024-01-01T00:02:20Z"))
    assert "Peaks are approximate" in words(page) and "may have been louder" not in words(page)
    assert words(page).split("2024-01 <0.1%")[1].split()[9] == "1"
    rows = rows_of(figures(page)["site-1-deployment-1-spectral-probability-density"])
    known = np.array([(row["frequency_hz"], row["median"]) for row in rows if row["median"]], float)
    assert known[0, 0] == 20 and 1017 < known[-1, 0] <= 1020
    # A variance of 10^-4 over 2000 Hz is -73.01 dBFS in each.
    assert np.mean(known[:, 1] - (170 + (known[:, 0] - 20) / 100)) == pytest.approx(-73.01, abs=0.1)
    bench.change(unusable=[{"start": "2024-01-01T00:02:00Z", "high_hz": 25, "reason": "strum"}])
    assert "may have been louder" in words(report(bench))


@pytest.mark.parametrize(
    "lacking",
    [
        CALIBRATED | {"unusable": [{"start": "2024-01-01T10:30:00Z", "low_hz": 60, "high_hz": 65, "reason": "strum"}]},
        {"calibration": {"curve": [{"frequency_hz": hz, "full_scale_db": 170} for hz in (100, 30_000)]}},
    ],
)
def test_a_recorder_that_lacks_a_band_takes_no_share_of_it(bench, lacking):
    plant(bench, {"2024-01-01 10:00": recording(1800), "2024-01-01 10:30": recording(1800, band_db=-40)}, **CALIBRATED)
    plant(bench, {"2024-01-01 10:30": recording(1800)}, "b", **lacking)
    # At 63 Hz, half the hour at 110 dB and half at 130. At 125 Hz the second recorder has a quarter, at 110.
    for kind in ("hour", "all"):
        (row,) = bench.items("/levels", bin=kind, low_hz=63, high_hz=63)
        assert (row["broadband_db"], row["broadband_s"]) == (127.03, 3600)
        assert (row["bands"]["63"], row["bands"]["125"], row["measured_s"]) == (127.03, 124.11, 3600)
    (hour,) = bench.items("/hourly")
    assert (hour["level_63hz_db_re_1upa"], hour["level_125hz_db_re_1upa"]) == (127.03, 124.11)
    month = next(row for row in rows_of(figures(report(bench))["site-1-noise-by-month"]) if row["band_hz"] == "63")
    assert (float(month["mean"]), float(month["measured_s"])) == (127.03, 3600)
    assert float(month["median"]) == 120  # between the two halves


def test_overlapping_recorders_weigh_once_in_percentiles_and_counts_of_minutes(bench):
    loud = {"2024-01-01 11:00": recording(120, band_db=-50)}
    plant(bench, {"2024-01-01 10:00": recording(180, band_db=-70)} | loud, **CALIBRATED)
    plant(bench, loud, "beside it", **CALIBRATED)
    month = rows_of(figures(report(bench))["site-1-noise-by-month"])[0]
    assert (float(month["median"]), list(month.values())[-1]) == (100, "5")  # all five unchecked for clipping
