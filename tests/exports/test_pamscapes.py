import csv
import html
import io
import json
import re
import zipfile
from datetime import datetime

from tests.support.planted import plant, recording

CALIBRATED = {"calibration": {"full_scale_db": 170}}


def load(data):
    """Check the rules of PAMscapes' `loadSoundscapeData` for wide data, and return the rows by time."""
    header, *rows = csv.reader(data.decode("ascii").splitlines())
    assert header[0] == "UTC" and len(header) > 2
    assert all(re.fullmatch(r"TOL_[0-9.]+", name) for name in header[1:])
    assert {len(row) for row in rows} == {len(header)}
    times = [datetime.strptime(row[0] + "Z", "%Y-%m-%d %H:%M:%S%z") for row in rows]
    assert times == sorted(set(times))
    return {row[0]: {name: float(cell) for name, cell in zip(header[1:], row[1:], strict=True) if cell} for row in rows}


def test_a_site_is_one_series_in_utc_however_many_recorders_it_had(bench):
    plant(bench, {"2024-06-01 10:00": recording(120), "2024-06-01 12:00": recording(60, band_db=-50)}, **CALIBRATED)
    plant(bench, {"2024-06-01 10:30": recording(60, band_db=-50)}, "b", **CALIBRATED)
    hours = load(bench.http.get("/exports/pamscapes.csv", params={"timezone": "Europe/Lisbon"}).content)
    assert {time: bands["TOL_63"] for time, bands in hours.items()} == {
        "2024-06-01 10:00:00": 116.02,
        "2024-06-01 12:00:00": 120,
    }
    assert list(hours["2024-06-01 10:00:00"])[:6] == ["TOL_10", "TOL_13", "TOL_16", "TOL_20", "TOL_25", "TOL_31.5"]
    link = re.search(r'href="([^"]+)"[^>]*>CSV of medians', bench.http.get("/app/exports?site=Tolsta").text)[1]
    medians = load(bench.http.get(html.unescape(link)).content)
    assert medians["2024-06-01 10:00:00"]["TOL_63"] == 110
    assert "no sound levels" in bench.http.get("/exports/pamscapes.csv?start=2025-01-01T00:00:00Z").json()["detail"]


def test_sites_and_units_never_share_a_file(bench):
    hour = {"2024-06-01 10:00": recording(60)}
    plant(bench, hour, "a", **CALIBRATED)
    plant(bench, hour, "b", site="North, Rona/2", calibration={"full_scale_db": 180})
    assert "holds one site" in bench.http.get("/exports/pamscapes.csv").json()["detail"]
    plant(bench, hour, "c")
    assert "Deployment 3 has no calibration" in bench.http.get("/exports/pamscapes.csv?site=Tolsta").json()["detail"]
    archive = zipfile.ZipFile(io.BytesIO(bench.http.get("/exports/pamscapes.zip").content))
    assert {name: load(archive.read(name))["2024-06-01 10:00:00"]["TOL_125"] for name in archive.namelist()[:-1]} == {
        "site-1-Tolsta/TOL_1h.csv": 110,
        "site-1-Tolsta/uncalibrated-deployment-3/TOL_1h_dBFS.csv": -60,
        "site-2-North, Rona_2/TOL_1h.csv": 120,
    }
    assert json.loads(archive.read("about.json"))["query"]["statistic"] == "mean"
