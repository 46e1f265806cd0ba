"""Read one site's effort and detections in a period, as spans."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, Self

import numpy as np
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from seasift.core.arrays import Float32s, Floats
from seasift.core.spans import SECOND_US, Spans, Times, from_us
from seasift.queries.detections import overlaps_period
from seasift.queries.presence import rule
from seasift.queries.presence.evidence import Evidence
from seasift.queries.scope.periods import files_near, overlaps
from seasift.queries.scope.series import SiteScope
from seasift.store.catalogue import card_of
from seasift.store.database import POSTGRES_EPOCH_US, concatenated
from seasift.store.tables import Analysis, Confirmation, Detection, Recording, Summary

# Read on each side of a period, so that no verdict depends on it: a window, from the far end of a short recording.
MARGIN_US = 2 * rule.SURE_WINDOW_S * SECOND_US
_SPAN = [("start", ">i8"), ("end", ">i8")]


class Detections(NamedTuple):
    starts: Times
    ends: Times
    scores: Float32s
    points_per_s: Floats

    @classmethod
    def joined(cls, parts: "list[Detections]") -> Self:
        nothing = cls(np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros(0, np.float32), np.zeros(0))
        return cls._make(map(np.concatenate, zip(nothing, *parts, strict=True)))

    def windows(self) -> Iterator[tuple[Evidence, Spans]]:
        """Yield the evidence in each of the rule's two windows, with the time that counts in it."""
        sure = self.points_per_s >= rule.SURE_POINTS_PER_S
        for starts, ends, points, window_s in (
            (self.starts, self.ends, self.points_per_s, rule.WINDOW_S),
            (self.starts[sure], self.ends[sure], rule.SURE_WEIGHT * self.points_per_s[sure], rule.SURE_WINDOW_S),
        ):
            yield Evidence(starts, ends, points, window_s), Spans.union_of(starts, ends)

    def evidence_in(self, edges: Times, period_us: tuple[int, int]) -> Floats:
        """For each bin, the points of the best window that one of its detections within the period counts in."""
        return np.maximum(*(evidence.in_bins(spans.clipped(*period_us), edges) for evidence, spans in self.windows()))


@dataclass(frozen=True)
class ClassActivity:
    """One class in one period."""

    effort: Spans
    enough_effort: Spans  # the parts in which the surest scores would meet the default rule
    detected: Spans
    confirmed: Spans
    evidence_in: Callable[[Times], Floats]  # the bins between some edges

    @classmethod
    def of(
        cls, effort: Spans, detections: Detections, confirmed: Spans, frame_s: float, period_us: tuple[int, int]
    ) -> Self:
        """Build it from all that lies in the period or within `MARGIN_US` of it."""
        effort = Spans.union_of(effort.starts, effort.ends)
        n = len(effort.starts)
        at_best = Detections(
            effort.starts, effort.ends, np.ones(n, np.float32), np.full(n, rule.max_points_per_s(frame_s))
        )
        enough = np.maximum(*(evidence.around(effort) for evidence, _ in at_best.windows())) >= rule.POINTS_NEEDED
        return cls(
            effort=effort.clipped(*period_us),
            enough_effort=Spans(effort.starts[enough], effort.ends[enough]).clipped(*period_us),
            detected=Spans.union_of(detections.starts, detections.ends).clipped(*period_us),
            confirmed=confirmed.clipped(*period_us),
            evidence_in=partial(detections.evidence_in, period_us=period_us),
        )


def read_activity(session: Session, site: SiteScope, name: str, start_us: int, end_us: int) -> ClassActivity:
    """Read one class's activity, cut to the period and to the site's own period."""
    start_us, end_us = max(start_us, site.start_us), min(end_us, site.end_us)
    read_us = start_us - MARGIN_US, end_us + MARGIN_US
    return ClassActivity.of(
        read_effort(session, site, name, *read_us),
        read_detections(session, site, name, *read_us),
        read_confirmed(session, site, name, start_us, end_us),
        frame_s=max((card_of(job.model).frame_s for job in site.jobs if name in job.thresholds), default=1),
        period_us=(start_us, end_us),
    )


def read_effort(session: Session, site: SiteScope, name: str, start_us: int, end_us: int) -> Spans:
    parts = []
    for job in site.jobs_in(start_us, end_us):
        start, end = from_us(start_us), from_us(end_us)
        spans = select(func.unnest(Summary.effort).label("span")).join_from(Recording, Analysis).join(Summary)
        spans = spans.where(*files_near(job.deployment, start, end), Analysis.job_id == job.id)
        span = spans.where(Summary.class_name == name, overlaps(start, end)).subquery().c.span
        parts.append(
            session.scalar(concatenated(*(func.timestamptz_send(side(span)) for side in (func.lower, func.upper))))
        )
    rows = np.frombuffer(b"".join(filter(None, parts)), _SPAN)
    rows = rows[np.argsort(rows["start"])]
    return Spans(rows["start"] + POSTGRES_EPOCH_US, rows["end"] + POSTGRES_EPOCH_US)


def read_detections(session: Session, site: SiteScope, name: str, start_us: int, end_us: int) -> Detections:
    statement = concatenated(
        func.timestamptz_send(Detection.start), func.timestamptz_send(Detection.end), func.float4send(Detection.score)
    )
    start, end = from_us(start_us), from_us(end_us)
    parts = []
    for job in site.jobs_in(start_us, end_us):
        if name in job.thresholds:
            card = card_of(job.model)
            inside = overlaps_period(job.id, name, max(card.frame_s, card.hop_s), start, end)
            rows = np.frombuffer(session.scalar(statement.where(*inside)) or b"", [*_SPAN, ("score", ">f4")])
            scores, threshold = rows["score"].astype("f4"), card.classes[card.class_names.index(name)].threshold
            points = rule.points_per_s(scores, model_threshold=threshold, frame_s=card.frame_s)
            parts.append(Detections(rows["start"] + POSTGRES_EPOCH_US, rows["end"] + POSTGRES_EPOCH_US, scores, points))
    return Detections.joined(parts)


def read_confirmed(session: Session, site: SiteScope, name: str, start_us: int, end_us: int) -> Spans:
    """Read the confirmed spans that overlap the period, whole."""
    statement = concatenated(func.timestamptz_send(Confirmation.start), func.timestamptz_send(Confirmation.end))
    same = Confirmation.job_id.in_([job.id for job in site.jobs_in(start_us, end_us)]), Confirmation.class_name == name
    inside = Confirmation.start < from_us(end_us), Confirmation.end > from_us(start_us)
    rows = np.frombuffer(session.scalar(statement.where(*same, *inside)) or b"", _SPAN)
    return Spans.union_of(rows["start"] + POSTGRES_EPOCH_US, rows["end"] + POSTGRES_EPOCH_US)
