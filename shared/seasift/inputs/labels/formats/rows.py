"""What the readers of tables share: their context, and the cells that they all have."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from seasift.core.errors import InvalidInputError
from seasift.inputs.labels.audio_folder import AudioFolder
from seasift.inputs.labels.marks import ABSENT, DOUBTFUL, PRESENT, Mark, Vocabulary
from seasift.inputs.tables.cells import HZ_PER_UNIT, SECONDS, Cell, is_blank, number, text
from seasift.inputs.tables.reading import Column, Row, Table, all_faults

_FORMULA_GUARD = re.compile(r"^'(?=[=+@-])")  # which an export puts before such a name
_VERDICTS = {
    **dict.fromkeys(("1", "yes", "y", "true"), PRESENT),
    **dict.fromkeys(("0", "no", "n", "false"), ABSENT),
    **dict.fromkeys(("?", "na", "n/a", "nan", "unsure"), DOUBTFUL),
}


@dataclass(frozen=True)
class Context:
    file: Path
    audio: AudioFolder
    vocabulary: Vocabulary
    label_column: str | None
    frame_s: float  # of a row that gives no end
    rest_is_ambient: bool
    notes: list[str]

    def origin(self, row: int) -> str:
        return f"Row {row} of {self.file.name}"

    def recording(self, cell: Cell, source: str = "") -> Path:
        """Find the file that a cell names. Seasift's exports also give its `source`, which may be a local folder."""
        name = _FORMULA_GUARD.sub("", filled(cell, "Name the recording"))
        if path := (source.startswith("/") and self.audio.find(f"{source}/{name}")) or self.audio.find(name):
            return path
        raise cell.fault(f"is not a file under {self.audio.root}; name the recordings' folder with --audio")

    def matching_recording(self) -> Path:
        if path := self.audio.beside(self.file):
            return path
        raise InvalidInputError(
            f"It names no recording, and none under {self.audio.root} has a name like its own. "
            "Name it after its recording, or give the recordings' folder with --audio."
        )

    def chosen_column(self, table: Table, *usual: str) -> Column | None:
        """The column of label names: the one that the user chose, or the only one of the usual ones with text."""
        if not table.rows:
            return None  # a table without sounds need not have a column for their labels
        titles = ", ".join(column.title for column in table.columns)
        if self.label_column:
            if chosen := table.column(self.label_column):
                return chosen
            raise InvalidInputError(f"It has no column {self.label_column!r}. It has: {titles}.")
        found = [each for each in table.columns if any(map(each.is_called, usual))]
        used = [each for each in found if any(row[each].value is not None for row in table.rows)] or found[:1]
        return only_label_column(used) if used else None


def only_label_column(columns: list[Column]) -> Column:
    if len(columns) > 1:
        raise InvalidInputError(
            f"{columns[0].title} and {columns[1].title} could both hold the label. Choose one with --label-column."
        )
    return columns[0]


def each_row(table: Table, read: Callable[[Row], Iterable[Mark]]) -> list[Mark]:
    """Every row's marks, or one error with every row's fault."""
    marks: list[Mark] = []
    faults = []
    for row in table.rows:
        try:
            marks += read(row)
        except InvalidInputError as error:
            faults.append(str(error))
    if faults:
        raise all_faults(list(dict.fromkeys(faults)))
    return marks


def filled(cell: Cell, advice: str) -> str:
    if not (words := text(cell).strip()):
        raise InvalidInputError(f"Row {cell.row}, {cell.column} is empty. {advice}.")
    return words


def text_in(row: Row, column: Column | None) -> str:
    return text(row[column]).strip() if column else ""


def channel(row: Row, column: Column | None) -> int | None:
    return int(digits) if (digits := text_in(row, column)).isdecimal() else None


def verdicts(row: Row, labels: Column | None, answers: Column | None, classes: list[Column]) -> dict[str, float]:
    """By label name: from the column of names, and its column of answers if any; or else from a column a class."""
    if labels:
        return {text_in(row, labels): _verdict(row[answers]) if answers else PRESENT}
    return {each.title: _verdict(row[each]) for each in classes}


def _verdict(cell: Cell) -> float:
    word = _word(filled(cell, "That could mean absent or unknown: write 1, 0 or ?"))
    if word not in _VERDICTS:
        raise cell.fault("is not a label; write 1 (present), 0 (absent) or ? (unknown)")
    return _VERDICTS[word]


def reads_like_verdicts(table: Table, column: Column) -> bool:
    words = {_word(str(row[column].value)) for row in table.rows}
    return words <= _VERDICTS.keys() and PRESENT in map(_VERDICTS.get, words)


def _word(text: str) -> str:
    return re.sub(r"([.,]0+)?(e[-+]?0+)?$", "", text.lower())


def seconds_column(table: Table, *names: str) -> Column | None:
    column = table.column(*names)
    if column and column.unit not in ("", *SECONDS):
        raise InvalidInputError(f"Row {table.header_row}: give {column.title!r} in seconds.")
    return column


def seconds(cell: Cell) -> float:
    if ":" in filled(cell, "Give the seconds from the start of the file"):
        raise cell.fault("could be a time of day; give the seconds from the start of the file, such as 61.5")
    value = number(cell, units=SECONDS)
    if not 0 <= value < 1e9:
        raise cell.fault("is not a time in seconds from the start of the file")
    return value


def span_s(start: Cell, end: Cell) -> tuple[float, float]:
    start_s, end_s = seconds(start), seconds(end)
    if end_s < start_s:
        raise end.fault("is before the start")
    return start_s, end_s


def band_hz(row: Row, low: Column | None, high: Column | None) -> tuple[float, float] | None:
    if not (low and high) or is_blank(row[low]) or is_blank(row[high]):
        return None
    low_hz, high_hz = sorted(number(row[each], units=("hz",)) * HZ_PER_UNIT.get(each.unit, 1) for each in (low, high))
    return low_hz, high_hz


def other_cells(row: Row, columns: Iterable[Column]) -> dict[str, str]:
    return {each.name: as_written(row[each]) for each in columns if not is_blank(row[each])}


def as_written(cell: Cell) -> str:
    """The cell's text, unchecked. A workbook gives a whole number as a float."""
    return "" if cell.value is None else str(cell.value).removesuffix(".0")
