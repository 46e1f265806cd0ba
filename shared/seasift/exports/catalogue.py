"""Every export, by the name of its file: `presence.csv`, `raven.zip`, `report.html`."""

import codecs
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import Any

from sqlalchemy.orm import Session

from seasift.exports import annotations
from seasift.exports.clips import export_clips
from seasift.exports.pamscapes import pamscapes_csv, pamscapes_zip
from seasift.exports.submissions.darwin_core import export_darwin_core
from seasift.exports.submissions.gathering import left_out_notes
from seasift.exports.submissions.pars import export_pars
from seasift.exports.tables import as_csv, as_parquet, open_table
from seasift.queries.answers import ANSWERS, Answer
from seasift.schemas.detections import DetectionQuery
from seasift.schemas.exports import ClipQuery, PamscapesQuery, ReportQuery
from seasift.schemas.filters import Filters
from seasift.schemas.submissions import DarwinCoreQuery, ParsQuery
from seasift.store.registry import Roots
from seasift.store.snapshot import Snapshot

# Calling one refuses a bad question at once; the bytes then come as they are asked for.
Stream = Callable[[Snapshot, Any, Roots], Iterator[bytes]]

MEDIA_TYPES = {
    "csv": "text/csv",
    "parquet": "application/vnd.apache.parquet",
    "txt": "text/plain",
    "zip": "application/zip",
    "html": "text/html",
}


@dataclass(frozen=True)
class Export:
    summary: str
    query: type[Filters]
    formats: dict[str, Stream]
    notes: Callable[[Session, Any], list[str]] = lambda *_: []  # for a terminal, beside those of its question


def _of_table(answer: Answer) -> Export:
    return Export(
        answer.summary,
        answer.query,
        {
            # Without the mark, Excel takes UTF-8 for a local code page.
            "csv": lambda database, query, _: chain([codecs.BOM_UTF8], as_csv(open_table(database, answer, query))),
            "parquet": lambda database, query, _: as_parquet(open_table(database, answer, query)),
        },
    )


# These import the signal processing, which would add a fifth to the start of every other export.
def _report(database: Snapshot, query: ReportQuery, roots: Roots) -> Iterator[bytes]:
    from seasift.exports.report.page import export_report

    return export_report(database, query, roots)


def _millidecade(database: Snapshot, query: Filters, roots: Roots) -> Iterator[bytes]:
    from seasift.exports.millidecade import export_millidecade

    return export_millidecade(database, query, roots)


def _spectra_notes(session: Session, query: Filters) -> list[str]:
    from seasift.exports.millidecade import spectra_notes

    return spectra_notes(session, query)


def _of_annotations(summary: str, write: annotations.Writer) -> Export:
    return Export(
        f"{summary}: a .zip for many files, a .txt for the one named by `file`.",
        DetectionQuery,
        {
            "zip": lambda database, query, _: annotations.for_many_files(database, query, write),
            "txt": lambda database, query, _: annotations.for_one_file(database, query, write),
        },
    )


# These need codes or taxa from the user, so no plain link can ask for one.
SUBMISSIONS = {
    "pars": Export(
        "A submission to NOAA's Passive Acoustic Reporting System.",
        ParsQuery,
        {"zip": export_pars},
        partial(left_out_notes, option="sound_source"),
    ),
    "darwin-core": Export(
        "A Darwin Core archive for OBIS.",
        DarwinCoreQuery,
        {"zip": export_darwin_core},
        partial(left_out_notes, option="taxon"),
    ),
}
EXPORTS = {name: _of_table(answer) for name, answer in ANSWERS.items()} | {
    "raven": _of_annotations("Raven selection tables", annotations.raven_table),
    "audacity": _of_annotations("Audacity labels", annotations.audacity_labels),
    "clips": Export("Detections as WAV clips, in a .zip.", ClipQuery, {"zip": export_clips}),
    "pamscapes": Export(
        "Hourly third-octave levels for the R package PAMscapes. The CSV is of one calibrated site.",
        PamscapesQuery,
        {"csv": pamscapes_csv, "zip": pamscapes_zip},
    ),
    "millidecade": Export(
        "Hybrid millidecade spectra for each minute, as daily netCDF files in a .zip.",
        Filters,
        {"zip": _millidecade},
        _spectra_notes,
    ),
    **SUBMISSIONS,
    "report": Export("One self-contained HTML report, for one site or many.", ReportQuery, {"html": _report}),
}
