"""Lay an answer's items out as a table: one cell for each value, and a type for each column."""

from collections.abc import Iterator
from datetime import UTC, datetime
from types import NoneType, UnionType
from typing import Any, Union, get_args, get_origin

from seasift.schemas.views import dump, fields_of

Row = dict[str, Any]

_PREFIXES = {"classes": "", "bands": "band_", "scores": "score_"}


def flat(item: Row) -> Row:
    """`files_done`, `clicks_effort_s`, `band_63`; lists are joined by semicolons."""
    row: Row = {}
    for name, value in item.items():
        if isinstance(value, dict):
            row |= {_prefix(name) + inner: cell for inner, cell in flat(value).items()}
        else:
            row[name] = ";".join(map(str, value)) if isinstance(value, list) else value
    return row


def text_row(item: object) -> Row:
    """For CSV. Every time has the same number of digits, or pandas leaves the column as text."""
    row = flat(dump(item))
    return row | {
        name: f"{cell.astimezone(UTC):%Y-%m-%dT%H:%M:%S.%f}Z"
        for name, cell in row.items()
        if isinstance(cell, datetime)
    }


def column_types(view: type, first: object) -> dict[str, type]:
    """Named as `flat` names them. All items of an answer have the same classes and bands as its first."""
    return dict(_columns("", view, first))


def _columns(name: str, kind: Any, value: Any) -> Iterator[tuple[str, type]]:
    if get_origin(kind) in {Union, UnionType}:
        options = [option for option in get_args(kind) if option is not NoneType]
        kind = options[0] if len(options) == 1 else str
    if fields := fields_of(kind):
        for field_name, field in fields.items():
            inner = _columns(field.alias or field_name, field.annotation, getattr(value, field_name, None))
            yield from ((_prefix(name) + column, each) for column, each in inner)
    elif get_origin(kind) is dict:
        for key, inner_value in (value or {}).items():
            yield from (
                (_prefix(name) + column, each) for column, each in _columns(key, get_args(kind)[1], inner_value)
            )
    else:
        yield name, kind if kind in {int, float, bool, datetime} else str


def _prefix(name: str) -> str:
    return _PREFIXES.get(name, f"{name}_") if name else ""
