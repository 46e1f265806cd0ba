"""How labelled audio is grouped: into the sources that intervals resample, and by the columns that split figures."""

from collections.abc import Hashable, Mapping, Sequence

import numpy as np
from pydantic import BaseModel, Field

from seasift.core.arrays import Integers
from seasift.core.errors import InvalidInputError
from seasift.inputs.labels.recordings import LabelledRecording
from seasift.inputs.tables.reading import squash

MAX_GROUPS = 100


class Intervals(BaseModel):
    unit: str = Field(description="What is resampled as a whole: source, or else recording.")
    n_units: int
    method: str


def sources_of(recordings: Sequence[LabelledRecording]) -> tuple[Integers, Intervals, list[str]]:
    """Number each recording's source, for resampling. A recording that names no source counts as one by itself."""
    named = {each: _source(each) for each in dict.fromkeys(recordings)}
    numbers: dict[Hashable, int] = {}
    sources = np.array([numbers.setdefault(named[each] or each, len(numbers)) for each in recordings], np.int64)
    unit = "source" if any(named.values()) else "recording"
    method = (
        f"Intervals are 95%. They resample whole {unit}s, and allow for one more on which the model is all right or "
        f"all wrong, so few {unit}s give a wide interval."
    )
    notes = []
    if unit == "source" and (unnamed := list(named.values()).count("")):
        notes.append(f"Recordings without one source, each resampled as a source of its own: {unnamed:,}.")
    return sources, Intervals(unit=unit, n_units=len(numbers), method=method), notes


def _source(recording: LabelledRecording) -> str:
    # In Seasift's own export of reviews, `source` is the folder or bucket of a whole deployment.
    is_of_reviews = any("queue" in mark.columns for mark in recording.marks[:1])
    return "" if is_of_reviews else recording.columns.get("source", "").casefold()


def values_in(rows: Sequence[Mapping[str, str]], column: str, *, needed: bool, also: Sequence[str] = ()) -> list[str]:
    """Each row's value in the column, spelt as it first was. Empty if no row has it. `also` are other ways to split."""
    titles = {title for row in rows for title in row}
    title = next((title for title in titles if squash(title) == squash(column)), None)
    if title is None and needed:
        known = ", ".join([*also, *sorted(titles)])
        raise InvalidInputError(f"The labels have no column {column!r} to split by. They have: {known}.")
    spellings: dict[str, str] = {}
    values = (row.get(title, "(not given)") for row in rows) if title else ()
    cells = [spellings.setdefault(value.casefold(), value) for value in values]
    if len(spellings) > MAX_GROUPS and needed:
        raise InvalidInputError(f"The column {column!r} has {len(spellings):,} values; the limit is {MAX_GROUPS}.")
    return cells if len(spellings) <= MAX_GROUPS else []
