"""A CSV file or a workbook as grids of numbered rows, before anything is known of its header."""

import csv
import io
import json
from collections.abc import Iterator
from dataclasses import dataclass

from seasift.core.errors import InvalidInputError
from seasift.inputs.tables.cells import Line
from seasift.inputs.tables.workbooks import worksheets

MAX_BYTES = 20 * 2**20
MAX_COLUMNS = 1000  # that hold something
MAX_CELLS = 3_000_000  # empty ones too
MAX_LINES = 2**20  # Excel's last row, down to which people format whole columns

_SEPARATORS = ",;\t|"
_PADDING = " \t\r\n\u00a0\u202f\u3000\u200b\ufeff\x1a"


@dataclass(frozen=True)
class Grid:
    """One way to read the file: a worksheet, or the text split at one separator. Empty rows are left out."""

    worksheet: str | None
    lines: Iterator[Line]


def read_grids(data: bytes) -> list[Grid]:
    if len(data) > MAX_BYTES:
        raise InvalidInputError(f"The table is larger than the limit of {MAX_BYTES // 2**20} MiB.")
    if data.startswith(b"PK\3\4"):
        return [Grid(title, _bounded(lines)) for title, lines in worksheets(data)]
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise InvalidInputError("This is an old .xls workbook, or has a password. Save it as .xlsx or CSV.")
    encoding = text_encoding(data, "Save it as 'CSV UTF-8' or as .xlsx.")
    return [Grid(None, _bounded(_split(data, encoding, separator))) for separator in _SEPARATORS]


def text_encoding(data: bytes, advice: str) -> str:
    """UTF-8, 16 or 32, with or without a BOM. Nothing in a file says which older code page it is in."""
    encoding = json.detect_encoding(data)
    try:
        data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InvalidInputError(f"Line {line} of the table is not UTF-8 text. {advice}") from None
    return encoding


def _split(data: bytes, encoding: str, separator: str) -> Iterator[Line]:
    number = 0
    ended = False

    def physical_lines() -> Iterator[str]:
        nonlocal ended
        for line in io.TextIOWrapper(io.BytesIO(data), encoding, newline=""):
            if len(line) > csv.field_size_limit():
                raise csv.Error
            yield line
        ended = True

    try:
        for fields in csv.reader(physical_lines(), delimiter=separator, skipinitialspace=True):
            if ended:  # the reader ran off the end inside a cell, and has swallowed every later row
                raise csv.Error
            number += 1
            yield number, list(fields)
    except csv.Error:
        raise InvalidInputError(
            f"Row {number + 1} has a quotation mark that is never closed, or is far too long."
        ) from None


def _bounded(lines: Iterator[Line]) -> Iterator[Line]:
    n_cells = 0
    for number, values in lines:
        n_cells += len(values)
        if n_cells > MAX_CELLS or number > MAX_LINES:
            raise InvalidInputError(
                f"The table is over the limit of {MAX_CELLS:,} cells or {MAX_LINES:,} lines, empty ones too."
            )
        values = [(value.strip(_PADDING) or None) if isinstance(value, str) else value for value in values]
        n_filled = len(values) - values.count(None)
        if n_filled > MAX_COLUMNS:
            raise InvalidInputError(f"Row {number} has more columns than the limit of {MAX_COLUMNS:,}.")
        if n_filled:
            yield number, values
