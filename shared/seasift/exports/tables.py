"""Any answer as CSV or Parquet."""

import io
import json
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from itertools import chain
from typing import Any

from seasift.exports.about import About, describe, with_notes
from seasift.exports.columns import column_types, flat, text_row
from seasift.exports.csv_file import write_csv
from seasift.exports.streams import Outlet
from seasift.queries.answers import Answer
from seasift.schemas.filters import Filters
from seasift.schemas.paging import Page, PageQuery
from seasift.schemas.views import dump
from seasift.store.paging import all_pages
from seasift.store.snapshot import Snapshot

_ROWS_A_PAGE = 5000
_ROWS_A_GROUP = 50_000
_LONGEST_CELL = 32_000  # Excel spills a longer one into new rows


@dataclass(frozen=True)
class OpenTable:
    """Its first page has been read, so a bad question has been refused before a byte goes out."""

    columns: dict[str, type]
    pages: Iterator[Page[Any]]
    notes: list[str]
    about: About


def open_table(database: Snapshot, answer: Answer, query: Filters) -> OpenTable:
    with database() as session:
        about = describe(session, query)

    def pages() -> Iterator[Page[Any]]:
        if isinstance(query, PageQuery):
            yield from all_pages(database, answer.read, query.model_copy(update={"limit": _ROWS_A_PAGE}))
        else:
            with database() as session:
                page = answer.read(session, query)
            yield page

    rest = pages()
    first = next(rest)
    columns = column_types(answer.view, next(iter(first.items), None))
    return OpenTable(columns, chain(iter([first]), rest), first.notes, with_notes(about, first.notes))


def as_csv(table: OpenTable) -> Iterator[bytes]:
    """The last column, `about`, is filled in the first row alone: lines of comment would break most readers."""
    about = json.dumps(table.about, ensure_ascii=False)
    if len(about) > _LONGEST_CELL:
        brief = {"deployments": "Too many for a cell; a Parquet export holds them all.", "notes": table.notes[:20]}
        about = json.dumps(table.about | brief, ensure_ascii=False)
    first_cell = iter([about])
    for number, page in enumerate(table.pages):
        rows = map(text_row, page.items)
        text = io.StringIO()
        cells = ([*map(row.get, table.columns), next(first_cell, None)] for row in rows)
        write_csv(text, None if number else [*table.columns, "about"], cells)
        yield text.getvalue().encode()


def as_parquet(table: OpenTable) -> Iterator[bytes]:
    """Times are UTC timestamps. The file's metadata has `about` under the key `seasift`."""
    import pyarrow as pa
    from pyarrow.parquet import ParquetWriter

    types = {int: pa.int64(), float: pa.float64(), bool: pa.bool_(), datetime: pa.timestamp("us", "UTC")}
    fields = [(name, types.get(kind, pa.string())) for name, kind in table.columns.items()]
    schema, outlet = pa.schema(fields, {"seasift": json.dumps(table.about)}), Outlet()
    with ParquetWriter(outlet, schema, compression="zstd") as writer:
        batches = []
        for page in table.pages:
            rows = [flat(dump(item)) for item in page.items]
            cells = {name: [_cell(row.get(name), kind) for row in rows] for name, kind in table.columns.items()}
            batches.append(pa.record_batch(cells, schema))
            if page.next is None or sum(map(len, batches)) >= _ROWS_A_GROUP:
                writer.write_table(pa.Table.from_batches(batches))
                batches.clear()
                yield outlet.drain()
    yield outlet.drain()


def _cell(value: object, kind: type) -> object:
    return str(value) if kind is str and value is not None else value
