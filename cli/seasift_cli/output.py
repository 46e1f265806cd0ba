"""Print results as a table, CSV or JSON. Notes go to standard error, so that output can be piped."""

import fnmatch
import json
import os
import shutil
import sys
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table

from seasift.core.errors import InvalidInputError
from seasift.exports.columns import column_types, flat, text_row
from seasift.exports.csv_file import write_csv
from seasift.schemas.paging import Page
from seasift.schemas.views import dump
from seasift_cli.narrow_table import Column, narrowed
from seasift_cli.options import Format

_MAX_TABLE_ROWS = 200
# Wide enough that no name or time is ever cut or folded in a pipe or a file.
_NEVER_CUT_COLUMNS = 10_000

# Names come from users, so nothing printed is read as markup.
out = Console(markup=False, emoji=False, highlight=False, soft_wrap=True)
err = Console(markup=False, emoji=False, highlight=False, soft_wrap=True, stderr=True)


def print_table(columns: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    """Print one line for each row, unless that is too wide for the terminal. A row may end early."""
    cells = [[_cell(value) for value, _ in zip_longest(row, columns)] for row in rows]
    table = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for row in cells:
        table.add_row(*row)
    console = Console(markup=False, emoji=False, highlight=False, width=_NEVER_CUT_COLUMNS)
    width = shutil.get_terminal_size().columns
    if not sys.stdout.isatty() or console.measure(table).maximum <= width:
        console.print(table)
        return
    console.width = width
    for part in narrowed([Column(name, [row[at] for row in cells]) for at, name in enumerate(columns)], width):
        console.print(part)


def print_lines(lines: Iterable[tuple[str, str]]) -> None:
    for label, text in lines:
        out.print(f"{label:<12}{text}", style="yellow" if label == "Check" else None)


def require_writable(path: Path) -> None:
    """Refuse a path that cannot be written, so that long work does not fail at its end."""
    if path.is_dir() or not (path.parent.is_dir() and os.access(path.parent, os.W_OK)):
        raise InvalidInputError(f"{path} cannot be written. Name a file in a folder that you may write to.")


def print_notes(notes: Iterable[str]) -> None:
    for note in notes:
        err.print(f"Note: {note}", style="yellow")


def print_pages(pages: Iterator[Page[Any]], view: type, form: Format, brief: str) -> None:
    """Print a list. CSV and JSON stream every item; a table has the first ones, and the `brief` columns."""
    first = next(pages)
    columns = list(column_types(view, next(iter(first.items), None)))
    items = (item for page in chain([first], pages) for item in page.items)
    if form == Format.JSON:
        sys.stdout.write("[")
        for number, item in enumerate(items):
            sys.stdout.write(f"{',' if number else ''}\n{json.dumps(dump(item, 'json'))}")
        sys.stdout.write("\n]\n")
    elif form == Format.CSV:
        write_csv(sys.stdout, columns, (map(row.get, columns) for row in map(text_row, items)))
    else:
        shown = [name for pattern in brief.split() for name in fnmatch.filter(columns, pattern)]
        rows = (flat(dump(item, "json")) for item in islice(items, _MAX_TABLE_ROWS))
        print_table(shown, (map(row.get, shown) for row in rows))
        if next(items, None):
            print_notes([f"Only the first {_MAX_TABLE_ROWS} are shown. --format csv gives them all."])
    print_notes(first.notes)


def _cell(value: object) -> str:
    if isinstance(value, float):
        text = f"{value:.3f}".rstrip("0").rstrip(".")
        return f"{value:g}" if text in {"0", "1"} else text  # "none" and "all" must mean just that
    return "" if value is None else str(value)
