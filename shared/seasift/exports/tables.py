"""Any answer as CSV or Parquet."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from itertools import chain
from typing import TYPE_CHECKING, Any, cast

from seasift.exports.about import About, describe, with_notes
from seasift.exports.arrow_schema import arrow_schema
from seasift.exports.columns import column_types, columns_of_items, csv_cells, csv_lines, csv_text, flat_columns
from seasift.exports.csv_file import encode_cells
from seasift.exports.streams import Outlet
from seasift.queries.answers import Answer
from seasift.queries.columns import Columns, FlatColumn, Repeated
from seasift.schemas.filters import Filters
from seasift.schemas.paging import Page, PageQuery
from seasift.store.paging import all_pages
from seasift.store.snapshot import Snapshot

if TYPE_CHECKING:
    import pyarrow as pa

_ROWS_A_PAGE = 5000  # as Python's objects, or as text
_ROWS_A_PART = 20_000  # as columns
_ROWS_A_GROUP = 50_000
_MAX_DICTIONARY_BYTES = 2**16  # of a column in a group; what follows is written plainly
_MAX_CELL_CHARACTERS = 32_000  # Excel spills a longer one into new rows


@dataclass(frozen=True)
class OpenTable:
    """An answer ready to be read once. Its first part has been read, so a bad query fails before a byte goes out."""

    view: type
    columns: dict[str, type]
    parts: Iterator[Page[Any] | Columns[Any]]  # at least one
    notes: list[str]
    about: About

    @property
    def pages(self) -> Iterator[Page[Any]]:
        for part in self.parts_of(_ROWS_A_PAGE):
            yield part if isinstance(part, Page) else Page(items=part.items(), next=None, notes=self.notes)

    def parts_of(self, n_rows: int) -> Iterator[Page[Any] | Columns[Any]]:
        """Yield the parts, with long ones cut up."""
        for part in self.parts:
            if isinstance(part, Page):
                yield part
            else:
                yield from (part.rows(first, first + n_rows) for first in range(0, part.n_rows, n_rows))

    def flattened(self, n_rows: int) -> Iterator[list[FlatColumn]]:
        """Yield the table's columns, for some of its rows at a time."""
        for part in self.parts_of(n_rows):
            if isinstance(part, Columns):
                yield list(map(flat_columns(part).__getitem__, self.columns))
            elif part.items:
                found = columns_of_items(self.view, part.items)
                yield [found.get(name) or [None] * len(part.items) for name in self.columns]


@dataclass(frozen=True)
class ArrowTable:
    """An answer as Arrow record batches. The schema's metadata holds `about`, as JSON, under the key `seasift`."""

    schema: "pa.Schema"
    batches: Iterator["pa.RecordBatch"]
    notes: list[str]
    about: About


def open_table(database: Snapshot, answer: Answer, query: Filters) -> OpenTable:
    with database() as session:
        about = describe(session, query)

    first: Page[Any] | Columns[Any]
    rest: Iterator[Page[Any] | Columns[Any]]
    if answer.stream:
        # Its session only borrows the snapshot's connection, and needs no closing.
        stream = answer.stream(database(), query.model_copy(update={"limit": _ROWS_A_PART}))
        rest, notes = cast("Iterator[Page[Any] | Columns[Any]]", stream.parts), stream.notes
        first = next(rest, None) or Page(items=[], next=None, notes=notes)
    else:
        if isinstance(query, PageQuery):
            query = query.model_copy(update={"limit": _ROWS_A_PAGE})
        rest = pages = all_pages(database, answer.read, query)
        first = next(pages)
        notes = first.notes
    items = first.items if isinstance(first, Page) else first.rows(0, 1).items()
    columns = column_types(answer.view, next(iter(items), None))
    return OpenTable(answer.view, columns, chain(iter([first]), rest), notes, with_notes(about, notes))


def as_csv(table: OpenTable) -> Iterator[bytes]:
    """Stream the table as CSV. Its `about` column is filled in the first row only: comment lines break readers."""
    about = json.dumps(table.about, ensure_ascii=False)
    if len(about) > _MAX_CELL_CHARACTERS:
        brief = {"deployments": "Too many for a cell; a Parquet export holds them all.", "notes": table.notes[:20]}
        about = json.dumps(table.about | brief, ensure_ascii=False)
    return map(str.encode, csv_parts(table, about))


def csv_parts(table: OpenTable, about: str | None = None) -> Iterator[str]:
    """Yield the header, and then whole lines."""
    yield csv_text([*table.columns, "about"] if about else list(table.columns), [])
    first_cell = iter(encode_cells([about]))
    for columns in table.flattened(_ROWS_A_PAGE):
        cells = list(map(csv_cells, columns))
        if about:
            cells.append([next(first_cell, ""), *[""] * (len(cells[0]) - 1)])
        yield csv_lines(cells)


def open_arrow(database: Snapshot, answer: Answer, query: Filters) -> ArrowTable:
    """Return the whole of an answer as a stream of record batches. The snapshot must stay open while they are read."""
    return _as_arrow(open_table(database, answer, query))


def _as_arrow(table: OpenTable) -> ArrowTable:
    import pyarrow as pa

    def array_of(column: FlatColumn, kind: "pa.DataType") -> "pa.Array":
        if isinstance(column, Repeated):
            return array_of(list(column.values), kind).take(column.picks)
        if not isinstance(column, list):
            return pa.array(column, kind, from_pandas=True)  # which makes NaN null
        return pa.array([None if cell is None else str(cell) for cell in column] if kind == text else column, kind)

    text, schema = pa.string(), arrow_schema(table.columns, table.about)
    arrays = (list(map(array_of, columns, schema.types)) for columns in table.flattened(_ROWS_A_GROUP))
    return ArrowTable(schema, (pa.record_batch(each, schema=schema) for each in arrays), table.notes, table.about)


def as_parquet(table: OpenTable) -> Iterator[bytes]:
    """Stream the table as Parquet, with UTC timestamps, and `about` in the metadata under the key `seasift`."""
    import pyarrow as pa
    from pyarrow.parquet import ParquetWriter

    arrow, outlet = _as_arrow(table), Outlet()
    # Times and scores hardly repeat. A dictionary of them would take longer to write and read, and more room.
    repeating = [name for name, kind in table.columns.items() if kind is not datetime]
    options = {"use_dictionary": repeating, "dictionary_pagesize_limit": _MAX_DICTIONARY_BYTES}
    with ParquetWriter(outlet, arrow.schema, compression="zstd", **options) as writer:
        batches = []
        for batch in arrow.batches:
            batches.append(batch)
            if sum(map(len, batches)) >= _ROWS_A_GROUP:
                writer.write_table(pa.Table.from_batches(batches))
                batches.clear()
                yield outlet.drain()
        if batches:
            writer.write_table(pa.Table.from_batches(batches))
    yield outlet.drain()
