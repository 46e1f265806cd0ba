"""Lay an answer's items out as a table: one cell for each value, and a type for each column."""

import io
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from operator import attrgetter
from types import NoneType, UnionType
from typing import Any, Union, get_args, get_origin

import numpy as np

from seasift.exports.csv_file import encode_cells, write_csv
from seasift.queries.columns import Columns, FlatColumn, Repeated, cells_of
from seasift.schemas.views import dump, fields_of

Row = dict[str, Any]

_PREFIXES = {"classes": "", "bands": "band_", "scores": "score_"}


def flat(item: Row) -> Row:
    """Flatten nested fields into names such as `clicks_effort_s` and `band_63`. Lists are joined by semicolons."""
    row: Row = {}
    for name, value in item.items():
        if isinstance(value, dict):
            row |= {_prefix(name) + inner: cell for inner, cell in flat(value).items()}
        else:
            row[name] = _joined(value)
    return row


def flat_columns(part: Columns[Any]) -> dict[str, FlatColumn]:
    """Return the columns that `flat` would make of these rows."""
    fields, columns = fields_of(part.view), dict[str, FlatColumn]()
    for attribute, column in part.fields.items():
        name = fields[attribute].alias or attribute
        if isinstance(column, dict):
            columns |= {_prefix(name) + inner: each for inner, each in column.items()}
        elif isinstance(column, Repeated):
            columns[name] = Repeated(list(map(_joined, column.values)), column.picks)
        else:
            columns[name] = column
    return columns


def text_row(item: object) -> Row:
    """Return an item's CSV cells."""
    return {name: _time_as_text(cell) for name, cell in flat(dump(item)).items()}


def csv_cells(column: FlatColumn) -> list[str]:
    """Return a column as it stands in a CSV file. A value that is repeated is worked on once."""
    if isinstance(column, list):
        return encode_cells(list(map(_time_as_text, column)) if datetime in set(map(type, column)) else column)
    if isinstance(column, Repeated):
        return Repeated(csv_cells(list(column.values)), column.picks).cells()
    if column.dtype.kind == "M":
        return list(np.datetime_as_string(column, "us", "UTC").tolist())
    bits, picks = np.unique(column.view(np.int64), return_inverse=True)  # by bits, which keeps -0.0 from 0.0
    return Repeated(encode_cells(cells_of(bits.view(column.dtype))), picks).cells()


def csv_lines(cells: Sequence[list[str]]) -> str:
    """Join columns from `csv_cells` into whole lines."""
    return "\n".join([*map(",".join, zip(*cells, strict=True)), ""])


def csv_of_fields(items: Sequence[object], names: Sequence[str]) -> str:
    """Return some plain fields of at least one item as CSV, without the cost of reading their other fields."""
    attributes = {field.alias or attribute: attribute for attribute, field in fields_of(type(items[0])).items()}
    return csv_text(names, []) + csv_lines(
        [csv_cells(list(map(attrgetter(attributes[each]), items))) for each in names]
    )


def _joined(value: object) -> object:
    return ";".join(map(str, value)) if isinstance(value, list) else value


def _time_as_text(cell: object) -> object:
    """Every time has the same number of digits, or pandas leaves the column as text."""
    return cell.astimezone(UTC).isoformat("T", "microseconds")[:-6] + "Z" if isinstance(cell, datetime) else cell


def csv_text(header: Sequence[str] | None, rows: Iterable[Iterable[object]]) -> str:
    text = io.StringIO()
    write_csv(text, header, rows)
    return text.getvalue()


def column_types(view: type, first: object) -> dict[str, type]:
    """Return the type of each column that `flat` makes. All items have the classes and bands of the first."""
    return {name: kind for name, kind, _ in _columns("", view, [first])}


def columns_of_items(view: type, items: list[Any]) -> dict[str, list[Any]]:
    """Return the columns that `flat` would make of these items."""
    return {
        name: list(map(_joined, cells)) if list in set(map(type, cells)) else cells
        for name, _, cells in _columns("", view, items)
    }


def _columns(name: str, kind: Any, values: list[Any]) -> Iterator[tuple[str, type, list[Any]]]:
    if get_origin(kind) in {Union, UnionType}:
        options = [option for option in get_args(kind) if option is not NoneType]
        kind = options[0] if len(options) == 1 else str
    if fields := fields_of(kind):
        for attribute, field in fields.items():
            inner_values = [getattr(value, attribute, None) for value in values]
            inner = _columns(field.alias or attribute, field.annotation, inner_values)
            yield from ((_prefix(name) + column, each, cells) for column, each, cells in inner)
    elif get_origin(kind) is dict:
        for key in dict.fromkeys(key for value in values for key in value or ()):
            inner = _columns(key, get_args(kind)[1], [value.get(key) if value else None for value in values])
            yield from ((_prefix(name) + column, each, cells) for column, each, cells in inner)
    else:
        yield name, kind if kind in {int, float, bool, datetime} else str, values


def _prefix(name: str) -> str:
    return _PREFIXES.get(name, f"{name}_") if name else ""
