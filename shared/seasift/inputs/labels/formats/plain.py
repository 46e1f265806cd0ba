"""Tables of the user's own: a row for each sound with its label, or a row for each frame with a column a class."""

import re
from dataclasses import replace

from seasift.core.errors import InvalidInputError
from seasift.inputs.labels.formats import rows
from seasift.inputs.labels.formats.rows import Context
from seasift.inputs.labels.marks import ABSENT, IGNORE, Extent, Mark
from seasift.inputs.tables.reading import Column, Row, Table
from seasift.schemas.cards import PRIORITY

FILE = ("file", "filename", "path")
START = ("start_s", "start", "start_time", "begin", "begin_s", "onset_s", "onset")
_END = ("end_s", "end", "end_time", "stop_s", "stop", "stop_time", "offset_s", "offset")
_LIKE_AN_END = re.compile(r"(^|_)(end|stop|finish|until|to|dur|duration|length)(_|$)")
VERDICT = ("verdict", "present", "presence")
LABEL = ("label", "class", "annotation", "species")
_NOT_LABELS = {*START, *_END, "duration_s", "duration", "channel", "site"}


def read(table: Table, context: Context) -> list[Mark]:
    files, sources, channels = table.column(*FILE), table.column("source"), table.column("channel")
    starts, ends, lengths = _time_columns(table)
    if not (files and starts):
        raise InvalidInputError(f"Row {table.header_row} needs the columns file and start_s.")
    if not table.rows:
        return []
    verdicts = table.column(*VERDICT)
    labels, classes = _label_columns(table, context)
    is_of_reviews = bool(verdicts and table.column("queue"))
    if is_of_reviews and context.rest_is_ambient:
        raise InvalidInputError("Reviews say nothing of the frames between them. Leave out --unlabelled ambient.")
    lows, highs = table.column("low_hz", "low_freq"), table.column("high_hz", "high_freq")
    others = [each for each in table.columns if each not in (files, starts, ends, lengths, labels, *classes)]
    is_of_sounds = labels and (ends or lengths) and not verdicts

    def marks(row: Row) -> list[Mark]:
        start_s = rows.seconds(row[starts])
        end_s = start_s + (rows.seconds(row[lengths]) if lengths else context.frame_s)
        if ends:
            start_s, end_s = rows.span_s(row[starts], row[ends])
        return [
            Mark(
                context.origin(row.number),
                context.recording(row[files], rows.text_in(row, sources)),
                start_s,
                end_s,
                rows.verdicts(row, labels, verdicts, classes),
                Extent.SOUND if is_of_sounds else Extent.INTERVAL,
                rows.band_hz(row, lows, highs),
                rows.channel(row, channels),
                rows.other_cells(row, others),
            )
        ]

    found = rows.each_row(table, marks)
    return _with_new_classes_absent(found) if is_of_reviews else found


def _time_columns(table: Table) -> tuple[Column | None, Column | None, Column | None]:
    """Of the start, the end and the length."""
    lengths = rows.seconds_column(table, "duration_s", "duration")
    if lengths and table.column("offset_s") and not table.column(*(name for name in START if name != "start")):
        return rows.seconds_column(table, "offset_s"), None, lengths  # our own exports, whose `start` is a time of day
    ends = rows.seconds_column(table, *_END)
    if not (ends or lengths) and (odd := [each for each in table.columns if _LIKE_AN_END.search(each.name)]):
        raise InvalidInputError(f"Row {table.header_row}: if {odd[0].title!r} is where a label ends, give it as end_s.")
    return rows.seconds_column(table, *START), ends, lengths


def _label_columns(table: Table, context: Context) -> tuple[Column | None, list[Column]]:
    """The one that names each row's class, or else those that each answer for one class."""
    meanings = {each: context.vocabulary.explicit_meaning(each.title) for each in table.columns}
    classes = [each for each, meaning in meanings.items() if meaning and meaning != IGNORE]
    labels = context.chosen_column(table, *(name for name in LABEL if context.vocabulary.meaning(name) != IGNORE))
    if labels and classes and not context.label_column:
        raise InvalidInputError(
            f"The labels could be in {labels.title!r} or in {classes[0].title!r}. For the first give --label-column "
            f"{labels.name}; for a column a class, give --label {labels.name}=ignore."
        )
    if labels:
        return labels, []
    if not classes:
        raise InvalidInputError(
            f"Row {table.header_row} has no column label, and a column for none of the classes: "
            f"{', '.join(context.vocabulary.classes)}. Name one with --label-column, or --label COLUMN=CLASS."
        )
    note_unread_labels(table, [each for each, meaning in meanings.items() if not meaning], context)
    return None, classes


def note_unread_labels(table: Table, unread: list[Column], context: Context) -> None:
    for each in unread:
        if each.name not in _NOT_LABELS and rows.reads_like_verdicts(table, each):
            advice = f"The column {each.title!r} reads like labels. Say so with --label {each.name}=CLASS, or =ignore."
            if context.rest_is_ambient:
                raise InvalidInputError(advice)
            context.notes.append(advice)


def _with_new_classes_absent(marks: list[Mark]) -> list[Mark]:
    """A reviewer who names a new sound where they hear it, and answered only no, did not hear it."""
    new = {name for mark in marks for name in mark.verdicts} - set(PRIORITY)
    said = {(mark.path, mark.start_s, name) for mark in marks for name in mark.verdicts}
    return [
        replace(
            mark,
            verdicts={name: ABSENT for name in new if (mark.path, mark.start_s, name) not in said} | {**mark.verdicts},
        )
        if ABSENT in mark.verdicts.values()
        else mark
        for mark in marks
    ]
