"""Find the header in a user's table, and give its rows with the numbers that a spreadsheet shows."""

import re
from collections.abc import Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from itertools import islice

from seasift.core.errors import InvalidInputError
from seasift.inputs.tables.cells import Cell, Line, Value, decimal_mark_of, fold, shown
from seasift.inputs.tables.grids import Grid, read_grids

MAX_ROWS = 100_000
MAX_ROWS_ABOVE_HEADER = 50
MAX_TITLE_LENGTH = 200
MAX_FAULTS_SHOWN = 50

_BRACKETS = re.compile(r"[(\[]([^)\]]*)[)\]]")


class NoHeaderError(InvalidInputError):
    """No row has all the columns that were asked for."""


def squash(words: str) -> str:
    """Only the letters and digits, in lower case: `In-water start` and `in_water_start` are one name."""
    return re.sub(r"[\W_]+", "", fold(words))


@dataclass(frozen=True)
class Column:
    index: int
    title: str  # as written: "Skip (s)"
    name: str  # "skip"
    unit: str  # what stood in brackets, squashed: "s"

    def is_called(self, name: str) -> bool:
        """Whether it goes by this name. `Skip (s)` is both `skip` and `skip_s`, so check `unit` after a bare name."""
        return squash(name) in (squash(self.name), squash(self.name) + self.unit)


@dataclass(frozen=True)
class Row:
    number: int
    values: Sequence[Value]
    decimal_mark: str | None

    def __getitem__(self, column: Column) -> Cell:
        value = self.values[column.index] if column.index < len(self.values) else None
        return Cell(value, self.number, column.name, self.decimal_mark)


@dataclass(frozen=True)
class Table:
    header_row: int
    columns: tuple[Column, ...]  # those that have a title
    rows: list[Row]

    def column(self, *names: str) -> Column | None:
        """The column that goes by any of these names. Two of them are an error."""
        found = [column for column in self.columns if any(map(column.is_called, names))]
        if len(found) > 1:
            titles = " and ".join(shown(column.title) for column in found[:2])
            raise InvalidInputError(f"Row {self.header_row}: {titles} both give {names[0]}. Keep one.")
        return found[0] if found else None


def read_table(data: bytes, required: Sequence[str | Sequence[str]], *, max_rows: int = MAX_ROWS) -> Table:
    """Read CSV or xlsx. The header is the first row with every `required` name (or one of its choices)."""
    wanted = [(names,) if isinstance(names, str) else tuple(names) for names in required]
    tops = [(grid, _find_header(grid, wanted)) for grid in read_grids(data)]
    complete = [(grid, line) for grid, (line, missing) in tops if line and not missing]
    if not complete:
        raise _no_header([top for _, top in tops], wanted)
    grid, header = complete[0]
    if grid.worksheet and len(complete) > 1:
        sheets = " and ".join(shown(grid.worksheet) for grid, _ in complete[:2])
        raise InvalidInputError(f"The worksheets {sheets} both hold such a table. Remove or hide one.")

    columns = _columns(header[1])
    lines = list(islice((line for line in grid.lines if _is_data(line, columns, wanted)), max_rows + 1))
    if len(lines) > max_rows:
        raise InvalidInputError(f"The table has more rows than the limit of {max_rows:,}. Split it.")
    if grid.worksheet is None:
        _check_widths(len(header[1]), lines)
    decimal_mark = decimal_mark_of(value for _, values in lines for value in values)
    return Table(header[0], columns, [Row(number, values, decimal_mark) for number, values in lines])


def all_faults(faults: Sequence[str]) -> InvalidInputError:
    """One error with a line for each fault, so that a table can be mended in one go."""
    more = [f"And {len(faults) - MAX_FAULTS_SHOWN:,} more."] if len(faults) > MAX_FAULTS_SHOWN else []
    return InvalidInputError("\n".join([*faults[:MAX_FAULTS_SHOWN], *more]))


def _columns(values: Sequence[Value]) -> tuple[Column, ...]:
    columns = []
    for index, value in enumerate(values):
        if value is not None:
            title = str(value)[:MAX_TITLE_LENGTH]
            plain = fold(title)
            name = "_".join(re.findall(r"[^\W_]+", _BRACKETS.sub(" ", plain)))
            columns.append(Column(index, title, name, squash("".join(_BRACKETS.findall(plain)))))
    return tuple(columns)


def _missing(values: Sequence[Value], wanted: list[tuple[str, ...]]) -> list[str]:
    columns = _columns(values)
    return [names[0] for names in wanted if not any(c.is_called(name) for c in columns for name in names)]


def _find_header(grid: Grid, wanted: list[tuple[str, ...]]) -> tuple[Line | None, list[str]]:
    """The line that comes closest, with the names that it lacks. The grid is left just after a full match."""
    best: tuple[Line | None, list[str]] = (None, [names[0] for names in wanted])
    # Split at the wrong separator, a sound file can look broken.
    with nullcontext() if grid.worksheet else suppress(InvalidInputError):
        for line in islice(grid.lines, MAX_ROWS_ABOVE_HEADER + 1):
            missing = _missing(line[1], wanted)
            if not missing:
                return line, []
            if len(missing) < len(best[1]):
                best = (line, missing)
    return best


def _no_header(tops: list[tuple[Line | None, list[str]]], wanted: list[tuple[str, ...]]) -> NoHeaderError:
    line, missing = min(tops, key=lambda top: len(top[1]), default=(None, []))
    if line:
        titles = ", ".join(shown(column.title) for column in _columns(line[1])[:20])
        return NoHeaderError(f"Row {line[0]} has no column {' or '.join(missing)}. It has: {titles}.")
    return NoHeaderError(
        f"The table has no header row with the columns {', '.join(names[0] for names in wanted)}. "
        "Give an .xlsx workbook, or text separated by commas, semicolons or tabs."
    )


def _is_data(line: Line, header: tuple[Column, ...], wanted: list[tuple[str, ...]]) -> bool:
    number, values = line
    filled = [value for value in values if value is not None]
    if len(filled) == 1 and re.match(r"#(?!N/A|[A-Z/0]+[!?])", str(values[0])):
        return False  # a comment
    # The cheap test first, because this runs on every row.
    names = {squash(name) for name in wanted[0]} if wanted else set()
    if not any(isinstance(v, str) and squash(v[:40]).startswith(tuple(names)) for v in filled):
        return True
    if _missing(values, wanted):
        return True
    if [(c.index, c.name, c.unit) for c in _columns(values)] != [(c.index, c.name, c.unit) for c in header]:
        raise InvalidInputError(f"Row {number} is a second header that differs from the first. Use one.")
    return False


def _check_widths(width: int, lines: list[Line]) -> None:
    """A separator inside a value moves every later value into the wrong column."""
    all_alike = len({len(values) for _, values in lines}) == 1
    faults = [
        f"Row {number} has {len(values)} cells under a header of {width}. "
        "Put quotes around a value that holds the separator, such as a decimal comma."
        for number, values in lines
        if len(values) > width and not (all_alike and all(value is None for value in values[width:]))
    ]
    if faults:
        raise all_faults(faults)
