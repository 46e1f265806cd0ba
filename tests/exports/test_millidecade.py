import io
import json
import zipfile

import numpy as np
import pytest
from sqlalchemy import text
from typer.testing import CliRunner

from seasift.acoustics.models.model import Model
from seasift.acoustics.spectra.bands import count_bands
from seasift.inputs.deployment_sheet.reading import read_sheet
from seasift.services.jobs.kinds import claim_next
from seasift_cli.main import app
from tests.support.audio_files import noise, write_wav
from tests.support.in_process import InProcess
from tests.support.spectra import days_in, exported_days, plain_db

RATE_HZ = 2000
ON = {"spectra": "millidecade", "calibration": {"full_scale_db": 170}}


def record(bench, clock, samples, rate_hz=RATE_HZ, day="20240101"):
    write_wav(bench.folder / f"a_{day}_{clock}.wav", samples, rate_hz)
    return np.round(samples * 32768) / 32768


def sea(seconds, seed=0, rate_hz=RATE_HZ):
    return np.random.default_rng(seed).normal(0, 0.01, round(seconds * rate_hz))


def the_day(bench, **parameters):
    (day,) = exported_days(bench, **parameters).values()
    return day


def efforts(day):
    heard = day.effort[day.effort > 0]
    return dict(zip(heard.time.dt.strftime("%H:%M").values, heard.values.tolist(), strict=True))


def test_a_day_has_the_layout_the_levels_and_the_description(bench):
    samples = record(bench, "100020", sea(110))
    described = {"project": "Minch =1+1 é", "organisation": "SAMS", "licence": "CC-BY", "water_depth_m": 80}
    bench.run(latitude=58.4, longitude=-6, site="Loch/Ewe", **described, **ON)
    ((name, day),) = exported_days(bench).items()
    assert name == "Loch_Ewe_1/Loch_Ewe_1_20240101.nc"
    assert {name: (str(each.dtype), each.dims) for name, each in day.data_vars.items()} == {
        "psd": ("float32", ("time", "frequency")),
        "effort": ("float32", ("time",)),
        "sensitivity": ("float32", ("frequency",)),
        "quality_flag": ("int8", ("time", "frequency")),
    }
    assert (day.psd.shape, str(day.time.values[0])[:19]) == ((1440, count_bands(RATE_HZ)), "2024-01-01T00:00:00")
    assert efforts(day) == {"10:00": 40, "10:01": 60, "10:02": 10}
    for minute, (first_s, last_s) in {600: (0, 40), 601: (40, 100), 602: (100, 110)}.items():
        expected_db = plain_db(samples[first_s * RATE_HZ : last_s * RATE_HZ], RATE_HZ) + 170
        assert np.abs(day.psd.values[minute] - expected_db).max() < 0.006
    assert (day.sensitivity == -170).all() and int(day.psd.notnull().any("frequency").sum()) == 3
    assert day.quality_flag.values[599:603, 1:3].tolist() == [[4, 4], [3, 1], [3, 1], [3, 3]]
    assert [day.attrs[name] for name in ("project", "institution", "license", "water_depth_m")] == [*described.values()]
    assert day.attrs["geospatial_bounds"] == "POINT (58.4 -6.0)"


def test_the_instrument_has_the_serial_of_the_files_or_else_the_users(bench):
    write_wav(bench.folder / "5001.240101100000.wav", sea(6), RATE_HZ)
    write_wav(bench.root / "other" / "a_20240102_100000.wav", sea(6, 1), RATE_HZ)
    bench.run(recorder_type="SoundTrap", **ON)
    bench.run(bench.root / "other", recorder_serial="77", **ON)
    assert [day.attrs["instrument"] for day in exported_days(bench).values()] == ["SoundTrap 5001", "77"]


def test_a_minute_is_whole_across_files_and_overlaps_count_once(bench):
    first, second = record(bench, "235820", sea(60)), record(bench, "235920", sea(60, 1) * 3)
    record(bench, "000010", sea(30, 2), day="20240102")
    bench.run(**ON)
    before, after = exported_days(bench).values()
    assert (efforts(before), efforts(after)) == ({"23:58": 40, "23:59": 60}, {"00:00": 40})
    joined_db = plain_db(np.append(first[40 * RATE_HZ :], second[: 40 * RATE_HZ]), RATE_HZ) + 170
    assert np.abs(before.psd.values[-1] - joined_db).mean() < 0.05  # all but the window across the join
    assert efforts(the_day(bench, start="2024-01-01T23:59:00Z", end="2024-01-02T00:00:00Z")) == {"23:59": 60}


def test_a_later_correction_of_the_clock_needs_no_audio(bench):
    samples = sea(120)
    samples[62 * RATE_HZ : 64 * RATE_HZ] *= 10
    samples = record(bench, "100000", samples)
    bench.run(**ON)
    original = the_day(bench)
    (bench.folder / "a_20240101_100000.wav").unlink()

    bench.change(timezone="+01:00")
    assert np.array_equal(the_day(bench).psd.values[540:542], original.psd.values[600:602])
    bench.change(timezone="UTC", clock_offset_s=30)
    day = the_day(bench)
    assert efforts(day) == {"09:59": 30, "10:00": 60, "10:01": 30} and "comment" not in day.attrs
    assert np.abs(day.psd.values[600] - plain_db(samples[30 * RATE_HZ : 90 * RATE_HZ], RATE_HZ) - 170).mean() < 0.05

    bench.change(clock_offset_s=5)
    day = the_day(bench)
    assert efforts(day) == {"09:59": 5, "10:00": 60, "10:01": 55}
    assert "share up to 15 s" in day.attrs["comment"]
    energies = [float((10 ** (each.psd[:, 50:] / 10) * each.effort).sum()) for each in (day, original)]
    assert energies[0] == pytest.approx(energies[1], rel=0.01)


def test_a_clock_that_is_corrected_first_gives_exact_minutes(bench):
    samples = record(bench, "100000", sea(70))
    bench.run(clock_offset_s=7.3, **ON)
    expected_db = plain_db(samples[14_600:134_600], RATE_HZ) + 170
    assert np.abs(the_day(bench).psd.values[600] - expected_db).max() < 0.006

    bench.change(clock_offset_s=1.1, analyse_again="*")
    expected_db = plain_db(samples[2200:122_200], RATE_HZ) + 170
    assert np.abs(the_day(bench).psd.values[600] - expected_db).max() < 0.006


def test_skipped_dry_and_unusable_time_is_left_out(bench):
    samples = sea(180)
    for first_s, last_s in ((0, 5), (90, 92), (166, 180)):
        samples[first_s * RATE_HZ : last_s * RATE_HZ] *= 15
    record(bench, "100000", samples)
    bench.run(**ON)
    assert (the_day(bench).psd[600:603].mean("frequency") > 105).all()
    unusable = [
        {"start": "2024-01-01T10:01:30Z", "end": "2024-01-01T10:01:32Z", "reason": "divers"},
        {"start": "2024-01-01T10:02:00Z", "low_hz": 20, "high_hz": 30, "reason": "strum"},
    ]
    bench.change(skip_s=5, in_water_end="2024-01-01T10:02:46Z", unusable=unusable)
    day = the_day(bench)
    assert efforts(day) == {"10:00": 54, "10:01": 30, "10:02": 45}
    assert day.psd[600:603].mean("frequency").values == pytest.approx(100, abs=0.2)
    assert np.flatnonzero(day.psd[602].isnull()).tolist() == list(range(20, 31))
    assert day.quality_flag.values[600:603, 25].tolist() == [1, 1, 4]
    assert "divers; strum" in day.attrs["comment"]


def test_clipping_dropouts_dead_sensors_and_the_curves_range_show(bench):
    clipped, broken = sea(60), sea(60, 1)
    clipped[50_000:51_000] *= 200
    broken[20 * RATE_HZ : 30 * RATE_HZ] = 0
    record(bench, "100000", clipped)
    record(bench, "100100", broken)
    record(bench, "100200", np.random.default_rng(0).normal(0, 4e-5, 9 * 48_000), 48_000)
    curve = [{"frequency_hz": 10, "full_scale_db": 180}, {"frequency_hz": 410, "full_scale_db": 170}]
    bench.run(spectra="millidecade", calibration={"curve": curve})
    day = the_day(bench)
    assert bench.recordings()["a_20240101_100200.wav"]["flags"] == ["dead_sensor"]
    assert efforts(day) == {"10:00": 60, "10:01": pytest.approx(49.5, abs=0.1)}
    assert day.quality_flag.values[600:602, [9, 10, 410, 411]].tolist() == [[4, 3, 3, 4], [4, 1, 1, 4]]
    assert day.sensitivity.values[[9, 210]] == pytest.approx([np.nan, -175], nan_ok=True)
    assert float((day.psd[601] + day.sensitivity).mean()) == pytest.approx(-70, abs=0.1)


def test_a_day_with_two_rates_has_the_bands_of_the_higher(bench):
    low = record(bench, "100000", sea(10))
    record(bench, "110000", sea(10, 1, 8000), 8000)
    bench.run(**ON)
    psd, n_whole = the_day(bench).psd.values, count_bands(RATE_HZ) - 1
    assert psd.shape[1] == count_bands(8000) and np.isfinite(psd[660]).all() and np.isnan(psd[600, n_whole:]).all()
    assert np.abs(psd[600, :n_whole] - plain_db(low, RATE_HZ)[:n_whole] - 170).max() < 0.006


def test_with_no_calibration_nothing_passes_for_sound_pressure(bench):
    record(bench, "100000", noise(40, RATE_HZ))
    bench.run(spectra="millidecade")
    ((name, day),) = exported_days(bench).items()
    assert "uncalibrated" in name and set(day.data_vars) == {"psd_dbfs", "effort", "quality_flag"}
    assert "Pa" not in str([day.attrs, *(each.attrs for each in day.variables.values())])
    assert int(day.quality_flag.min()) == 2


def test_turning_it_on_fetches_spectra_alone_and_turning_it_off_keeps_them(bench, monkeypatch):
    record(bench, "100000", sea(30))
    bench.run(calibration=ON["calibration"])
    refusal = bench.http.get("/exports/millidecade.zip")
    assert refusal.status_code == 422 and "spectra to millidecade" in refusal.text
    (before,) = bench.items("/spectra")
    assert (before["switched_on"], before["files_to_fetch"], before["bytes_to_read"]) == (False, 1, 120_044)
    assert before["time"]["expected_s"] > 0

    with monkeypatch.context() as patch:
        patch.setattr(Model, "_run_graph", lambda *_: pytest.fail("The model ran."))
        patch.setattr(Model, "load", Model.open_unchecked)  # loading it checks it on a known signal
        bench.http.patch("/deployments/1", json={"spectra": "millidecade"})
        bench.work(at_most=1)
        assert (bench.job()["files"]["pending"], bench.items("/spectra")[0]["fetching"]) == (1, True)
        with bench.database.begin() as session:
            claim = claim_next(session, 45)
        InProcess().analyse(bench, claim)
    assert bench.job()["state"] == "done"
    with bench.database() as session:
        stored = session.scalar(text("SELECT length(pieces) + length(levels) FROM spectra"))
    assert before["bytes_to_store"] == pytest.approx(stored, rel=0.1)

    record(bench, "110000", sea(30, 1))
    bench.run(spectra=None)
    assert efforts(the_day(bench)) == {"10:00": 30}
    with zipfile.ZipFile(io.BytesIO(bench.http.get("/exports/millidecade.zip").content)) as archive:
        assert "no spectra for 1 of its 2 files" in json.loads(archive.read("about.json"))["notes"][0]
    empty = bench.http.get("/exports/millidecade.zip", params={"start": "2024-01-01T10:30:00Z"})
    assert empty.status_code == 422 and "No minute in that period" in empty.text


def test_a_spreadsheet_turns_them_on():
    rows = read_sheet(b"site,source,Spectra\nA,/a,Millidecade\nB,/b,\n")
    assert [request.spectra for _, request in rows] == ["millidecade", None]


@pytest.mark.slow
def test_the_commands_show_the_cost_fetch_and_export(bench, monkeypatch, postgres_url, tmp_path):
    monkeypatch.setenv("SEASIFT_DATABASE_URL", postgres_url)
    monkeypatch.setattr("seasift_cli.follow.start_logging", lambda *_: None)  # it would outlast the captured stream

    def output_of(*words):
        result = CliRunner().invoke(app, list(words), catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return " ".join(result.output.split())

    record(bench, "100000", sea(10))
    bench.run()
    assert "add --yes" in output_of("spectra") and bench.work() == 0
    assert "1 have spectra, and 0 do not" in output_of("spectra", "--yes", "--workers", "1")
    record(bench, "110000", sea(10, 1))
    bench.run(spectra=None)
    assert "Fetching reads 40.0 kB" in output_of("deployments", "change", "1", "--spectra", "millidecade")
    assert "has no calibration" in output_of("export", "millidecade", "-o", str(tmp_path / "a.zip"))
    (day,) = days_in((tmp_path / "a.zip").read_bytes()).values()
    assert efforts(day) == {"10:00": 10, "11:00": 10}


def test_a_minute_that_a_period_cuts_goes_with_its_middle(bench):
    record(bench, "100045", sea(85))
    bench.run(**ON)
    whole = [("10:00", 15), ("10:01", 60), ("10:02", 10)]
    for cut, n_before in {"10:00:40": 1, "10:01:30": 1, "10:01:31": 2}.items():
        before, after = (efforts(the_day(bench, **{side: f"2024-01-01T{cut}Z"})) for side in ("end", "start"))
        assert (list(before.items()), list(after.items())) == (whole[:n_before], whole[n_before:])
