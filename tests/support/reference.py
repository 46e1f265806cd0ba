"""The reference material that may lie beside the checkout: real recordings and format samples."""

import csv
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).resolve().parents[2]
SHARED = REPOSITORY.parent / "shared"

needs_shared = pytest.mark.skipif(
    not (SHARED / "recordings").is_dir(), reason="the reference recordings are not in ../shared"
)


def cases_from(path, id_column, keep=lambda row: True):
    """A test case for each row of a reference table or, where the table is absent, one skip that names it."""
    if not path.exists():
        skip = pytest.mark.skip(reason=f"../{path.relative_to(REPOSITORY.parent)} is absent, and with it all its cases")
        return [pytest.param(None, marks=skip, id="absent")]
    return [pytest.param(row, id=row[id_column]) for row in rows_of(path) if keep(row)]


def rows_of(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))
