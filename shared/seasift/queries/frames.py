"""Pages of every frame's scores, file by file."""

import math
from collections.abc import Iterator
from itertools import islice
from typing import Annotated

from pydantic import Field, TypeAdapter
from sqlalchemy import select
from sqlalchemy.orm import Session

from seasift.derive.findings import frames_of
from seasift.derive.timed_windows import is_detected
from seasift.queries.scope.resolving import Scope, analysed_files, origin_of, resolve
from seasift.schemas.frames import FrameQuery, FrameView
from seasift.schemas.paging import Page, RowId
from seasift.store.catalogue import card_of
from seasift.store.facts import StoredScores, read_scores
from seasift.store.paging import next_cursor, read_cursor
from seasift.store.registry import applied_settings_of, applied_thresholds_of
from seasift.store.tables import Analysis, Job, Recording

_CURSOR = TypeAdapter(tuple[RowId, Annotated[int, Field(ge=0)]])
_FILES_AT_ONCE = 50


def list_frames(session: Session, query: FrameQuery) -> Page[FrameView]:
    """List frames' scores. Frames that are skipped or out of the water are left out."""
    scope = resolve(session, query)
    after = read_cursor(query.cursor, _CURSOR) or (0, 0)
    rows = list(islice((row for row in _frames(session, scope, query, after[0]) if row[0] > after), query.limit + 1))
    items = [item for _, item in rows[: query.limit]]
    return Page(items=items, next=next_cursor(rows, query.limit, lambda row: row[0]), notes=scope.notes)


def _frames(
    session: Session, scope: Scope, query: FrameQuery, first_id: int
) -> Iterator[tuple[tuple[int, int], FrameView]]:
    files = select(Analysis.id, Analysis.job_id, Recording.file).join(Recording)
    files = files.where(*analysed_files(session, scope, query, query.file))
    while batch := session.execute(
        files.where(Analysis.id >= first_id).order_by(Analysis.id).limit(_FILES_AT_ONCE)
    ).all():
        for analysis_id, job_id, file in batch:
            job = scope.jobs[job_id]
            for stored in read_scores(session, [analysis_id], len(job.thresholds)):
                for sample, frame in _frames_of_file(stored, job, file, scope.classes):
                    if (query.start or frame.start) < frame.end and frame.start < (query.end or frame.end):
                        yield (analysis_id, sample), frame
        first_id = batch[-1].id + 1


def _frames_of_file(stored: StoredScores, job: Job, file: str, classes: list[str]) -> Iterator[tuple[int, FrameView]]:
    card, settings = card_of(job.model), applied_settings_of(job.deployment)
    columns = {name: card.class_names.index(name) for name in classes if name in job.thresholds}
    origin = origin_of(job)
    for segment in stored.segments:
        frames = frames_of(segment, stored.start, stored.rate_hz, card, settings)
        scores = {name: segment.scores[:, column].astype(float).round(6).tolist() for name, column in columns.items()}
        detected = {
            name: is_detected(segment.scores[:, column], applied_thresholds_of(job)[name])
            for name, column in columns.items()
        }
        for index in frames.counted.nonzero()[0]:
            sample = segment.first_sample + int(frames.starts[index])
            known = {name: values[index] for name, values in scores.items() if not math.isnan(values[index])}
            view = FrameView(
                **origin._asdict(),
                file=file,
                start=frames.time_of(frames.starts[index]),
                end=frames.time_of(frames.ends[index]),
                offset_s=round(sample / stored.rate_hz, 6),
                scores=dict.fromkeys(classes) | known,
                detected=[name for name, flags in detected.items() if flags[index]],
            )
            yield sample, view
