"""A spreadsheet of deployments, one a row, as the job requests that it stands for."""

import re
import unicodedata
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from seasift.core.errors import InvalidInputError
from seasift.core.fields import explain_faults
from seasift.core.zones import parse_zone
from seasift.inputs.deployment_sheet.columns import DEGREES, REQUIRED, UNITS, Setting, match_columns
from seasift.inputs.deployment_sheet.description import read_description
from seasift.inputs.tables import cells
from seasift.inputs.tables.calibration_curve import read_curve_file
from seasift.inputs.tables.cells import Cell
from seasift.inputs.tables.reading import Row, all_faults, read_table
from seasift.schemas.calibration import Calibration, CurvePoint
from seasift.schemas.deployments import JobRequest
from seasift.schemas.description import DESCRIPTIVE

MAX_DEPLOYMENTS = 1000

_TIMES = ("in_water_start", "in_water_end", "clock_checked_at")
_MAY_REACH_THOUSANDS = ("skip_s", "clock_offset_s")
_HEMISPHERES = {"latitude": "NS", "longitude": "EW"}
_AMOUNT = r"(\d{1,3}(?:[.,]\d+)?)"
_POSITION = re.compile(
    rf"([NSEW+-]?) ?{_AMOUNT} ?[°º]?(?:(?<=[ °º]) ?{_AMOUNT} ?['\u2032\u2019]?"
    rf"(?:(?<=[ '\u2032\u2019]) ?{_AMOUNT} ?(?:[\"\u2033\u201d]|'')?)?)? ?([NSEW]?)",
    re.ASCII,
)


def read_sheet(data: bytes, folder: Path | None = None) -> list[tuple[int, JobRequest]]:
    """Each row's number and request, or one InvalidInputError with a line for every fault.

    A blank cell leaves its setting out of the request, so a deployment that is known keeps what it has.
    `folder` is where the sheet lies, from which curves are found. An uploaded sheet has none, and may name no file.
    """
    table = read_table(data, REQUIRED, max_rows=MAX_DEPLOYMENTS)
    settings, faults = match_columns(table)
    if not {setting.field for setting in settings}.issuperset(REQUIRED):
        raise all_faults(faults)  # every row would only repeat it
    if not table.rows:
        faults.append(f"The sheet has no deployments under its header in row {table.header_row}.")
    requests = []
    first_rows: dict[tuple[str, str], int] = {}
    for row in table.rows:
        if request := _read_row(row, settings, faults, folder):
            requests.append((row.number, request))
            first = first_rows.setdefault((request.site.casefold(), request.source.rstrip("/")), row.number)
            if first != row.number:
                faults.append(f"Row {row.number} has the same site and source as row {first}.")
    if faults:
        raise all_faults(faults)
    return requests


def _read_row(row: Row, settings: list[Setting], faults: list[str], folder: Path | None) -> JobRequest | None:
    filled = [setting for setting in settings if not cells.is_blank(row[setting.column])]
    if blank := [field for field in REQUIRED if all(setting.field != field for setting in filled)]:
        faults.append(
            f"Row {row.number} has no {' or '.join(blank)}. "
            "If it is not a deployment (units, totals, a remark), delete it."
        )
        return None
    in_utc = any(setting.field == "timezone" and _is_utc(row[setting.column]) for setting in filled)
    given: dict[str, Any] = {}
    unread = set()
    for setting in filled:
        group = "calibration" if setting.field in Calibration.model_fields else setting.field
        try:
            if group in DESCRIPTIVE:
                described = read_description(row[setting.column], group, setting.unit)
                # An email in its own column outranks one that follows the contact's name.
                given |= {name: each for name, each in described.items() if name == group or name not in given}
                continue
            cell = row[setting.column]
            value = _curve(cell, folder) if setting.field == "curve" else _value(cell, setting, in_utc)
        except InvalidInputError as error:
            faults.append(str(error) + _advice(group))
            unread.add(group)
            continue
        if group in ("calibration", "thresholds"):
            given.setdefault(group, {})[setting.class_name or setting.field] = value
        else:
            given[group] = value
    try:
        request = JobRequest.model_validate(given)
    except ValidationError as error:
        for fault in error.errors():
            field = fault["loc"][0] if fault["loc"] else None
            if field not in unread:
                complaint = f"{explain_faults([fault]).rstrip('.')}.{_advice(field)}"
                faults.append(f"Row {row.number}{', ' if field else ': '}{complaint}")
        return None
    return None if unread else request


def _advice(field: object) -> str:
    """A description's column is known by a loose title, which the user may have meant otherwise."""
    return " If the column is your own, put 'note' in its name." if field in DESCRIPTIVE else ""


def _value(cell: Cell, setting: Setting, in_utc: bool) -> object:
    field = setting.field
    if field in _TIMES:
        return _instant(cell, setting, in_utc)
    if field in _HEMISPHERES:
        return _degrees(cell, _HEMISPHERES[field])
    if field == "channel":
        return _channel(cell)
    if field in UNITS or field == "thresholds":
        return cells.number(cell, units=UNITS.get(field, ()), under_1000=field not in _MAY_REACH_THOUSANDS)
    words = cells.text(cell)
    if field == "site":
        if words.startswith("#"):
            raise cell.fault("looks like a row that was commented out; delete the row or the #")
        return unicodedata.normalize("NFC", words)  # macOS writes accents as separate characters
    return words.lower() if field in {"clock_changes", "spectra"} else words


def _curve(cell: Cell, folder: Path | None) -> list[CurvePoint]:
    if folder is None:
        raise cell.fault("names a file, which an upload cannot bring; clear the cell, and add the curve afterwards")
    try:
        return read_curve_file(folder / Path(cells.text(cell)).expanduser())
    except InvalidInputError as error:
        raise InvalidInputError(f"Row {cell.row}: {error}") from None


def _is_utc(cell: Cell) -> bool:
    try:
        return parse_zone(str(cell.value)) == UTC
    except ValueError:
        return False


def _instant(cell: Cell, setting: Setting, in_utc: bool) -> datetime:
    stamp = cells.moment(cell)
    if stamp.tzinfo is None and not (setting.says_utc or in_utc):
        raise cell.fault(
            "has no time zone, and the row's timezone is only that of the file names. "
            f"Add Z or an offset (+01:00) to it, or call the column {setting.field}_utc"
        )
    if setting.says_utc and stamp.utcoffset():
        raise cell.fault("is not in UTC, as its column says")
    return stamp if stamp.tzinfo else stamp.replace(tzinfo=UTC)


def _channel(cell: Cell) -> int | str:
    if cells.text(cell).lower() == "mean":
        return "mean"
    try:
        channel = cells.number(cell)
    except InvalidInputError:
        channel = 0
    if channel < 1 or channel % 1:
        raise cell.fault("is not one channel's number, from 1, or the word mean")
    return int(channel)


def _degrees(cell: Cell, hemispheres: str) -> float:
    """Decimal degrees, or degrees with minutes and seconds as a ship's log gives them."""
    spelling = " ".join(cells.text(cell).upper().replace("\N{MINUS SIGN}", "-").split())
    match = _POSITION.fullmatch(spelling) if len(spelling) < 40 else None
    if match is None:
        return cells.number(cell, units=DEGREES, under_1000=True)
    side = match[1] + match[5]
    parts = [cells.number(replace(cell, value=part), under_1000=True) for part in match.groups()[1:4] if part]
    if side not in ("", "+", "-", *hemispheres):
        raise cell.fault(f"needs either a sign or one of {' and '.join(hemispheres)}")
    if any(part >= 60 for part in parts[1:]) or any(part % 1 for part in parts[:-1]):
        raise cell.fault("is not degrees, minutes and seconds")
    degrees = sum(part / 60**power for power, part in enumerate(parts))
    return -degrees if side in ("-", "S", "W") else degrees
