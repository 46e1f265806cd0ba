"""The audio of a row: a detection, a match or a review."""

from collections.abc import Mapping
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pyarrow as pa

from seasift.client.backend import Backend
from seasift.client.parameters import as_parameters, checked_id, plain
from seasift.core.arrays import Float32s
from seasift.core.errors import InvalidInputError
from seasift.schemas.excerpts import MAX_EXCERPT_S

Row: TypeAlias = Mapping[str, Any] | pa.Table  # a table must have one row; a pandas Series will do too

# Whole seconds, so that pieces meet at a sample. Less than an excerpt's limit, so that the last is never tiny.
_PIECE_S = MAX_EXCERPT_S - 1


class Audio(NamedTuple):
    """One channel: `samples` has the shape (n_samples,), and full scale is 1."""

    samples: Float32s
    rate_hz: int


def cells_of(row: Row, *columns: str) -> list[Any]:
    if isinstance(row, pa.Table):
        if len(row) != 1:
            raise InvalidInputError(f"Give one row, such as table.slice(0, 1). This table has {len(row)}.")
        row = row.to_pylist()[0]
    try:
        cells = [plain(row[column]) for column in columns]
    except (LookupError, TypeError):
        cells = [None]
    if any(cell is None or np.ndim(cell) for cell in cells):
        raise InvalidInputError(f"Give one row of detections, matches or reviews, with its {', '.join(columns)}.")
    return cells


def read_audio(backend: Backend, row: Row) -> Audio:
    recording, offset_s, left_s, channel = cells_of(row, "recording", "offset_s", "duration_s", "channel")
    pieces = []
    while True:
        is_last = not left_s > MAX_EXCERPT_S
        piece = {"offset_s": offset_s, "duration_s": left_s if is_last else _PIECE_S, "channel": channel}
        samples, rate_hz = backend.samples(checked_id(recording, "recording"), as_parameters(piece))
        pieces.append(samples)
        if is_last:
            return Audio(np.concatenate(pieces), rate_hz)
        offset_s, left_s = offset_s + _PIECE_S, left_s - _PIECE_S
