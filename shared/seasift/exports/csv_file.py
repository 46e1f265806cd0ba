"""CSV that R reads plainly and a spreadsheet cannot mistake for formulas."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any, TextIO

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_is_plain = re.compile(r"\w[\w:.-]*").fullmatch  # needs neither quotes nor an apostrophe


def write_csv(out: TextIO, columns: Sequence[str] | None, rows: Iterable[Iterable[object]]) -> None:
    """None is an empty cell. Text that would be run as a formula gets a leading apostrophe."""
    writer = csv.writer(out, lineterminator="\n")
    if columns:
        writer.writerow(columns)
    writer.writerows([as_text(cell) for cell in row] for row in rows)


def encode_cells(cells: list[Any]) -> list[str]:
    """Return each cell as `write_csv` writes it, so that commas can join them."""
    if set(map(type, cells)) == {str} and all(map(_is_plain, cells)):  # as ids and times are, which do not repeat
        return cells

    @cache
    def guarded(text: str) -> str:
        if _is_plain(text):
            return str(text)
        write_csv(line := io.StringIO(), None, [[text, None]])  # alone in its row, an empty cell would be quoted
        return line.getvalue().removesuffix(",\n")

    return ["" if cell is None else guarded(cell) if isinstance(cell, str) else str(cell) for cell in cells]


def as_text(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA_STARTS) else cell
