"""Reads a hydrophone's frequency response from a table of `frequency_hz` and `response_db`."""

from functools import partial
from pathlib import Path

from seasift.core.errors import InvalidInputError
from seasift.inputs.tables.cells import HZ_PER_UNIT, number
from seasift.inputs.tables.grids import MAX_BYTES
from seasift.inputs.tables.reading import read_table

MAX_POINTS = 5000
_FREQUENCY = ("frequency_hz", "frequency", "freq")
_RESPONSE = ("response_db", "response", "sensitivity_db", "sensitivity")


def read_response(path: Path, band_hz: tuple[float, float]) -> dict[str, tuple[float, ...]]:
    """Read the curve as a card's parameters. It must reach over the band."""
    with path.open("rb") as file:
        table = read_table(file.read(MAX_BYTES + 1), [_FREQUENCY, _RESPONSE], max_rows=MAX_POINTS)
    frequencies, levels = table.column(*_FREQUENCY), table.column(*_RESPONSE)
    assert frequencies and levels
    if frequencies.unit not in HZ_PER_UNIT:
        raise InvalidInputError(f"Row {table.header_row}: give {frequencies.title!r} in Hz or kHz.")
    scale = HZ_PER_UNIT[frequencies.unit]
    level_db = partial(number, units=("db",), under_1000=True)
    points = sorted({(number(row[frequencies]) * scale, level_db(row[levels])) for row in table.rows})
    if not points or points[0][0] > band_hz[0] or points[-1][0] < band_hz[1]:
        raise InvalidInputError(f"The response in {path} must cover {band_hz[0]:,} to {band_hz[1]:,} Hz.")
    return {"response_hz": tuple(hz for hz, _ in points), "response_db": tuple(db for _, db in points)}
