"""`--where`: keeps only some rows of the tables of labels."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from seasift.core.errors import InvalidInputError
from seasift.inputs.labels.formats import plain, rows
from seasift.inputs.tables.cells import fold, shown
from seasift.inputs.tables.reading import Row, Table, squash

_VALUES_SHOWN = 20


class RowFilter:
    """A row must have one of the values that are asked of each column, and none of those that are ruled out."""

    def __init__(self, conditions: Sequence[str]) -> None:
        """Each is `COLUMN=VALUE` or `COLUMN!=VALUE`."""
        self._values: dict[tuple[str, bool], set[str]] = defaultdict(set)  # by column, and whether they are wanted
        self._seen: dict[str, set[str]] = defaultdict(set)
        self._n_kept = self._n_dropped = 0
        for condition in conditions:
            column, equals, value = condition.partition("=")
            if not (equals and squash(column)):
                raise InvalidInputError(f"--where {shown(condition)}: write COLUMN=VALUE, or COLUMN!=VALUE.")
            self._values[squash(column), not column.endswith("!")].add(_key(value))

    def apply(self, table: Table, *, whole_recordings: bool) -> Table:
        """Keep the rows that pass. With `whole_recordings`, refuse to keep only some of a recording's rows."""
        passes = [True] * len(table.rows)
        for (name, wanted), values in self._values.items() if table.rows else ():
            if not (column := table.column(name)):
                titles = ", ".join(each.title for each in table.columns)
                raise InvalidInputError(f"It has no column {name!r} for --where. It has: {titles}.")
            cells = [_key(rows.as_written(row[column])) for row in table.rows]
            self._seen[name].update(cells)
            passes = [so_far and (cell in values) == wanted for so_far, cell in zip(passes, cells, strict=True)]
        kept = [row for row, passed in zip(table.rows, passes, strict=True) if passed]
        dropped = [row for row, passed in zip(table.rows, passes, strict=True) if not passed]
        if whole_recordings and _files(table, kept) & _files(table, dropped):
            raise InvalidInputError(
                "--where leaves out some of a recording's rows, and --unlabelled ambient would take their sounds for "
                "absent. Choose by a column that is the same for a whole recording, or leave out one of the options."
            )
        self._n_kept += len(kept)
        self._n_dropped += len(dropped)
        return replace(table, rows=kept)

    @property
    def notes(self) -> list[str]:
        n_rows = self._n_kept + self._n_dropped
        return [f"--where keeps {self._n_kept:,} of {n_rows:,} rows."] if self._values else []

    def require_matches(self) -> None:
        """After the last table, refuse a value that no row had: a misspelling would change the figures."""
        for (name, _), values in self._values.items():
            if missing := sorted(values - self._seen[name]):
                listed = ", ".join(map(shown, sorted(self._seen[name])[:_VALUES_SHOWN])) or "none"
                raise InvalidInputError(f"--where: no row's {name} is {shown(missing[0])}. Its values: {listed}.")
        if self._values and not self._n_kept:
            raise InvalidInputError("--where: no row meets all of the conditions. Leave one out.")


def _key(value: str) -> str:
    """Signs and inner points stay, since values may be numbers."""
    return fold(value).removesuffix(".")


def _files(table: Table, chosen: list[Row]) -> set[str]:
    """A table that names no file is for one recording."""
    column = next(filter(None, map(table.column, ("begin_path", "begin_file", *plain.FILE))), None)
    return {rows.as_written(row[column]) if column else "" for row in chosen}
