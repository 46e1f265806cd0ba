"""A table's Arrow types, and the place in them for what the table rests on."""

import json
from datetime import datetime
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pyarrow as pa

ABOUT_KEY = b"seasift"


def arrow_schema(columns: dict[str, type], about: dict[str, Any]) -> "pa.Schema":
    import pyarrow as pa

    types = {int: pa.int64(), float: pa.float64(), bool: pa.bool_(), datetime: pa.timestamp("us", "UTC")}
    fields = [(name, types.get(kind, pa.string())) for name, kind in columns.items()]
    return pa.schema(fields, {ABOUT_KEY: json.dumps(about)})
