"""What the lists of detections and recordings share: a query turned into the parameters of a prebuilt statement."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from pydantic import TypeAdapter
from sqlalchemy.orm import Session

from seasift.queries.scope.resolving import Scope, recordings_named
from seasift.schemas.filters import ListQuery
from seasift.store.paging import FEW_STREAMS, read_cursor, stream_parameters


class StatementKey(NamedTuple):
    """All that a page's statement depends on, so that one is built for each shape and kept."""

    asked: frozenset[str]  # the parameters that were given
    many: bool


def page_parameters(
    session: Session,
    scope: Scope,
    query: ListQuery,
    streams: Sequence[Sequence[Any]],
    *,
    extra_filter: str,
    cursor: TypeAdapter[Any],
) -> tuple[StatementKey, dict[str, Any]]:
    """Return a page's statement key and parameters. The file becomes `ids`, and the cursor `after_0` and so on."""
    asked = query.model_dump(include={"start", "end", extra_filter}, exclude_none=True)
    if query.file:
        asked["ids"] = recordings_named(session, query.file, scope)
    asked |= {f"after_{index}": value for index, value in enumerate(read_cursor(query.cursor, cursor) or ())}
    return StatementKey(frozenset(asked), len(streams) > FEW_STREAMS), asked | stream_parameters(
        streams, query.limit + 1
    )
