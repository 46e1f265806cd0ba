"""The rows of an xlsx workbook's visible sheets, streamed, with the values that a person sees in them."""

import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, time
from itertools import islice
from typing import Any

import openpyxl
from openpyxl.utils import coordinate_to_tuple, range_boundaries

from seasift.core.errors import InvalidInputError
from seasift.inputs.tables.cells import NO_RESULT, Line, Value

MAX_UNPACKED_BYTES = 40 * 2**20
MAX_STYLE_BYTES = 4 * 2**20  # styles are not streamed, and take twenty times their size in memory
MAX_WORKSHEETS = 100
MAX_SHEET_CELLS = 1_000_000
MAX_MERGED_CELLS = 100_000

# A streamed sheet shows neither of these: both would read as blanks.
_MERGED_RANGE = re.compile(rb'mergeCell ref="([A-Z]{1,3}\d{1,7}:[A-Z]{1,3}\d{1,7})"')
_BARE_FORMULA = re.compile(rb'<c r="(\w+)"(?![^<>]*t="str")[^<>]*><f[^<]*(?:</f>)?(?:<v ?/>|<v></v>)?</c>')


def worksheets(data: bytes) -> list[tuple[str, Iterator[Line]]]:
    with _explained():
        package = zipfile.ZipFile(io.BytesIO(data))
        _check_size(package)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="openpyxl")  # about styling, which is not read
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True, keep_links=False)
        if len(book.worksheets) > MAX_WORKSHEETS:
            raise _too_big(f"has over {MAX_WORKSHEETS} sheets")
        return [(s.title, _lines(s, package)) for s in book.worksheets if s.sheet_state == "visible"]


def _check_size(package: zipfile.ZipFile) -> None:
    members = package.infolist()
    if sum(member.file_size for member in members) > MAX_UNPACKED_BYTES:
        raise _too_big(f"unpacks to over {MAX_UNPACKED_BYTES // 2**20} MiB")
    if any(member.filename == "xl/styles.xml" and member.file_size > MAX_STYLE_BYTES for member in members):
        raise _too_big(f"has over {MAX_STYLE_BYTES // 2**20} MiB of styles")


def _lines(sheet: Any, package: zipfile.ZipFile) -> Iterator[Line]:
    with _explained():
        xml = package.read(sheet._worksheet_path)
        if xml.count(b"<c") > MAX_SHEET_CELLS:
            raise _too_big(f"has a sheet of over {MAX_SHEET_CELLS:,} cells")
        merged_upwards = _merged_cells(xml)
        bare_formulas = {coordinate_to_tuple(match[1].decode()) for match in _BARE_FORMULA.finditer(xml)}
        del xml
        sheet.reset_dimensions()  # some programs state them wrongly
        above: list[Value] = []
        for number, cells in enumerate(sheet.iter_rows(), start=1):
            values = [
                NO_RESULT if (number, column) in bare_formulas else _value(cell)
                for column, cell in enumerate(cells, start=1)
            ]
            for index in merged_upwards.get(number, ()):
                if index < len(above):
                    values += [None] * (index + 1 - len(values))
                    values[index] = above[index]
            above = values
            yield number, values


def _merged_cells(xml: bytes) -> dict[int, list[int]]:
    """By row, the columns (from 0) in which a cell is merged with the one above it."""
    ranges: Iterator[Any] = (range_boundaries(match[1].decode()) for match in _MERGED_RANGE.finditer(xml))
    cells = ((row, left - 1) for left, top, _, bottom in ranges for row in range(top + 1, bottom + 1))
    merged: dict[int, list[int]] = {}
    for row, index in islice(cells, MAX_MERGED_CELLS):
        merged.setdefault(row, []).append(index)
    if next(cells, None):
        raise _too_big(f"has over {MAX_MERGED_CELLS:,} merged cells")
    return merged


def _value(cell: Any) -> Value:
    value: Value = cell.value
    if isinstance(value, datetime) and value.time() == time() and "h" not in cell.number_format.lower():
        return value.date()  # a day that was typed without a time is not midnight
    return value


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except InvalidInputError:
        raise
    except Exception as error:  # openpyxl passes on whatever its zip, XML and number parsers raise
        raise InvalidInputError("The file is damaged or no .xlsx workbook. Save it as .xlsx or CSV.") from error


def _too_big(excess: str) -> InvalidInputError:
    return InvalidInputError(f"The workbook {excess}, which is the limit. Save the one sheet as CSV.")
