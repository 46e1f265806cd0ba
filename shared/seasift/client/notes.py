"""What a table rests on. It travels in the table's metadata, as it does in a Parquet export."""

import json
from typing import Any

import pyarrow as pa

from seasift.core.errors import InvalidInputError
from seasift.exports.arrow_schema import ABOUT_KEY


def about(table: pa.Table) -> dict[str, Any]:
    """Return the question, the models, thresholds and settings, and the notes behind a table."""
    metadata = table.schema.metadata if isinstance(table, pa.Table) else None
    if not metadata or ABOUT_KEY not in metadata:
        raise InvalidInputError("This table has no notes. Give the pyarrow table as the client returned it.")
    found: dict[str, Any] = json.loads(metadata[ABOUT_KEY])
    return found


def notes(table: pa.Table) -> list[str]:
    """Return what makes a table partial or uneven."""
    return list(about(table)["notes"])
