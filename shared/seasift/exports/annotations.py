"""Detections as Raven selection tables and Audacity labels."""

import json
import tempfile
from collections.abc import Callable, Generator, Iterable, Iterator
from functools import cache, partial
from typing import IO, NamedTuple

import numpy as np
from sqlalchemy import func, select

from seasift.core.errors import InvalidInputError
from seasift.core.text import printable
from seasift.exports.about import describe, with_notes
from seasift.exports.csv_file import as_text
from seasift.exports.zip_file import Member, check_member_count, zipped
from seasift.queries.columns import Columns, cells_of
from seasift.queries.detections import detections_in, list_detections
from seasift.queries.scope.resolving import Scope, analysed_files, resolve
from seasift.schemas.detections import DetectionQuery, DetectionView
from seasift.store.snapshot import Snapshot
from seasift.store.tables import Analysis, Job, Recording

_RAVEN_COLUMNS = (
    *("Selection", "View", "Channel", "Begin Time (s)", "End Time (s)", "Low Freq (Hz)", "High Freq (Hz)"),
    *("Begin File", "Begin Path", "File Offset (s)", "Annotation", "Score", "Start UTC", "Model", "Threshold"),
)
_RAVEN_HEADER = ("\t".join(_RAVEN_COLUMNS) + "\n").encode()
_FILES_AT_ONCE = 100
_AUDIO_AT_ONCE_S = 24 * 3600


class SoundFile(NamedTuple):
    analysis_id: int
    name: str
    rate_hz: int
    duration_s: float


# A detection's offset and length in seconds, and then as text its class, score, start, model and threshold.
Box = tuple[float, float, object, str, str, str, str]
FileDetections = Iterable[tuple[SoundFile, list[Box]]]
Writer = Callable[[Job, SoundFile, list[Box]], bytes]


def raven_table(job: Job, file: SoundFile, boxes: list[Box]) -> bytes:
    return _RAVEN_HEADER + _raven_rows(job, file, boxes, n_before=0, before_s=0)


def audacity_labels(_job: Job, _file: SoundFile, boxes: list[Box]) -> bytes:
    lines = (f"{offset_s:.6f}\t{offset_s + length_s:.6f}\t{name}\n" for offset_s, length_s, name, *_ in boxes)
    return "".join(lines).encode()


def _raven_rows(job: Job, file: SoundFile, boxes: list[Box], n_before: int, before_s: float) -> bytes:
    view = _cells("Spectrogram 1", max(job.channel, 1))
    # The model does not say at what frequency a sound lies, so a box has the file's whole band.
    where = _cells("0.0", f"{file.rate_hz / 2:.1f}", file.name.rpartition("/")[2], _path(job, file))
    return "".join(
        f"{number}\t{view}\t{before_s + offset_s:.6f}\t{before_s + offset_s + length_s:.6f}\t{where}\t"
        f"{offset_s:.6f}\t{name}\t{score}\t{start}\t{model}\t{threshold}\n"
        for number, (offset_s, length_s, name, score, start, model, threshold) in enumerate(boxes, n_before + 1)
    ).encode()


def _written_end_to_end(job: Job, files: FileDetections, table: IO[bytes]) -> FileDetections:
    """Pass the files on, and write one Raven table whose times run over them all, those with no detections too."""
    table.write(_RAVEN_HEADER)
    n_before, before_s = 0, 0.0
    for file, boxes in files:
        if boxes:
            table.write(_raven_rows(job, file, boxes, n_before, before_s))
        n_before, before_s = n_before + len(boxes), before_s + file.duration_s
        yield file, boxes


def for_one_file(database: Snapshot, query: DetectionQuery, write: Writer) -> Iterator[bytes]:
    with database() as session:
        scope = resolve(session, query)
    jobs = scope.jobs.values() if query.file else ()
    found = [(job, file) for job in jobs for file in _sound_files(database, scope, job, query)]
    if len(found) != 1:
        raise InvalidInputError(
            "A .txt export is for one analysed file. Name it with `file`, and with `deployment` if several have "
            "that name; or ask for a .zip."
        )
    job, file = found[0]
    return (write(job, *each) for each in _with_detections(database, scope, query, [file]))


def for_many_files(database: Snapshot, query: DetectionQuery, write: Writer) -> Iterator[bytes]:
    """A zip with a folder for each deployment, and in it a table for each file that has detections."""
    with database() as session:
        scope, notes = resolve(session, query), list_detections(session, query.model_copy(update={"limit": 1})).notes
        about = with_notes(describe(session, query), notes)
        counted = select(func.count()).select_from(Analysis).join(Recording)
        n_files = session.scalars(counted.where(*analysed_files(session, scope, query, query.file))).one()
    check_member_count(n_files, "analysed files")

    def members() -> Generator[Member]:
        yield "about.json", [json.dumps(about, indent=2).encode()]
        for job in scope.jobs.values():
            folder, files = f"deployment-{job.deployment_id}", list(_sound_files(database, scope, job, query))
            found = _with_detections(database, scope, query, files)
            if write is not raven_table:
                yield from _by_file(folder, "labels.txt", job, found, write)
                continue
            yield f"{folder}/files.txt", (f"{_cells(_path(job, file))}\n".encode() for file in files)
            with tempfile.TemporaryFile() as whole:  # it waits on disk, so that one reading serves both kinds of table
                yield from _by_file(folder, "selections.txt", job, _written_end_to_end(job, found, whole), write)
                whole.seek(0)
                yield f"{folder}/all.selections.txt", iter(partial(whole.read, 2**16), b"")

    return zipped(members())


def _by_file(folder: str, suffix: str, job: Job, files: FileDetections, write: Writer) -> Iterator[Member]:
    return ((f"{folder}/by-file/{file.name}.{suffix}", [write(job, file, boxes)]) for file, boxes in files if boxes)


def _sound_files(database: Snapshot, scope: Scope, job: Job, query: DetectionQuery) -> Iterator[SoundFile]:
    with database() as session:
        files = (
            select(Analysis.id, Recording.file, Recording.rate_hz, Analysis.duration_s)
            .join(Recording)
            .where(Analysis.job_id == job.id, *analysed_files(session, scope, query, query.file))
            .order_by(Recording.sorts_at, Recording.id)
            .execution_options(yield_per=1000)
        )
        yield from map(SoundFile._make, session.execute(files))


def _with_detections(
    database: Snapshot, scope: Scope, query: DetectionQuery, files: Iterable[SoundFile]
) -> FileDetections:
    for batch in _batches(files):
        ids = [file.analysis_id for file in batch]
        with database() as session:
            found, rows_of = detections_in(session, scope, query, ids, with_ids=False)
        boxes = _boxes(found) if found else []
        yield from ((file, boxes[rows_of.get(file.analysis_id, slice(0))]) for file in batch)


def _boxes(detections: Columns[DetectionView]) -> list[Box]:
    fields = detections.fields
    starts, numbers = fields["start"], (cells_of(fields[name]) for name in ("offset_s", "duration_s"))
    assert isinstance(starts, np.ndarray)
    # As `isoformat` writes them.
    times = [f"{each.removesuffix('.000000')}+00:00" for each in np.datetime_as_string(starts, "us").tolist()]
    names = map(cache(as_text), cells_of(fields["class_name"]))
    scores, thresholds = (map(cache(str), cells_of(fields[name])) for name in ("score", "threshold"))
    return list(zip(*numbers, names, scores, times, cells_of(fields["model"]), thresholds, strict=True))


def _batches(files: Iterable[SoundFile]) -> Iterator[list[SoundFile]]:
    """Fewer where they are long, since all of a batch's detections are held at once."""
    batch, audio_s = [], 0.0
    for file in files:
        batch.append(file)
        audio_s += file.duration_s
        if len(batch) == _FILES_AT_ONCE or audio_s >= _AUDIO_AT_ONCE_S:
            yield batch
            batch, audio_s = [], 0.0
    if batch:
        yield batch


def _path(job: Job, file: SoundFile) -> str:
    return f"{printable(job.deployment.source).rstrip('/')}/{file.name}"


def _cells(*cells: object) -> str:
    return "\t".join(str(as_text(cell)) for cell in cells)
