"""Keyset pagination, so that the thousandth page costs what the first does and none repeats a row."""

import base64
from collections.abc import Callable, Iterator, Sequence
from itertools import starmap
from typing import Any, TypeVar

from pydantic import BaseModel, TypeAdapter
from pydantic_core import to_json
from sqlalchemy import ARRAY, FromClause, Integer, Select, bindparam, column, func, literal_column, select, true
from sqlalchemy.orm import InstrumentedAttribute, Session

from seasift.core.errors import InvalidInputError
from seasift.schemas.paging import Item, Page, PageQuery, RowId
from seasift.store.database import Database
from seasift.store.snapshot import snapshot_of

FEW_STREAMS = 4
COUNT = bindparam("count", type_=Integer)

Row = TypeVar("Row")
Key = TypeVar("Key")
Query = TypeVar("Query", bound=BaseModel)


def read_cursor(cursor: str | None, shape: TypeAdapter[Key]) -> Key | None:
    if cursor is None:
        return None
    try:
        return shape.validate_json(base64.urlsafe_b64decode(cursor + "=="))
    except ValueError:
        raise InvalidInputError("cursor: pass the `next` of the page before, unchanged.") from None


def next_cursor(rows: Sequence[Row], limit: int, key: Callable[[Row], object]) -> str | None:
    """Return the next page's cursor. `rows` holds one more than `limit` if there is such a page."""
    return cursor_of(key(rows[limit - 1])) if len(rows) > limit else None


def cursor_of(key: object) -> str:
    return base64.urlsafe_b64encode(to_json(key)).decode().rstrip("=")


def streams_of(**types: Any) -> FromClause:
    """Return a table with these columns, whose rows come from `stream_parameters`."""
    arrays = [bindparam(f"column_{index}", type_=ARRAY(kind)) for index, kind in enumerate(types.values())]
    return func.unnest(*arrays).table_valued(*starmap(column, types.items())).render_derived("streams")


def stream_parameters(streams: Sequence[Sequence[Any]], count: int) -> dict[str, Any]:
    """Return the parameters of `streams_of` and `earliest`."""
    columns = {f"column_{index}": list(each) for index, each in enumerate(zip(*streams, strict=True))}
    return columns | {"count": count, "few": FEW_STREAMS * count // len(streams) + 1}


def earliest(streams: FromClause, stream: Select[*tuple[Any, ...]], order: Sequence[Any], *, many: bool) -> Select[Any]:
    """Select the first `COUNT` rows of `stream` over all of `streams`, each of which an index serves in that `order`.

    The first of `order` is a time. Where there are `many` streams, a few rows of each first show how late the page
    can end, so that not every one is read for a whole page.
    """
    if many:
        few = stream.with_only_columns(order[0].label("time"), maintain_column_froms=True).order_by(*order)
        firsts = few.limit(bindparam("few", type_=Integer)).lateral()
        latest = select(firsts.c.time).select_from(streams).join(firsts, true()).order_by(firsts.c.time)
        bound = latest.offset(COUNT - 1).limit(1).correlate(None).scalar_subquery()
        stream = stream.where(order[0] <= func.coalesce(bound, literal_column("'infinity'::timestamptz")))
    heads = stream.order_by(*order).limit(COUNT).lateral()
    page = select(heads).select_from(streams).join(heads, true())
    return page.order_by(*(heads.c[each.key] for each in order)).limit(COUNT)


def page_by_id(
    session: Session,
    statement: Select[Any],
    id_column: InstrumentedAttribute[int],
    query: PageQuery,
    describe: Callable[[Any], Item],
) -> Page[Item]:
    after: int = read_cursor(query.cursor, TypeAdapter(RowId)) or 0
    rows = session.scalars(statement.where(id_column > after).order_by(id_column).limit(query.limit + 1)).all()
    items = [describe(row) for row in rows[: query.limit]]
    return Page(items=items, next=next_cursor(rows, query.limit, lambda row: row.id))


def all_pages(database: Database, read: Callable[[Session, Query], Page[Item]], query: Query) -> Iterator[Page[Item]]:
    """Yield every page of a list, all read from one snapshot."""
    with snapshot_of(database) as snapshot:
        while True:
            with snapshot() as session:
                page = read(session, query)
            yield page
            if page.next is None:
                return
            query = query.model_copy(update={"cursor": page.next})
