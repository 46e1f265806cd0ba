"""Read what one site heard in a period: effort and detections as spans."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from seasift.findings.detections import overlaps_period
from seasift.findings.periods import files_near, overlaps
from seasift.findings.series import SiteScope
from seasift.findings.spans import SECOND_US, Spans, Times, from_us
from seasift.store.catalogue import card_of
from seasift.store.database import packed
from seasift.store.tables import Analysis, Confirmation, Detection, Job, Recording, Summary

# Times arrive in Postgres's own binary form, which counts from 2000.
_POSTGRES_EPOCH_US = 946_684_800 * SECOND_US
_SPAN = [("start", ">i8"), ("end", ">i8")]


@dataclass(frozen=True)
class Heard:
    """One class. `scored` keeps overlaps, since two recorders raise twice the false alarms."""

    scored: Spans
    effort: Spans
    detected: Spans
    confirmed: Spans
    frame_s: float
    step_s: float  # what one more frame adds: less than a frame where frames overlap


class Detections(NamedTuple):
    starts: Times
    ends: Times
    scores: NDArray[np.float32]


def read_heard(session: Session, site: SiteScope, name: str, start_us: int, end_us: int) -> Heard:
    """Cut to the period, and to the site's."""
    start_us, end_us = max(start_us, site.start_us), min(end_us, site.end_us)
    scored = read_effort(session, site, name, start_us, end_us).clipped(start_us, end_us)
    starts, ends, _ = read_detections(session, site, name, start_us, end_us)
    cards = [card_of(job.model) for job in _jobs_with(site, name)]
    frame_s, hop_s = max(((card.frame_s, card.hop_s) for card in cards), default=(1, 1))
    return Heard(
        scored=scored,
        effort=Spans.union_of(scored.starts, scored.ends),
        detected=Spans.union_of(starts, ends).clipped(start_us, end_us),
        confirmed=_read_confirmed(session, site.jobs_in(start_us, end_us), name).clipped(start_us, end_us),
        frame_s=frame_s,
        step_s=min(frame_s, hop_s),
    )


def read_effort(session: Session, site: SiteScope, name: str, start_us: int, end_us: int) -> Spans:
    parts = []
    for job in site.jobs_in(start_us, end_us):
        start, end = from_us(start_us), from_us(end_us)
        spans = select(func.unnest(Summary.effort).label("span")).join_from(Recording, Analysis).join(Summary)
        spans = spans.where(*files_near(job.deployment, start, end), Analysis.job_id == job.id)
        span = spans.where(Summary.class_name == name, overlaps(start, end)).subquery().c.span
        parts.append(session.scalar(packed(*(func.timestamptz_send(side(span)) for side in (func.lower, func.upper)))))
    rows = np.frombuffer(b"".join(filter(None, parts)), _SPAN)
    rows = rows[np.argsort(rows["start"])]
    return Spans(rows["start"] + _POSTGRES_EPOCH_US, rows["end"] + _POSTGRES_EPOCH_US)


def read_detections(session: Session, site: SiteScope, name: str, start_us: int, end_us: int) -> Detections:
    statement = packed(
        func.timestamptz_send(Detection.start), func.timestamptz_send(Detection.end), func.float4send(Detection.score)
    )
    start, end = from_us(start_us), from_us(end_us)
    parts = [
        session.scalar(statement.where(*overlaps_period(job.id, name, max(card.frame_s, card.hop_s), start, end)))
        for job in site.jobs_in(start_us, end_us)
        if name in job.thresholds
        for card in [card_of(job.model)]
    ]
    rows = np.frombuffer(b"".join(filter(None, parts)), [*_SPAN, ("score", ">f4")])
    return Detections(rows["start"] + _POSTGRES_EPOCH_US, rows["end"] + _POSTGRES_EPOCH_US, rows["score"].astype("f4"))


def _read_confirmed(session: Session, jobs: list[Job], name: str) -> Spans:
    statement = packed(func.timestamptz_send(Confirmation.start), func.timestamptz_send(Confirmation.end))
    own = Confirmation.job_id.in_([job.id for job in jobs]), Confirmation.class_name == name
    rows = np.frombuffer(session.scalar(statement.where(*own)) or b"", _SPAN)
    return Spans.union_of(rows["start"] + _POSTGRES_EPOCH_US, rows["end"] + _POSTGRES_EPOCH_US)


def _jobs_with(site: SiteScope, name: str) -> Iterable[Job]:
    return (job for job in site.jobs if name in job.thresholds)
