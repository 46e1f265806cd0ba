"""Raven selection tables, for one recording or for many."""

import math
from dataclasses import replace
from pathlib import Path

from seasift.core.errors import InvalidInputError
from seasift.inputs.labels.formats import rows
from seasift.inputs.labels.formats.rows import Context
from seasift.inputs.labels.marks import PRESENT, Mark
from seasift.inputs.labels.recordings import LabelledRecording
from seasift.inputs.tables.reading import Row, Table

BEGIN, END = "begin_time", "end_time"
_LABEL = ("annotation", "species", "class", "label", "sound_type", "call_type", "tags")


def is_raven(table: Table) -> bool:
    return bool(table.column(BEGIN) and table.column(END))


def read(table: Table, context: Context) -> list[Mark]:
    begins, ends = rows.seconds_column(table, BEGIN), rows.seconds_column(table, END)
    assert begins and ends
    files = table.column("begin_path") or table.column("begin_file") or table.column("file")
    offsets, numbers = rows.seconds_column(table, "file_offset"), table.column("selection")
    if files and numbers and not offsets and len({row[files].value for row in table.rows}) > 1:
        raise InvalidInputError(
            "Its times run over several files laid end to end. Add the measurement File Offset (s) in Raven."
        )
    labels, channels = context.chosen_column(table, *_LABEL), table.column("channel")
    lows, highs = table.column("low_freq"), table.column("high_freq")
    last_files = table.column("end_path") or table.column("end_file")
    only_file = None if files else context.matching_recording()
    seen = set()

    def marks(row: Row) -> list[Mark]:
        begin_s, end_s = rows.span_s(row[begins], row[ends])
        start_s = rows.seconds(row[offsets]) if offsets else begin_s
        name, channel = rows.text_in(row, labels), rows.text_in(row, channels)
        path = context.recording(row[files]) if files else only_file
        assert path
        if (selection := (path, begin_s, end_s, name, channel)) in seen:
            return []  # it is listed once for each view
        seen.add(selection)
        mark = Mark(
            context.origin(row.number),
            path,
            start_s,
            start_s + end_s - begin_s,
            {name: PRESENT},
            band_hz=rows.band_hz(row, lows, highs),
            channel=rows.channel(row, channels),
            columns=rows.other_cells(row, table.columns),
        )
        last = context.recording(row[last_files]) if last_files and row[last_files].value else path
        return [mark] if last == path else _across(mark, last)

    return rows.each_row(table, marks)


def _across(mark: Mark, last: Path) -> list[Mark]:
    """A selection that begins in one file of a sequence and ends in the next."""
    first = LabelledRecording.of(mark.path, [], 0)
    rest_s = max(0, mark.end_s - first.n_samples / first.rate_hz)
    return [replace(mark, end_s=math.inf), replace(mark, path=last, start_s=0, end_s=rest_s)]
