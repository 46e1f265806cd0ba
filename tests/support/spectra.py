"""Millidecade spectra the plain way, with scipy, and the exported files as xarray reads them."""

import io
import zipfile

import numpy as np
import xarray
from scipy import signal

from seasift.acoustics.spectra.bands import edges_hz


def plain_density(samples, rate_hz):
    _, density = signal.welch(np.asarray(samples, np.float64), rate_hz, nperseg=rate_hz, detrend=False)
    edges = edges_hz(rate_hz)
    below = np.interp(edges, np.arange(len(density) + 1) - 0.5, np.append(0, np.cumsum(density)))
    return np.diff(below) / np.diff(edges)


def plain_db(samples, rate_hz):
    return 10 * np.log10(plain_density(samples, rate_hz))


def days_in(content):
    """By name."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        names = [name for name in archive.namelist() if name.endswith(".nc")]
        return {name: xarray.load_dataset(io.BytesIO(archive.read(name)), engine="h5netcdf") for name in names}


def exported_days(bench, **parameters):
    response = bench.http.get("/exports/millidecade.zip", params=parameters)
    assert response.status_code == 200, response.text
    return days_in(response.content)
