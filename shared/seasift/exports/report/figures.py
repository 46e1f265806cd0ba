"""The report's figures, each as plotly's data and layout, with the table that it was drawn from.

A name that a user typed must be escaped, since plotly reads markup in its labels.
"""

from collections.abc import Iterable, Iterator, Sequence
from datetime import date, datetime, timedelta, timezone, tzinfo
from html import escape
from typing import Any, NamedTuple

from seasift.acoustics.audio.listening import Spectrogram
from seasift.acoustics.levels.bands import edges_hz
from seasift.core.calendar import local
from seasift.core.class_titles import title_of
from seasift.core.spans import HOUR_US, Spans, from_us, to_us
from seasift.exports.columns import csv_of_fields, csv_text, text_row
from seasift.queries.presence.light import SUNRISE_DEGREES, Position, crossings
from seasift.schemas.levels import LevelView
from seasift.schemas.presence import PresenceView, Status

Trace = dict[str, Any]

# Told apart by lightness as well as hue, for print and for colour-blind readers.
_DETECTED, _QUIET, _MASKED, _SUN, _INK = "#12507b", "#ccd9e2", "#e9b872", "#c2410c", "#1c2b36"
_CONFIRMED, _TOO_SHORT = "#1fb58f", "#b9a6d3"
_CELLS = [  # from the weakest finding to the strongest
    ("Too short to judge", _TOO_SHORT),
    ("Not detected", _QUIET),
    ("Not detected, masked", _MASKED),
    ("Detected", _DETECTED),
    ("Confirmed by a reviewer", _CONFIRMED),
]
_ALWAYS_IN_LEGEND = (1, 2, 3)
_DAY_MS = 86_400_000
_PIXELS = 600  # across a figure, at the least that it is meant for
_LINES = {
    "p95": ("95th percentile", {"color": "#7fa8c4", "width": 1.2}),
    "mean": ("Power mean", {"color": _SUN, "width": 1.6, "dash": "dash"}),
    "median": ("Median", {"color": _DETECTED, "width": 2.4}),
    "p5": ("5th percentile", {"color": "#7fa8c4", "width": 1.2}),
}
FREQUENCY_AXIS = {
    "type": "log",
    "title": {"text": "Third-octave band (Hz)"},
    "tickvals": [10, 100, 1000, 10_000, 100_000],
    "ticktext": ["10", "100", "1k", "10k", "100k"],
}


class Figure(NamedTuple):
    data: list[Trace]
    layout: dict[str, Any]
    csv: str


def presence_map(hours: Sequence[PresenceView], dates: list[date], zone: tzinfo, position: Position | None) -> Figure:
    """Draw date against hour of day. Where the clocks repeat an hour, its cell shows the stronger of the two."""
    cells: list[list[int | None]] = [[None] * len(dates) for _ in range(24)]
    masked_detections = []
    for each in hours:
        if each.effort_s:
            start = each.start.astimezone(zone)
            row, column = cells[start.hour], (start.date() - dates[0]).days
            row[column] = max(row[column] or 0, _cell(each))
            if each.masked and each.status == Status.DETECTED:
                masked_detections.append([start.hour, column])
    gap = 1 if len(dates) <= 120 else 0
    grid = {
        "type": "heatmap",
        # From a lone date plotly cannot tell how wide a day is, and would draw nothing. So that gets its edges.
        "x": [str(each) for each in dates] if len(dates) > 1 else _date_axis(dates)["range"],
        "y": [hour + 0.5 for hour in range(24)],
        "z": cells,
        "zmin": -0.5,
        "zmax": len(_CELLS) - 0.5,
        "colorscale": [
            [(index + side) / len(_CELLS), colour] for index, (_, colour) in enumerate(_CELLS) for side in (0, 1)
        ],
        "showscale": False,
        "xgap": gap,
        "ygap": gap,
        # From these figures.js writes each cell's text, which for years of cells would be most of the file.
        "meta": {"statuses": [name for name, _ in _CELLS], "masked": masked_detections},
        "hovertemplate": "%{x|%-d %b %Y}, %{text}<extra></extra>",
    }
    used = [_CELLS[index] for index in sorted({*_ALWAYS_IN_LEGEND, *map(_cell, hours)})]
    legend = [_legend_entry(name, colour) for name, colour in [*reversed(used), ("No effort", "#ffffff")]]
    sun = _sun(dates, zone, position) if position else []
    hour_axis = {"title": {"text": f"Hour of day ({zone})"}, "range": [0, 24], "dtick": 6, "showgrid": False}
    layout = {"xaxis": _date_axis(dates) | {"showgrid": False}, "yaxis": hour_axis, "height": 330}
    layout["legend"] = _legend_of(hours[0])
    columns = ["class", "start", "local_start", "status", "effort_s", "detected_s", "evidence", "review"]
    columns += ["tonal_floor_db", "clicks_floor_db", "floor_unit", "masked", "detectability"]
    return Figure([grid, *legend, *sun], layout, csv_of_fields(hours, columns))


def _cell(hour: PresenceView) -> int:
    """An index into `_CELLS`."""
    if hour.status == Status.DETECTED:
        return 4 if hour.confirmed_s else 3
    if hour.status == Status.NOT_DETECTED:
        return 2 if hour.masked else 1
    return 0


def daily_presence(days: Sequence[PresenceView], dates: list[date]) -> Figure:
    every_day = list(map(str, dates))  # or bars would widen to fill the gaps
    width = {"width": 0.88 * _DAY_MS} if len(dates) == 1 else {}

    def bars(name: str, colour: str, heights: Sequence[float | None]) -> Trace:
        known = dict(zip((each.local_start[:10] for each in days), heights, strict=True))
        return {"type": "bar", "name": name, "x": every_day, "y": list(map(known.get, every_day))} | {
            "marker": {"color": colour, "line": {"width": 0}},
            **width,
        }

    data = [
        bars("Hours judged", _QUIET, [each.hours for each in days]),
        bars("Positive hours", _DETECTED, [each.positive_hours for each in days]),
    ]
    if any(each.masked_hours for each in days):
        masked = bars("Masked hours", _MASKED, [each.masked_hours or None for each in days])
        marker = {"color": _MASKED, "size": 9 if len(dates) <= 120 else 4, "line": {"color": _INK, "width": 0.6}}
        data.append(masked | {"type": "scatter", "mode": "markers", "marker": marker})
    layout = {
        "barmode": "overlay",
        "bargap": 0.12 if len(dates) <= 120 else 0,
        "xaxis": _date_axis(dates) | {"showgrid": False},
        "yaxis": {"title": {"text": "Hours in the day"}, "range": [0, 25.5], "dtick": 6},
        "legend": _legend_of(days[0]),
        "height": 230,
    }
    if any(each.detectability is not None for each in days):
        line = {"type": "scatter", "mode": "lines+markers", "yaxis": "y2", "line": {"color": _SUN, "width": 1.4}}
        marker = {"color": _SUN, "size": 5 if len(dates) <= 120 else 2}
        data.append(bars("Detectability", _SUN, [each.detectability for each in days]) | line | {"marker": marker})
        # 1 lies level with 24 hours, so the two axes share their grid.
        axis = {"title": {"text": "Detectability"}, "range": [0, 25.5 / 24], "dtick": 0.25, "tickmode": "linear"}
        layout["yaxis2"] = axis | {"overlaying": "y", "side": "right", "showgrid": False, "automargin": True}
    return Figure(data, layout, _csv(days))


def level_spectrum(rows: Sequence[LevelView]) -> Figure:
    by_statistic = {each.statistic: each for each in rows}
    data = [
        {"type": "scatter", "mode": "lines", "name": name, "line": line}
        | {"x": list(map(float, by_statistic[key].bands)), "y": list(by_statistic[key].bands.values())}
        for key, (name, line) in _LINES.items()
    ]
    layout = {"xaxis": FREQUENCY_AXIS, "yaxis": {"title": {"text": f"Band level ({_unit(rows[0])})"}}, "height": 330}
    return Figure(data, layout, _csv(rows))


def long_term_spectrogram(
    rows: Sequence[LevelView], overall: Sequence[LevelView], zone: tzinfo, hours: Spans | None = None
) -> Figure:
    """Draw band levels over time, blank where there is no audio. `overall` sets one colour scale for all years.

    Rows of a whole day are painted only over `hours`, which are those that were measured.
    """
    edges: list[datetime] = [rows[0].start]
    columns: list[list[float | None]] = []
    runs: list[list[datetime]] = []
    for each in rows:
        for start, end in _painted(each, hours):
            if start > edges[-1]:
                edges.append(start)
                columns.append([None] * len(each.bands))
            if runs and runs[-1][1] == start:
                runs[-1][1] = end
            else:
                runs.append([start, end])
            edges.append(end)
            columns.append(list(each.bands.values()))
    known = [level for each in overall for level in each.bands.values() if level is not None] or [0]
    # One offset throughout, since an axis cannot show the hour that the clocks repeat.
    offset = edges[0].astimezone(zone).utcoffset() or timedelta()
    grid_hz = edges_hz(len(rows[0].bands)).tolist()
    grid = {
        "type": "heatmap",
        "x": [f"{edge + offset:%Y-%m-%d %H:%M}" for edge in edges],
        "y": grid_hz,
        "z": columns,
        "transpose": True,
        "hoverongaps": False,
        "hovertemplate": f"%{{x|%-d %b %Y, %H:%M}}<br>%{{y:.3~s}}Hz: %{{z:.1f}} {_unit(rows[0])}<extra></extra>",
        "colorscale": "Viridis",
        "zmin": min(known),
        "zmax": max(known),
        "colorbar": {"title": {"text": _unit(rows[0]), "side": "right"}, "thickness": 12, "outlinewidth": 0},
    }
    time_axis = {"type": "date", "title": {"text": f"Date ({timezone(offset)})"}, "showgrid": False, "automargin": True}
    layout = {"xaxis": time_axis, "yaxis": FREQUENCY_AXIS | {"showgrid": False}, "height": 330}
    # A run that is thinner than a pixel may not be drawn, and would pass for no audio.
    thin = [f"{start + offset:%Y-%m-%d %H:%M}" for start, end in runs if end - start < (edges[-1] - edges[0]) / _PIXELS]
    marks: Trace = {
        "type": "scatter",
        "mode": "markers",
        "name": "Audio too brief to see at this scale",
        "showlegend": True,
    }
    marks |= {"x": thin, "y": [grid_hz[-1]] * len(thin), "hoverinfo": "skip", "cliponaxis": False}
    marks |= {"marker": {"symbol": "triangle-down", "size": 6, "color": _INK}}
    return Figure([grid, marks] if thin else [grid], layout, _csv(rows))


def _painted(row: LevelView, hours: Spans | None) -> Iterator[tuple[datetime, datetime]]:
    if hours is None:
        yield row.start, row.end
        return
    inside = slice(hours.ends.searchsorted(to_us(row.start), "right"), hours.starts.searchsorted(to_us(row.end)))
    for start_us, end_us in zip(hours.starts[inside].tolist(), hours.ends[inside].tolist(), strict=True):
        yield max(row.start, from_us(start_us)), min(row.end, from_us(end_us))


def example_spectrogram(picture: Spectrogram) -> Figure:
    times_s, frequencies_khz = picture.times_s.round(4).tolist(), picture.frequencies_khz.round(4).tolist()
    level_db = picture.level_db.round().astype(int).tolist()
    grid = {"type": "heatmap", "x": times_s, "y": frequencies_khz, "z": level_db, "zsmooth": "best"}
    grid |= {"colorscale": "Viridis", "zmin": -8, "zmax": 26, "showscale": False}
    layout = {
        "xaxis": {"title": {"text": "Time (s)", "standoff": 4}},
        "yaxis": {"title": {"text": "kHz", "standoff": 4}},
        "height": 200,
        "margin": {"l": 44, "r": 6, "t": 6, "b": 40},
    }
    header = ["khz", *(f"db_at_{time_s}_s" for time_s in times_s)]
    rows = ([khz, *row] for khz, row in zip(frequencies_khz, level_db, strict=True))
    return Figure([grid], layout, csv_text(header, rows))


def _sun(dates: list[date], zone: tzinfo, position: Position) -> list[Trace]:
    start_us = to_us(datetime.combine(dates[0], datetime.min.time(), zone))
    passes = crossings(position, SUNRISE_DEGREES, start_us - 24 * HOUR_US, start_us + (len(dates) + 1) * 24 * HOUR_US)
    traces = []
    for name, rising, dash in (("Sunrise", True, "solid"), ("Sunset", False, "dash")):
        x: list[str | None] = []
        y: list[float | None] = []
        previous = None
        for time in (local(time_us, zone) for time_us, up in passes if up == rising):
            # Break the line where it crosses midnight, and over polar days and nights.
            if previous and (time.date() - previous).days != 1:
                x, y = [*x, None], [*y, None]
            x.append(str(previous := time.date()))
            y.append(round(time.hour + time.minute / 60, 2))
        line = {"color": _SUN, "width": 2, "dash": dash}
        traces.append(
            {"type": "scatter", "mode": "lines", "name": name, "x": x, "y": y, "line": line, "hoverinfo": "skip"}
        )
    return traces


def _legend_of(row: PresenceView) -> dict[str, Any]:
    """The class is named inside the figure, so that a saved picture says it too."""
    return {"title": {"text": f"<b>{escape(title_of(row.class_name), quote=False)}</b> ", "side": "left"}}


def _legend_entry(name: str, colour: str) -> Trace:
    marker = {"symbol": "square", "size": 12, "color": colour, "line": {"color": "#8a9aa5", "width": 0.8}}
    return {"type": "scatter", "mode": "markers", "name": name, "x": [None], "y": [None], "marker": marker}


def _date_axis(dates: list[date]) -> dict[str, Any]:
    axis = {"type": "date", "range": [f"{dates[0] - timedelta(days=1)} 12:00", f"{dates[-1]} 12:00"]}
    return axis | ({"dtick": _DAY_MS, "tickformat": "%-d %b"} if len(dates) <= 14 else {})


def _unit(row: LevelView) -> str:
    return row.unit.replace("uPa", "µPa")


def _csv(items: Iterable[object]) -> str:
    rows = [text_row(item) for item in items]
    return csv_text(list(rows[0] if rows else ()), (row.values() for row in rows))
