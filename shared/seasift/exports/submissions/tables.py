"""Rows as CSV in UTF-8, a few at a time. It has no byte-order mark, since programs read it."""

import io
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from seasift.exports.csv_file import write_csv

Row = dict[str, object]

_ROWS_AT_ONCE = 500


def csv_bytes(columns: Sequence[str], rows: Iterable[Row], *, with_header: bool = False) -> bytes:
    """A column that a row lacks is blank."""
    text = io.StringIO()
    write_csv(text, columns if with_header else None, (map(row.get, columns) for row in rows))
    return text.getvalue().encode()


def csv_parts(rows: Iterator[Row]) -> Iterator[bytes]:
    """The first row's keys are the header."""
    is_first = True
    while batch := list(islice(rows, _ROWS_AT_ONCE)):
        yield csv_bytes(list(batch[0]), batch, with_header=is_first)
        is_first = False
