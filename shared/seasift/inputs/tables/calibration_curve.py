"""Read a calibration curve from CSV or xlsx. The title of its column says what the decibels mean."""

import re
from itertools import pairwise
from pathlib import Path

from pydantic import ValidationError

from seasift.core.errors import InvalidInputError
from seasift.core.fields import explain_faults
from seasift.inputs.tables.cells import shown
from seasift.inputs.tables.grids import MAX_BYTES
from seasift.inputs.tables.reading import Column, all_faults, squash
from seasift.inputs.tables.response_curve import Point, read_points
from seasift.schemas.calibration import CurvePoint

# Of a squashed title, from its "dB" on: dB re 1 V/uPa, dBV re 1 uPa, dB re FS/uPa, dB re 1 uPa, or dB alone.
_UNIT = re.compile(r"db(?:(?:re[fl]?)?1?(?P<output>v|fs|fullscale)?(?:per|re[fl]?)?1?(?:[uμ]|micro)pa)?")
_END_TO_END = re.compile(r"fullscale|endtoend")
_TITLES = (
    "Call the column sensitivity_db for a hydrophone's dB re 1 V/uPa (such as -170), "
    "or full_scale_db for an end-to-end calibration in dB re 1 uPa (such as 176)."
)


def read_curve(data: bytes) -> list[CurvePoint]:
    """Return the points for `Calibration.curve`, or raise one InvalidInputError that names each faulty row."""
    column, points = read_points(data)
    field, sign = _meaning(column, points)
    curve: dict[float, CurvePoint] = {}
    faults = []
    for frequency_hz, level_db, cell in points:
        try:
            point = CurvePoint.model_validate({"frequency_hz": frequency_hz, field: sign * level_db})
        except ValidationError as error:
            faults.append(f"Row {cell.row}: {explain_faults(error.errors())}.")
            continue
        if curve.setdefault(frequency_hz, point) != point:
            faults.append(f"Row {cell.row} gives a second value at {frequency_hz:g} Hz. Keep one.")
    if faults:
        raise all_faults(faults)
    if len(curve) < 2:
        raise InvalidInputError("A curve needs at least two frequencies. For one, give that figure as the calibration.")
    _check_order(points)
    return [curve[frequency_hz] for frequency_hz in sorted(curve)]


def read_curve_file(path: Path) -> list[CurvePoint]:
    """As `read_curve`, with the file's name before each complaint."""
    try:
        with path.expanduser().open("rb") as file:
            return read_curve(file.read(MAX_BYTES + 1))
    except OSError as error:
        raise InvalidInputError(f"The curve {path} cannot be read: {error.strerror}.") from None
    except InvalidInputError as error:
        raise InvalidInputError(f"In the curve {path}: {error}") from None


def _meaning(column: Column, points: list[Point]) -> tuple[str, int]:
    """Return the field of `CurvePoint` that the column gives, and the sign to apply."""
    title = squash(column.title)
    unit = _UNIT.fullmatch(title[title.index("db") :] if "db" in title else column.unit or "db")
    if not unit:
        raise InvalidInputError(f"The unit of {shown(column.title)} is not one that is read. {_TITLES}")
    if unit["output"] in ("fs", "fullscale"):  # a sensitivity in full scales for each uPa
        meaning, usual_sign = ("full_scale_db", -1), -1
    elif _END_TO_END.search(title) and not unit["output"]:
        meaning, usual_sign = ("full_scale_db", 1), 1
    else:
        meaning, usual_sign = ("sensitivity_db", 1), -1
    if points and all(abs(point.level_db) < 60 for point in points):
        raise InvalidInputError(
            f"{shown(column.title)} looks like a response relative to some frequency. Add the sensitivity there to "
            f"each value. {_TITLES}"
        )
    if points and all(point.level_db * usual_sign < 0 for point in points):
        raise InvalidInputError(
            f"The values of {shown(column.title)} are {'positive' if usual_sign < 0 else 'negative'}, so they could be "
            f"a hydrophone's or end to end. {_TITLES}"
        )
    return meaning


def _check_order(points: list[Point]) -> None:
    """A frequency out of order betrays a slip, a change from Hz to kHz, or 1.000 written for a thousand."""
    steps = [(other.frequency_hz - one.frequency_hz, other) for one, other in pairwise(points)]
    direction = next(step for step, _ in steps if step)
    for step, point in steps:
        if step * direction < 0:
            raise InvalidInputError(
                f"Row {point.level.row}: {point.frequency_hz:g} Hz is out of order. If that frequency is right, "
                "sort the rows by frequency."
            )
