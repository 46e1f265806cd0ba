"""A CSV file or a workbook as grids of numbered rows, before anything is known of its header."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass

from seasift.core.encoding import decode_text
from seasift.core.errors import InvalidInputError
from seasift.inputs.tables.cells import Line
from seasift.inputs.tables.workbooks import worksheets

MAX_BYTES = 20 * 2**20
MAX_COLUMNS = 1000  # that hold something
MAX_CELLS = 3_000_000  # empty ones too
MAX_LINES = 2**20  # Excel's last row, down to which people format whole columns

_XLSX_MAGIC, _XLS_MAGIC = b"PK\3\4", b"\xd0\xcf\x11\xe0"
_LINE = re.compile(r"(?!\Z)[^\r\n]*\r?\n?")  # with its ending, which a quoted cell keeps
_SEPARATORS = ",;\t|"
_PADDING = " \t\r\n\u00a0\u202f\u3000\u200b\ufeff\x1a"


@dataclass(frozen=True)
class Grid:
    """One way to read the file: a worksheet, or the text split at one separator. Empty rows are left out."""

    worksheet: str | None
    lines: Iterator[Line]


def is_text(data: bytes) -> bool:
    """Whether it is neither a workbook nor too large to decode."""
    return len(data) <= MAX_BYTES and not data.startswith((_XLSX_MAGIC, _XLS_MAGIC))


def read_grids(data: bytes) -> list[Grid]:
    if len(data) > MAX_BYTES:
        raise InvalidInputError(f"The table is larger than the limit of {MAX_BYTES // 2**20} MiB.")
    if data.startswith(_XLSX_MAGIC):
        return [Grid(title, _bounded(lines)) for title, lines in worksheets(data)]
    if data.startswith(_XLS_MAGIC):
        raise InvalidInputError("This is an old .xls workbook, or has a password. Save it as .xlsx or CSV.")
    text = decode_text(data)
    return [Grid(None, _bounded(_split(text, separator))) for separator in _SEPARATORS]


def _split(text: str, separator: str) -> Iterator[Line]:
    number = 0
    ended = False

    def physical_lines() -> Iterator[str]:
        nonlocal ended
        for line in _LINE.finditer(text):
            if len(line[0]) > csv.field_size_limit():
                raise csv.Error
            yield line[0]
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
