"""Tables of the user's own: a row for each sound with its label, or a row for each frame with a column a class."""

import re

from seasift.errors import InvalidInputError
from seasift.labels.formats import rows
from seasift.labels.formats.rows import Context
from seasift.labels.marks import ABSENT, DOUBTFUL, IGNORE, PRESENT, Extent, Mark
from seasift.tables.cells import Cell
from seasift.tables.reading import Row, Table

FILE = ("file", "filename", "path")
START = ("start_s", "start", "start_time", "begin", "begin_s")
_END = ("end_s", "end", "end_time")
_LABEL = ("label", "class", "annotation", "species")
_VERDICTS = {
    **dict.fromkeys(("1", "yes", "y", "true"), PRESENT),
    **dict.fromkeys(("0", "no", "n", "false"), ABSENT),
    **dict.fromkeys(("?", "na", "n/a", "nan", "unsure"), DOUBTFUL),
}


def read(table: Table, context: Context) -> list[Mark]:
    # An export of detections has both: its `start` is a time of day.
    starts = rows.seconds_column(table, "offset_s") or rows.seconds_column(table, *START)
    ends = None if table.column("offset_s") else rows.seconds_column(table, *_END)
    files, lengths = table.column(*FILE), rows.seconds_column(table, "duration_s", "duration")
    if not (files and starts):
        raise InvalidInputError(f"Row {table.header_row} needs the columns file and start_s.")
    meanings = {each: context.vocabulary.meaning(each.title) for each in table.columns}
    classes = [each for each, meaning in meanings.items() if meaning and meaning != IGNORE]
    labels = None if classes and not context.label_column else context.chosen_column(table, *_LABEL)
    if not (classes or labels):
        raise InvalidInputError(
            f"Row {table.header_row} has no column label, and a column for none of the classes: "
            f"{', '.join(context.vocabulary.classes)}. Name one with --label-column, or --label COLUMN=CLASS."
        )
    sources = table.column("source")
    verdicts, channels = table.column("verdict"), table.column("channel")
    lows, highs = table.column("low_hz", "low_freq"), table.column("high_hz", "high_freq")
    others = [each for each in table.columns if each not in (files, starts, ends, lengths, labels, *classes)]
    is_of_sounds = labels and (ends or lengths) and not verdicts

    def marks(row: Row) -> list[Mark]:
        start_s = rows.seconds(row[starts])
        end_s = start_s + (rows.seconds(row[lengths]) if lengths else context.frame_s)
        if ends:
            start_s, end_s = rows.span_s(row[starts], row[ends])
        if labels:
            said = {rows.label_name(row[labels]): _verdict(row[verdicts]) if verdicts else PRESENT}
        else:
            said = {each.title: _verdict(row[each]) for each in classes}
        channel = rows.label_name(row[channels]) if channels else ""
        return [
            Mark(
                context.origin(row.number),
                context.recording(row[files], rows.label_name(row[sources]) if sources else ""),
                start_s,
                end_s,
                said,
                Extent.SOUND if is_of_sounds else Extent.STRETCH,
                rows.band_hz(row, lows, highs),
                int(channel) if channel.isdecimal() else None,
                rows.other_cells(row, others),
            )
        ]

    return rows.each_row(table, marks)


def _verdict(cell: Cell) -> float:
    word = re.sub(r"[.,]0+$", "", rows.filled(cell, "That could mean absent or unknown: write 1, 0 or ?").lower())
    if word not in _VERDICTS:
        raise cell.fault("is not a label; write 1 (present), 0 (absent) or ? (unknown)")
    return _VERDICTS[word]
