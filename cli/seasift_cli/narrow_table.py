"""Lay out a table that is wider than the terminal, without leaving out or cutting any value."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from rich import box
from rich.cells import cell_len
from rich.console import RenderableType
from rich.table import Table

_GAP = 2  # between columns


@dataclass(frozen=True)
class Column:
    name: str
    cells: Sequence[str]

    @cached_property
    def width(self) -> int:
        """That of its widest cell, or of the longest part of its name."""
        return max(map(cell_len, [*self.cells, *_parts(self.name)]), default=0)


def narrowed(columns: Sequence[Column], width: int) -> Iterator[RenderableType]:
    """What all rows share, once; then the other columns, in as many blocks as it takes, as R prints a data frame."""
    n_rows = len(columns[0].cells)
    if n_rows == 0:
        yield "No rows."
        return
    if n_rows == 1:
        yield _record(columns)
        return
    varying = [each for each in columns if len(set(each.cells)) > 1] or [columns[0]]
    shared = [each for each in columns if each not in varying]
    if filled := [f"{each.name}={each.cells[0]}" for each in shared if each.cells[0]]:
        yield f"In every row below: {', '.join(filled)}"
    if empty := [each.name for each in shared if not each.cells[0]]:
        yield f"Empty in every row below: {', '.join(empty)}"
    if _width_of(varying) <= width or len(varying) == 1:
        blocks = [_block([], varying, width)]
    else:
        key = _key(varying, width)
        rest = [each for each in varying if each not in key]
        blocks = [_block(key, group, width) for group in _groups(rest, width - _width_of(key) - _GAP)]
    for number, block in enumerate(blocks):
        if number or shared:
            yield ""
        yield block


def _record(columns: Sequence[Column]) -> Table:
    table = Table.grid(padding=(0, _GAP))
    table.add_column(style="bold", no_wrap=True)
    table.add_column(overflow="fold")
    for column in columns:
        table.add_row(column.name, column.cells[0])
    return table


def _key(columns: Sequence[Column], width: int) -> Sequence[Column]:
    """What each block repeats: the first columns that tell the rows apart, or numbers if those take too much room."""
    n_rows = len(columns[0].cells)
    for count in range(1, len(columns)):
        key = columns[:count]
        if _width_of(key) <= width // 2 and len(set(zip(*(each.cells for each in key), strict=True))) == n_rows:
            return key
    return [Column("row", [str(number + 1) for number in range(n_rows)])]


def _groups(columns: Sequence[Column], room: int) -> list[list[Column]]:
    groups: list[list[Column]] = []
    for column in columns:
        if groups and _width_of([*groups[-1], column]) <= room:
            groups[-1].append(column)
        else:
            groups.append([column])
    return groups


def _block(key: Sequence[Column], values: Sequence[Column], width: int) -> Table:
    """One table. A column that is too wide even alone, such as a file's problem, goes on over several lines."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, padding=(0, _GAP - 1, 0, 0), pad_edge=False)
    columns, spare = [*key, *values], width - _width_of([*key, *values])
    for column in columns:
        name = column.name
        if (extra := cell_len(name) - column.width) > max(spare, 0):
            name = "\n".join(_parts(name))
        else:
            spare -= max(extra, 0)
        table.add_column(name, overflow="fold", no_wrap=column in key)
    for row in zip(*(each.cells for each in columns), strict=True):
        if not key or any(row[len(key) :]):  # so that one file's problem is not lost among 200 empty rows
            table.add_row(*row)
    return table


def _width_of(columns: Sequence[Column]) -> int:
    return sum(each.width for each in columns) + _GAP * (len(columns) - 1)


def _parts(name: str) -> list[str]:
    """Where a heading may break: after an underscore, or at a space."""
    return re.split(r"(?<=_)| ", name)
