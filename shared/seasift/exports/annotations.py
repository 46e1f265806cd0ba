"""Detections as Raven selection tables and Audacity labels."""

import json
from collections.abc import Callable, Generator, Iterable, Iterator
from functools import cache
from typing import NamedTuple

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
Writer = Callable[[Job, FileDetections], Iterator[bytes]]


def raven_table(job: Job, files: FileDetections) -> Iterator[bytes]:
    """Begin and End Time run over the files laid end to end, those with no detections too."""
    yield f"{_cells(*_RAVEN_COLUMNS)}\n".encode()
    n_before, before_s, view = 0, 0.0, _cells("Spectrogram 1", max(job.channel, 1))
    for file, boxes in files:
        if boxes:
            # The model does not say at what frequency a sound lies, so a box has the file's whole band.
            where = _cells("0.0", f"{file.rate_hz / 2:.1f}", file.name.rpartition("/")[2], _path(job, file))
            yield "".join(
                f"{number}\t{view}\t{before_s + offset_s:.6f}\t{before_s + offset_s + length_s:.6f}\t{where}\t"
                f"{offset_s:.6f}\t{name}\t{score}\t{start}\t{model}\t{threshold}\n"
                for number, (offset_s, length_s, name, score, start, model, threshold) in enumerate(boxes, n_before + 1)
            ).encode()
        n_before, before_s = n_before + len(boxes), before_s + file.duration_s


def audacity_labels(job: Job, files: FileDetections) -> Iterator[bytes]:
    for _, boxes in files:
        yield "".join(
            f"{offset_s:.6f}\t{offset_s + length_s:.6f}\t{name}\n" for offset_s, length_s, name, *_ in boxes
        ).encode()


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
    return write(job, _with_detections(database, scope, query, [file]))


def for_many_files(database: Snapshot, query: DetectionQuery, write: Writer) -> Iterator[bytes]:
    """A zip with a folder for each deployment, and in it a table for each file that has detections."""
    with database() as session:
        scope, notes = resolve(session, query), list_detections(session, query.model_copy(update={"limit": 1})).notes
        about = with_notes(describe(session, query), notes)
        counted = select(func.count()).select_from(Analysis).join(Recording)
        n_files = session.scalars(counted.where(*analysed_files(session, scope, query, query.file))).one()
    check_member_count(n_files, "analysed files")
    suffix = "selections.txt" if write is raven_table else "labels.txt"

    def members() -> Generator[Member]:
        yield "about.json", [json.dumps(about, indent=2).encode()]
        for job in scope.jobs.values():
            folder = f"deployment-{job.deployment_id}"
            files = list(_sound_files(database, scope, job, query))
            if write is raven_table:
                yield f"{folder}/files.txt", (f"{_cells(_path(job, file))}\n".encode() for file in files)
                yield f"{folder}/all.{suffix}", write(job, _with_detections(database, scope, query, files))
            for file, detections in _with_detections(database, scope, query, files):
                if detections:
                    yield f"{folder}/by-file/{file.name}.{suffix}", write(job, [(file, detections)])

    return zipped(members())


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
