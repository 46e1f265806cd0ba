"""Long answers as streams, mostly of columns. Files are written from a stream, and pages are cut from it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, Generic, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from seasift.core.arrays import Integers
from seasift.core.spans import Times, from_us
from seasift.schemas.paging import Item, Page
from seasift.store.paging import cursor_of, next_cursor

_ROWS_A_PART = 2000


class Repeated(NamedTuple):
    """A column of few values, such as files' names: row n holds `values[picks[n]]`."""

    values: Sequence[Any]
    picks: Integers

    @classmethod
    def constant(cls, value: object, n_rows: int) -> Self:
        return cls([value], np.zeros(n_rows, np.int64))

    @classmethod
    def of(cls, cells: Sequence[Any]) -> Self:
        places = {value: place for place, value in enumerate(dict.fromkeys(cells))}
        return cls(list(places), np.fromiter(map(places.__getitem__, cells), np.int64, len(cells)))

    def cells(self) -> list[Any]:
        return list(map(self.values.__getitem__, self.picks.tolist()))


# An array is of float64, in which NaN is null, of int64, or from `time_column`.
FlatColumn = NDArray[Any] | Repeated | list[Any]
Column = FlatColumn | dict[str, NDArray[Any]]  # for a field that is a dictionary, such as `bands`


@dataclass(frozen=True)
class Columns(Generic[Item]):
    """Consecutive rows of an answer."""

    view: type[Item]
    fields: dict[str, Column]  # by the view's attribute names
    keys: Sequence[Column]  # the parts of each row's cursor
    n_rows: int

    def rows(self, first: int, end: int) -> "Columns[Item]":
        part = slice(first, end)
        fields = {name: _sliced(column, part) for name, column in self.fields.items()}
        return Columns(self.view, fields, [_sliced(key, part) for key in self.keys], len(range(self.n_rows)[part]))

    def items(self) -> list[Item]:
        rows = zip(*map(cells_of, self.fields.values()), strict=True)
        return [self.view(**dict(zip(self.fields, row, strict=False))) for row in rows]

    def last_key(self) -> list[Any]:
        return [cells_of(_sliced(key, slice(-1, None)))[0] for key in self.keys]


@dataclass(frozen=True)
class ColumnStream(Generic[Item]):
    """An answer from its query's cursor to its end, read as it is taken. The query's limit sizes the parts, roughly."""

    parts: Iterator[Columns[Item]]
    notes: list[str]

    def page(self, limit: int) -> Page[Item]:
        items: list[Item] = []
        key = None
        for part in self.parts:
            if (taken := part.rows(0, limit - len(items))).n_rows:
                items += taken.items()
                key = taken.last_key()
            if taken.n_rows < part.n_rows:
                return Page(items=items, next=cursor_of(key), notes=self.notes)
        return Page(items=items, next=None, notes=self.notes)


@dataclass(frozen=True)
class RowStream(Generic[Item]):
    """The same for an answer that is made a row at a time. What it works out first is not repeated for each page."""

    rows: Iterator[tuple[object, Item]]  # each after its cursor's key
    notes: list[str]

    @property
    def parts(self) -> Iterator[Page[Item]]:
        while items := [item for _, item in islice(self.rows, _ROWS_A_PART)]:
            yield Page(items=items, next=None, notes=self.notes)

    def page(self, limit: int) -> Page[Item]:
        rows = list(islice(self.rows, limit + 1))
        items = [item for _, item in rows[:limit]]
        return Page(items=items, next=next_cursor(rows, limit, lambda row: row[0]), notes=self.notes)


def time_column(times_us: Times) -> NDArray[np.datetime64]:
    return times_us.astype("datetime64[us]")


def cells_of(column: Column) -> list[Any]:
    """Return a column as Python's own values."""
    if isinstance(column, Repeated):
        return column.cells()
    if isinstance(column, list):
        return column
    if isinstance(column, dict):
        return [dict(zip(column, row, strict=False)) for row in zip(*map(cells_of, column.values()), strict=True)]
    if column.dtype.kind == "M":
        return list(map(from_us(0).__add__, (column - np.datetime64(0, "us")).tolist()))
    cells = column.astype(object)
    cells[np.isnan(column)] = None
    return list(cells.tolist())


def _sliced(column: Column, part: slice) -> Column:
    if isinstance(column, Repeated):
        return Repeated(column.values, column.picks[part])
    return {name: each[part] for name, each in column.items()} if isinstance(column, dict) else column[part]
