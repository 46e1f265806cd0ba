"""The figures of the report's noise section, in the form that `figures.py` describes."""

import math
from collections.abc import Sequence

import numpy as np

from seasift.acoustics.levels.density import SpectralDensity
from seasift.core.arrays import Floats
from seasift.exports.columns import csv_text
from seasift.exports.report.figures import FREQUENCY_AXIS, Figure, Trace
from seasift.queries.levels.shipping import STATISTICS, PeriodNoise
from seasift.schemas.levels import UnitName

# Each band's day of the month, which keeps the two apart, its colour and its symbol.
_BANDS = {63: (12, "#12507b", "circle"), 125: (20, "#c2410c", "square")}
_COLUMNS_A_DECADE = 60  # of the density's shading; its lines have every band
_PERCENTS = (1, 5, 10, 25, 50, 75, 90, 95, 99)
_PERCENTILE_LINES = {
    "median": ("Median", {"color": "#1c2b36", "width": 1.4}),
    "p5": ("5th and 95th percentiles", {"color": "#566874", "width": 0.8}),
    "p95": (None, {"color": "#566874", "width": 0.8}),
    "mean": ("Power mean", {"color": "#c2410c", "width": 1.2}),
}
_SHADES = [[0, "#eef6f3"], [0.15, "#b7e0d6"], [0.5, "#62b6c7"], [1, "#3d7fc1"]]  # light, so that lines show on them


def monthly_levels(periods: Sequence[PeriodNoise]) -> Figure:
    """Draw each month's median, spread and mean. No line joins them, since it would cross months without levels."""
    months, unit = [each for each in periods if each.month], periods[0].pool.unit
    data: list[Trace] = []
    for hz, (day, colour, symbol) in _BANDS.items():
        known = [each for each in months if each.bands[hz].measured_s]
        mean, low, median, high = (
            np.array([each.bands[hz].levels_db[name] for each in known]) for name in ("mean", "p5", "median", "p95")
        )
        points = {"type": "scatter", "mode": "markers", "x": [f"{each.period}-{day}" for each in known]}
        spread = {"array": _shown(high - median), "arrayminus": _shown(median - low), "color": colour, "width": 0}
        data += [
            points
            | {"name": f"{hz} Hz median", "y": _shown(median), "error_y": spread | {"thickness": 1.2}}
            | {"marker": {"color": colour, "symbol": symbol, "size": 7}},
            points
            | {"name": f"{hz} Hz mean", "y": _shown(mean)}
            | {"marker": {"color": colour, "symbol": f"{symbol}-open", "size": 10}},
        ]
    first, last = months[0], months[-1]
    n_months = 12 * (last.year - first.year) + (last.month or 0) - (first.month or 0) + 1
    step = next((step for step in (1, 2, 3, 6) if n_months <= 10 * step), 12 * math.ceil(n_months / 120))
    time_axis = {"type": "date", "range": [f"{first.period}-01", f"{last.period}-28"], "showgrid": False}
    time_axis |= {"tick0": "2000-01-16", "dtick": f"M{step}", "tickformat": "%b %Y"}
    layout = {"xaxis": time_axis, "yaxis": {"title": {"text": f"Band level ({_micro(unit)})"}}, "height": 300}
    header = ["period", "band_hz", "unit", "measured_s", "measured_share", *STATISTICS]
    header += ["clipped_minutes", "minutes_not_checked_for_clipping"]
    rows = []
    for each in periods:
        for hz, band in each.bands.items():
            measured = band.measured_s, float(f"{band.measured_share:.4g}")
            rows.append([each.period, hz, unit, *measured, *band.levels_db.values(), each.n_clipped, each.n_unchecked])
    return Figure(data, layout, csv_text(header, rows))


def probability_density(density: SpectralDensity, centres_hz: Floats, unit: UnitName) -> Figure:
    _, firsts = np.unique(np.floor(np.log10(centres_hz) * _COLUMNS_A_DECADE), return_index=True)
    edges_db, probabilities = density.per_db(firsts)
    edges_hz = np.append(centres_hz[0] - 0.5, (centres_hz[:-1] + centres_hz[1:]) / 2)
    shading = {
        "type": "heatmap",
        "x": _shown(np.append(edges_hz[firsts], centres_hz[-1])),
        "y": edges_db.tolist(),
        "z": [[float(f"{cell:.2g}") or None for cell in row] for row in probabilities.T.tolist()],
        "zmin": 0,
        "zmax": float(np.quantile(probabilities[probabilities > 0], 0.98)),
        "colorscale": _SHADES,
        "hoverongaps": False,
        "colorbar": {"title": {"text": "Probability per dB", "side": "right"}, "thickness": 12, "outlinewidth": 0},
    }
    levels_db = {"mean": _shown(density.mean_db())}
    levels_db |= {"median" if each == 50 else f"p{each}": _shown(density.percentile_db(each)) for each in _PERCENTS}
    frequencies_hz = _shown(centres_hz)
    lines = [
        {"type": "scatter", "mode": "lines", "name": name or "", "showlegend": bool(name), "line": line}
        | {"x": frequencies_hz, "y": levels_db[key]}
        for key, (name, line) in _PERCENTILE_LINES.items()
    ]
    per_hz = "dBFS/Hz" if unit == "dBFS" else "dB re 1 uPa^2/Hz"
    layout = {
        "xaxis": FREQUENCY_AXIS | {"title": {"text": "Frequency (Hz)"}},
        "yaxis": {"title": {"text": f"Spectral density ({_micro(per_hz)})"}},
        "height": 380,
    }
    columns = zip(frequencies_hz, density.n_minutes.tolist(), *levels_db.values(), strict=True)
    table = csv_text(["frequency_hz", "minutes", *levels_db, "unit"], ([*row, per_hz] for row in columns))
    return Figure([shading, *lines], layout, table)


def _shown(values: Floats) -> list[float | None]:
    return [None if math.isnan(value) else value for value in values.round(2).tolist()]


def _micro(unit: str) -> str:
    return unit.replace("uPa", "µPa").replace("^2", "²")
