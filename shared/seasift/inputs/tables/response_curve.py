"""Read a table of decibels against frequency: a hydrophone's response, or a calibration curve."""

import re
from pathlib import Path
from typing import NamedTuple

from seasift.core.errors import InvalidInputError
from seasift.inputs.tables.cells import HZ_PER_UNIT, Cell, is_blank, number, shown
from seasift.inputs.tables.grids import MAX_BYTES
from seasift.inputs.tables.reading import Column, Table, all_faults, read_table, squash
from seasift.schemas.calibration import MAX_CURVE_POINTS

_FREQUENCY = [stem + unit for stem in ("frequency", "freq") for unit in ("_hz", "_khz", "")] + ["f_hz", "f_khz"]
_LEVEL = re.compile(r"sens|response|fullscale|endtoend|calibration|^rvs|^ocv|^ocrr")
_BESIDE_THE_LEVEL = re.compile(r"uncertain|error|toleran|deviation|phase|note|comment|date|sensor")
_MAX_KHZ = 1000  # no hydrophone's curve goes higher, so larger numbers with no unit are Hz


class Point(NamedTuple):
    frequency_hz: float
    level_db: float
    level: Cell


def read_points(data: bytes) -> tuple[Column, list[Point]]:
    """Return the column of levels, and the points in the table's order."""
    table = read_table(data, [_FREQUENCY], max_rows=MAX_CURVE_POINTS)
    frequencies, levels = table.column(*_FREQUENCY), _level_column(table)
    assert frequencies
    unit = re.sub(r"^(frequency|freq|f)", "", squash(frequencies.title))
    no_unit = InvalidInputError(
        f"Row {table.header_row}: {shown(frequencies.title)} must say Hz or kHz. Call it frequency_hz or frequency_khz."
    )
    if unit not in HZ_PER_UNIT:
        raise no_unit
    points, faults = [], []
    for row in table.rows:
        if blank := [column.title for column in (frequencies, levels) if is_blank(row[column])]:
            faults.append(f"Row {row.number} has no value under {shown(blank[0])}. Fill it in, or delete the row.")
            continue
        try:
            frequency_hz = round(number(row[frequencies], units=(unit or "hz",)) * HZ_PER_UNIT[unit], 6)
            points.append(Point(frequency_hz, number(row[levels], units=("db",), under_1000=True), row[levels]))
        except InvalidInputError as error:
            faults.append(str(error))
    if faults:
        raise all_faults(faults)
    if points and not unit and max(point.frequency_hz for point in points) <= _MAX_KHZ:
        raise no_unit
    return levels, points


def read_response(path: Path, band_hz: tuple[float, float]) -> dict[str, tuple[float, ...]]:
    """Read the curve as a card's parameters. It must reach over the band."""
    with path.open("rb") as file:
        points = sorted({point[:2] for point in read_points(file.read(MAX_BYTES + 1))[1]})
    if not points or points[0][0] > band_hz[0] or points[-1][0] < band_hz[1]:
        raise InvalidInputError(f"The response in {path} must cover {band_hz[0]:,} to {band_hz[1]:,} Hz.")
    return {"response_hz": tuple(hz for hz, _ in points), "response_db": tuple(db for _, db in points)}


def _level_column(table: Table) -> Column:
    found = [
        column
        for column in table.columns
        if _LEVEL.search(squash(column.name)) and not _BESIDE_THE_LEVEL.search(squash(column.name))
    ]
    if len(found) == 1:
        return found[0]
    titles = ", ".join(shown(column.title) for column in (found or table.columns)[:20])
    if found:
        raise InvalidInputError(f"Row {table.header_row} has several curves: {titles}. Keep the one that was in use.")
    raise InvalidInputError(f"Row {table.header_row} has no column sensitivity_db or full_scale_db. It has: {titles}.")
