"""Tables of whole clips: a row for each file, with a name or with a 1 or 0 for each class, and no times."""

import math
import re

from seasift.core.errors import InvalidInputError
from seasift.inputs.labels.formats import plain, rows
from seasift.inputs.labels.formats.rows import Context
from seasift.inputs.labels.marks import IGNORE, Extent, Mark
from seasift.inputs.tables.reading import Column, Row, Table

KIND = "kind"
_LIKE_A_TIME = re.compile(
    r"(^|_)(start|begin|onset|offset|from|end|stop|time|t[01]?|sec|secs|seconds?|position|frame)(_|$)|^(start|begin)"
)
_SECONDS = re.compile(r"\d{1,7}([.,]\d*)? ?(m?s)?")  # a date, or a time since 1970, is no offset into a file


def read(table: Table, context: Context) -> list[Mark]:
    if not table.rows:
        return []
    _refuse_times(table, context)
    # Beside `file`, a `path` is often where the clip was taken from.
    files = next(filter(None, map(table.column, plain.FILE)))
    labels, classes = _label_columns(table, files, context)
    verdicts, channels = table.column(*plain.VERDICT), table.column("channel")
    others = [each for each in table.columns if each != files]

    def marks(row: Row) -> list[Mark]:
        # Elsewhere `none` is a blank, but it is a kind of clip.
        named = {each.name: rows.as_written(row[each]) for each in others if each == labels or each.name == KIND}
        return [
            Mark(
                context.origin(row.number),
                context.recording(row[files]),
                0,
                math.inf,
                rows.verdicts(row, labels, verdicts, classes),
                Extent.LISTED_CLIP,
                channel=rows.channel(row, channels),
                columns=rows.other_cells(row, others) | {name: word for name, word in named.items() if word},
            )
        ]

    return rows.each_row(table, marks)


def _refuse_times(table: Table, context: Context) -> None:
    """Labels of moments, under a title that we do not know, must not spread over their whole files."""
    for each in table.columns:
        is_timed = _LIKE_A_TIME.search(each.name) and not re.search("dur|length", each.name)
        words = (rows.as_written(row[each]) for row in table.rows)
        has_seconds = is_timed and any(_SECONDS.fullmatch(word.replace(":", "")) for word in words)
        if has_seconds and context.vocabulary.meaning(each.name) != IGNORE:
            raise InvalidInputError(
                f"Row {table.header_row} has no column start_s. If {each.title!r} places labels in their files, give "
                f"them start_s and end_s. If each row is for a whole clip, give --label {each.name}=ignore."
            )


def _label_columns(table: Table, files: Column, context: Context) -> tuple[Column | None, list[Column]]:
    """The one that names each clip's kind, or else those that each answer for a class or for any of several."""
    vocabulary = context.vocabulary
    columns = [each for each in table.columns if each != files and vocabulary.meaning(each.title) != IGNORE]
    classes = [each for each in columns if vocabulary.meaning(each.title)]
    if context.label_column and (chosen := context.chosen_column(table)):
        return (None, [chosen]) if chosen in classes else (chosen, [])
    names = {each: {rows.as_written(row[each]) for row in table.rows} - {""} for each in columns if each not in classes}
    usual = [each for each in names if any(map(each.is_called, (*plain.LABEL, KIND)))]
    # Names that the user has mapped are meant to be read, in whichever column they stand.
    mapped = [each for each, words in names.items() if any(map(vocabulary.is_given, words))]
    if mapped and not any(vocabulary.is_given(each.title) for each in classes):
        return rows.only_label_column(mapped), []
    if classes:
        rivals = mapped or [each for each in usual if names[each] and all(map(vocabulary.meaning, names[each]))]
        if rivals:
            raise InvalidInputError(
                f"The labels could be in {rivals[0].title!r} or in {classes[0].title!r}. For the first give "
                f"--label-column {rivals[0].name}; for the second, --label {rivals[0].name}=ignore."
            )
        plain.note_unread_labels(table, list(names), context)
        return None, classes
    if usual:
        return rows.only_label_column(usual), []
    ones = next((each.name for each in names if rows.reads_like_verdicts(table, each)), "COLUMN")
    raise InvalidInputError(
        f"Row {table.header_row} has no start_s, so each row is for a whole clip, but no column is known to hold its "
        f'label. For a column of names give --label-column; for one of 1 and 0, --label "{ones}=CLASS", where CLASS '
        f"is one of {', '.join(vocabulary.classes)}, or any of several, as in tonal|clicks."
    )
