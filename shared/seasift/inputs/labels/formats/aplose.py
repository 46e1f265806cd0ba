"""APLOSE's results: boxes, points and weak labels, with later corrections and verdicts on them."""

from dataclasses import replace
from pathlib import Path

from seasift.core.errors import InvalidInputError
from seasift.inputs.labels.formats import rows
from seasift.inputs.labels.formats.rows import Context
from seasift.inputs.labels.marks import DOUBTFUL, PRESENT, Extent, Mark
from seasift.inputs.tables.cells import moment
from seasift.inputs.tables.reading import Row, Table

_NEEDED = ("filename", "start_time", "end_time", "annotation", "start_datetime", "end_datetime")


def is_aplose(table: Table) -> bool:
    return all(map(table.column, _NEEDED))


def read(table: Table, context: Context) -> list[Mark]:
    files, starts, ends, labels, began, ended = (each for name in _NEEDED if (each := table.column(name)))
    ids, updates, boxes = table.column("annotation_id"), table.column("is_update_of_id"), table.column("is_box")
    lows, highs = table.column("start_frequency"), table.column("end_frequency")
    # After this column comes one for each person who checked the labels.
    last = table.column("created_at_phase")
    checkers = [each for each in table.columns if last and each.index > last.index]
    replaced = {rows.text_in(row, updates) for row in table.rows} - {""}

    def spans(row: Row) -> list[tuple[Path, float, float]]:
        if path := context.audio.find(rows.text_in(row, files)):
            return [(path, *rows.span_s(row[starts], row[ends]))]
        # APLOSE cuts recordings into files of its own, so its names and seconds are seldom the recordings'.
        start, end = moment(row[began]), moment(row[ended])
        if not (start.tzinfo and end.tzinfo):
            raise row[began].fault("has no time zone; use the file as APLOSE wrote it")
        if found := list(context.audio.during(start, end)):
            return found
        raise InvalidInputError(
            f"Row {row.number}: no recording under {context.audio.root} has its name, or audio at {start:%F %T %z}. "
            "Check --audio and --timezone."
        )

    def marks(row: Row) -> list[Mark]:
        if rows.text_in(row, ids) in replaced:
            return []
        disputed = any(rows.text_in(row, each).lower() == "false" for each in checkers)
        weak = rows.text_in(row, boxes).lower() in {"0", "false"}
        return [
            Mark(
                context.origin(row.number),
                *span,
                {rows.text_in(row, labels): DOUBTFUL if disputed else PRESENT},
                Extent.INTERVAL if weak else Extent.SOUND,
                None if weak else rows.band_hz(row, lows, highs),
                columns=rows.other_cells(row, table.columns),
            )
            for span in spans(row)
        ]

    return _soften_weak_labels(rows.each_row(table, marks))


def _soften_weak_labels(marks: list[Mark]) -> list[Mark]:
    """Where boxes show the sounds that a weak label speaks of, the rest of its interval is only doubtful."""
    boxed = {(mark.columns.get("filename"), *mark.verdicts) for mark in marks if mark.extent == Extent.SOUND}
    return [
        replace(mark, verdicts=dict.fromkeys(mark.verdicts, DOUBTFUL))
        if mark.extent == Extent.INTERVAL and (mark.columns.get("filename"), *mark.verdicts) in boxed
        else mark
        for mark in marks
    ]
