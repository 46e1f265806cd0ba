"""The rows of an xlsx workbook's visible sheets, streamed, with the values that a person sees in them."""

import io
import warnings
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, time
from typing import IO, Any
from xml.etree.ElementTree import iterparse

from openpyxl.reader.excel import ExcelReader
from openpyxl.utils import coordinate_to_tuple
from openpyxl.worksheet.cell_range import CellRange
from openpyxl.xml.constants import ARC_STYLE, SHEET_MAIN_NS

from seasift.core.errors import InvalidInputError
from seasift.inputs.tables.cells import NO_RESULT, Line, Value

MAX_UNPACKED_BYTES = 40 * 2**20
MAX_STYLE_BYTES = 4 * 2**20  # styles are not streamed, and take twenty times their size in memory
MAX_WORKSHEETS = 100
MAX_SHEET_CELLS = 1_000_000
MAX_MERGED_CELLS = 100_000

_CELL, _FORMULA, _RESULT, _MERGE = (f"{{{SHEET_MAIN_NS}}}{tag}" for tag in ("c", "f", "v", "mergeCell"))


def worksheets(data: bytes) -> list[tuple[str, Iterator[Line]]]:
    with _explained(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="openpyxl")  # about styling, which is not read
        reader = ExcelReader(io.BytesIO(data), read_only=True, data_only=True, keep_links=False)
        members = reader.archive.infolist()
        if sum(member.file_size for member in members) > MAX_UNPACKED_BYTES:
            raise _too_big(f"unpacks to over {MAX_UNPACKED_BYTES // 2**20} MiB")
        if any(member.filename == ARC_STYLE and member.file_size > MAX_STYLE_BYTES for member in members):
            raise _too_big(f"has over {MAX_STYLE_BYTES // 2**20} MiB of styles")
        reader.read()
        if len(reader.wb.worksheets) > MAX_WORKSHEETS:
            raise _too_big(f"has over {MAX_WORKSHEETS} sheets")
        paths = {sheet.name: relation.target for sheet, relation in reader.parser.find_sheets()}
        visible = [sheet for sheet in reader.wb.worksheets if sheet.sheet_state == "visible"]
        return [(sheet.title, _lines(sheet, reader.archive.open(paths[sheet.title]))) for sheet in visible]


def _lines(sheet: Any, xml: IO[bytes]) -> Iterator[Line]:
    with _explained():
        uncalculated, merged_upwards = _false_blanks(xml)
        sheet.reset_dimensions()  # some programs write them wrongly
        above: list[Value] = []
        for number, cells in enumerate(sheet.iter_rows(), start=1):
            values = [
                NO_RESULT if (number, column) in uncalculated else _value(cell)
                for column, cell in enumerate(cells, start=1)
            ]
            for index in merged_upwards.get(number, ()):
                if index < len(above):
                    values += [None] * (index + 1 - len(values))
                    values[index] = above[index]
            above = values
            yield number, values


def _false_blanks(xml: IO[bytes]) -> tuple[set[tuple[int, int]], dict[int, list[int]]]:
    """Find the cells that openpyxl streams as blanks, though they are not.

    Gives the row and column of each formula with no saved result; and, by row, the columns (from 0) of the cells that
    are merged with the one above. Unstreamed, openpyxl would build every cell of a merged range, however vast.
    """
    uncalculated, merged_upwards = set(), defaultdict(list)
    n_cells = n_merged = 0
    for _, element in iterparse(xml):
        if element.tag == _CELL:
            if (n_cells := n_cells + 1) > MAX_SHEET_CELLS:
                raise _too_big(f"has a sheet of over {MAX_SHEET_CELLS:,} cells")
            if element.find(_FORMULA) is not None and not element.findtext(_RESULT) and element.get("t") != "str":
                uncalculated.add(coordinate_to_tuple(element.attrib["r"]))
        elif element.tag == _MERGE:
            merged = CellRange(element.attrib["ref"])
            if (n_merged := n_merged + merged.max_row - merged.min_row) > MAX_MERGED_CELLS:
                raise _too_big(f"has over {MAX_MERGED_CELLS:,} merged cells")
            for row in range(merged.min_row + 1, merged.max_row + 1):
                merged_upwards[row].append(merged.min_col - 1)
        if element.tag not in (_FORMULA, _RESULT):  # their cell still needs them
            element.clear()
    return uncalculated, merged_upwards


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
