"""Every frame's scores, file by file."""

from collections.abc import Iterator
from itertools import groupby
from typing import Annotated, NamedTuple

import numpy as np
from pydantic import Field, TypeAdapter
from sqlalchemy import select
from sqlalchemy.orm import Session

from seasift.core.arrays import Float32s, Floats, Integers, Mask, rounded
from seasift.core.spans import Times, to_us
from seasift.derive.findings import frames_of
from seasift.derive.timed_windows import is_detected
from seasift.queries.columns import Column, Columns, ColumnStream, Repeated, time_column
from seasift.queries.scope.resolving import Scope, analysed_files, origin_of, resolve
from seasift.schemas.frames import FrameQuery, FrameView
from seasift.schemas.paging import Page, RowId
from seasift.store.catalogue import card_of
from seasift.store.facts import read_scores
from seasift.store.paging import read_cursor
from seasift.store.registry import applied_settings_of, applied_thresholds_of
from seasift.store.tables import Analysis, Job, Recording

_CURSOR = TypeAdapter(tuple[RowId, Annotated[int, Field(ge=0)]])
_FILES_LISTED_AT_ONCE = 1000
_FILES_READ_AT_ONCE = 50


class _Segment(NamedTuple):
    """The frames of one segment that the query keeps."""

    analysis_id: int
    file: str
    samples: Integers
    offsets_s: Floats
    starts_us: Times
    ends_us: Times
    scores: Float32s


def list_frames(session: Session, query: FrameQuery) -> Page[FrameView]:
    return stream_frames(session, query).page(query.limit)


def stream_frames(session: Session, query: FrameQuery) -> ColumnStream[FrameView]:
    """Frames that are skipped or out of the water are left out."""
    scope = resolve(session, query)
    after = read_cursor(query.cursor, _CURSOR) or (0, 0)

    def parts() -> Iterator[Columns[FrameView]]:
        for job, files in _files(session, scope, query, after[0]):
            held, n_rows = [], 0
            for segment in _segments(session, job, files, query, after):
                held.append(segment)
                if (n_rows := n_rows + len(segment.samples)) > query.limit:
                    yield _columns(held, job, scope.classes)
                    held, n_rows = [], 0
            if held:
                yield _columns(held, job, scope.classes)

    return ColumnStream(parts(), scope.notes)


def _files(session: Session, scope: Scope, query: FrameQuery, first_id: int) -> Iterator[tuple[Job, dict[int, str]]]:
    """Yield runs of one job's files, as their names by analysis id."""
    files = select(Analysis.id, Analysis.job_id, Recording.file).join(Recording).order_by(Analysis.id)
    files = files.where(*analysed_files(session, scope, query, query.file))
    n_files = _FILES_READ_AT_ONCE  # enough for most pages
    while batch := session.execute(files.where(Analysis.id >= first_id).limit(n_files)).all():
        for job_id, rows in groupby(batch, key=lambda row: row.job_id):
            yield scope.jobs[job_id], {analysis_id: file for analysis_id, _, file in rows}
        first_id, n_files = batch[-1].id + 1, _FILES_LISTED_AT_ONCE


def _segments(
    session: Session, job: Job, files: dict[int, str], query: FrameQuery, after: tuple[int, int]
) -> Iterator[_Segment]:
    card, settings, ids = card_of(job.model), applied_settings_of(job.deployment), list(files)
    batches = (ids[first : first + _FILES_READ_AT_ONCE] for first in range(0, len(ids), _FILES_READ_AT_ONCE))
    for stored in (each for batch in batches for each in read_scores(session, batch, len(job.thresholds))):
        for segment in stored.segments:
            frames = frames_of(segment, stored.start, stored.rate_hz, card, settings)
            samples, kept = segment.first_sample + frames.starts, frames.counted
            starts_us, ends_us = frames.times_of(frames.starts), frames.times_of(frames.ends)
            if query.start:
                kept = kept & (ends_us > to_us(query.start))
            if query.end:
                kept = kept & (starts_us < to_us(query.end))
            if stored.analysis_id == after[0]:
                kept = kept & (samples > after[1])
            if len(rows := np.flatnonzero(kept)):
                places = samples[rows], samples[rows] / stored.rate_hz, starts_us[rows], ends_us[rows]
                yield _Segment(stored.analysis_id, files[stored.analysis_id], *places, segment.scores[rows])


def _columns(segments: list[_Segment], job: Job, classes: list[str]) -> Columns[FrameView]:
    ids, files, *arrays = zip(*segments, strict=True)
    samples, offsets_s, starts_us, ends_us, scores = map(np.concatenate, arrays)
    of_segment, n_rows = np.repeat(np.arange(len(segments)), [len(each.samples) for each in segments]), len(samples)
    class_names, thresholds = card_of(job.model).class_names, applied_thresholds_of(job)
    known = {name: scores[:, class_names.index(name)] for name in classes if name in job.thresholds}
    no_effort = np.full(n_rows, np.nan)
    fields: dict[str, Column] = {
        **{name: Repeated.constant(value, n_rows) for name, value in origin_of(job)._asdict().items()},
        "file": Repeated(files, of_segment),
        "start": time_column(starts_us),
        "end": time_column(ends_us),
        "offset_s": rounded(offsets_s, 6),
        "scores": {name: known.get(name, no_effort).astype(float).round(6) for name in classes},
        "detected": _names_where({name: is_detected(each, thresholds[name]) for name, each in known.items()}, n_rows),
    }
    return Columns(FrameView, fields, [Repeated(ids, of_segment), samples], n_rows)


def _names_where(flags: dict[str, Mask], n_rows: int) -> Repeated:
    """Return, for each row, the list of the names whose flags are set."""
    lists: list[list[str]] = [[]]
    picks = np.zeros(n_rows, np.int64)
    for name, is_set in flags.items():
        extended, places = np.unique(picks[is_set], return_inverse=True)
        picks[is_set] = len(lists) + places
        lists += [[*lists[each], name] for each in extended]
    return Repeated(lists, picks)
