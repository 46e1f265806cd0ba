"""Any answer as CSV or Parquet."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from itertools import chain
from typing import TYPE_CHECKING, Any

from seasift.exports.about import About, describe, with_notes
from seasift.exports.columns import column_types, csv_text, flat, text_row
from seasift.exports.streams import Outlet
from seasift.queries.answers import Answer
from seasift.schemas.filters import Filters
from seasift.schemas.paging import Page, PageQuery
from seasift.schemas.views import dump
from seasift.store.paging import all_pages
from seasift.store.snapshot import Snapshot

if TYPE_CHECKING:
    import pyarrow as pa

_ROWS_A_PAGE = 5000
_ROWS_A_GROUP = 50_000
_MAX_CELL_CHARACTERS = 32_000  # Excel spills a longer one into new rows


@dataclass(frozen=True)
class OpenTable:
    """An answer ready to be written. Its first page has been read, so a bad query fails before a byte goes out."""

    columns: dict[str, type]
    pages: Iterator[Page[Any]]
    notes: list[str]
    about: About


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

    if isinstance(query, PageQuery):
        query = query.model_copy(update={"limit": _ROWS_A_PAGE})
    rest = all_pages(database, answer.read, query)
    first = next(rest)
    columns = column_types(answer.view, next(iter(first.items), None))
    return OpenTable(columns, chain(iter([first]), rest), first.notes, with_notes(about, first.notes))


def as_csv(table: OpenTable) -> Iterator[bytes]:
    """Stream the table as CSV. Its `about` column is filled in the first row only: comment lines break readers."""
    about = json.dumps(table.about, ensure_ascii=False)
    if len(about) > _MAX_CELL_CHARACTERS:
        brief = {"deployments": "Too many for a cell; a Parquet export holds them all.", "notes": table.notes[:20]}
        about = json.dumps(table.about | brief, ensure_ascii=False)
    first_cell = iter([about])
    for number, page in enumerate(table.pages):
        rows = map(text_row, page.items)
        cells = ([*map(row.get, table.columns), next(first_cell, None)] for row in rows)
        yield csv_text(None if number else [*table.columns, "about"], cells).encode()


def open_arrow(database: Snapshot, answer: Answer, query: Filters) -> ArrowTable:
    """Return the whole of an answer as a stream of record batches. The snapshot must stay open while they are read."""
    return _as_arrow(open_table(database, answer, query))


def _as_arrow(table: OpenTable) -> ArrowTable:
    import pyarrow as pa

    types = {int: pa.int64(), float: pa.float64(), bool: pa.bool_(), datetime: pa.timestamp("us", "UTC")}
    fields = [(name, types.get(kind, pa.string())) for name, kind in table.columns.items()]
    schema = pa.schema(fields, {"seasift": json.dumps(table.about)})

    def batches() -> Iterator["pa.RecordBatch"]:
        for page in table.pages:
            rows = [flat(dump(item)) for item in page.items]
            cells = {name: [_cell(row.get(name), kind) for row in rows] for name, kind in table.columns.items()}
            yield pa.record_batch(cells, schema)

    return ArrowTable(schema, batches(), table.notes, table.about)


def as_parquet(table: OpenTable) -> Iterator[bytes]:
    """Stream the table as Parquet, with UTC timestamps, and `about` in the metadata under the key `seasift`."""
    import pyarrow as pa
    from pyarrow.parquet import ParquetWriter

    arrow, outlet = _as_arrow(table), Outlet()
    with ParquetWriter(outlet, arrow.schema, compression="zstd") as writer:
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


def _cell(value: object, kind: type) -> object:
    return str(value) if kind is str and value is not None else value
