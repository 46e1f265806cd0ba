"""The one function from facts, settings and reviews to effort, detections and summaries. No I/O."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

import numpy as np

from seasift.acoustics.models.framing import Framing
from seasift.core.arrays import Float32s, Mask
from seasift.core.spans import Spans, Times
from seasift.derive.probe_results import among_animals, probe_results
from seasift.derive.timed_windows import TimedWindows, is_detected
from seasift.schemas.cards import Card
from seasift.schemas.deployments import DeploymentSettings
from seasift.store.facts import SegmentFacts

Span = tuple[datetime, datetime]


class ReviewedSpans(NamedTuple):
    """What reviewers agreed on for one class in one recording, in samples."""

    confirmed: Spans
    rejected: Spans


class DetectedRun(NamedTuple):
    """A detection: frames at or over the threshold that adjoin or overlap."""

    first_sample: int
    start: datetime
    end: datetime
    n_frames: int
    score: float


@dataclass
class ClassFindings:
    effort: list[Span] = field(default_factory=list)
    effort_samples: int = 0
    detected_samples: int = 0
    frames: int = 0
    top_score: float = 0.0
    detections: list[DetectedRun] = field(default_factory=list)
    confirmed: list[Span] = field(default_factory=list)
    probe_results: bytes = b""


@dataclass
class FileFindings:
    audio_end: datetime
    effort_samples: int = 0  # scored for any class
    classes: dict[str, ClassFindings] = field(default_factory=dict)  # only those with effort


def frames_of(
    segment: SegmentFacts, start: datetime, rate_hz: int, card: Card, settings: DeploymentSettings
) -> TimedWindows:
    return TimedWindows(
        Framing.of(card, rate_hz).bounds(segment.n_samples),
        first_sample=segment.first_sample,
        offset_s=segment.offset_s,
        file_start=start,
        rate_hz=rate_hz,
        settings=settings,
    )


def derive(
    segments: Sequence[SegmentFacts],
    *,
    start: datetime,
    rate_hz: int,
    card: Card,
    thresholds: Mapping[str, float],
    settings: DeploymentSettings,
    reviews: Mapping[str, ReviewedSpans] | None = None,
) -> FileFindings:
    findings = FileFindings(audio_end=start)
    for segment in segments:
        frames = frames_of(segment, start, rate_hz, card, settings)
        findings.audio_end = max(findings.audio_end, frames.time_of(segment.n_samples))
        scored = ~np.isnan(segment.scores) & frames.counted[:, None]
        findings.effort_samples += _length(frames.union(np.logical_or.reduce(scored, axis=1)))
        detections = {}
        for column, each in enumerate(card.classes):
            if scored[:, column].any():
                found = findings.classes.setdefault(each.name, ClassFindings())
                scores = np.where(scored[:, column], segment.scores[:, column], np.nan)
                detected = is_detected(scores, thresholds[each.name])
                if reviews and (reviewed := reviews.get(each.name)):
                    detected &= ~_rejected(frames, segment.first_sample, reviewed)
                    found.confirmed += _confirmed(frames, segment.first_sample, scored[:, column], reviewed)
                _add_segment(found, frames, segment.first_sample, scores, detected)
                detections[each.name] = np.where(detected, scores, np.nan)
        for name in detections:
            column = card.class_names.index(name)
            if len(probes := segment.probes[segment.probes["column"] == column]):
                among = among_animals(probes, name, detections, thresholds)
                found = findings.classes[name]
                found.probe_results += probe_results(probes, frames, scored[:, column], among, thresholds[name])
    return findings


def _add_segment(
    found: ClassFindings, frames: TimedWindows, first_sample: int, scores: Float32s, detected: Mask
) -> None:
    scored = ~np.isnan(scores)
    effort = frames.union(scored)
    found.effort += [(frames.time_of(start), frames.time_of(end)) for start, end in effort]
    found.effort_samples += _length(effort)
    found.frames += int(np.count_nonzero(scored))
    found.top_score = max(found.top_score, float(np.fmax.reduce(scores)))
    if not len(hits := detected.nonzero()[0]):
        return
    found.detected_samples += _length(frames.union(detected))
    starts, ends = frames.starts[hits], frames.ends[hits]
    # A run never spans audio that was not detected. Frames that overlap share one, or lengths would count twice.
    breaks = starts[1:] > ends[:-1]
    firsts = [0, *(breaks.nonzero()[0] + 1).tolist()]
    tops = np.maximum.reduceat(scores[hits], firsts).tolist()
    for first, after, score in zip(firsts, [*firsts[1:], len(hits)], tops, strict=True):
        start, end = starts.item(first), ends.item(after - 1)
        found.detections.append(
            DetectedRun(first_sample + start, frames.time_of(start), frames.time_of(end), after - first, score)
        )


def _rejected(frames: TimedWindows, first_sample: int, reviewed: ReviewedSpans) -> Mask:
    """The frames of which reviewers rejected nearly all. A review may be of another model's frames."""

    def covered(spans: Spans) -> Times:
        return spans.covered_before(first_sample + frames.ends) - spans.covered_before(first_sample + frames.starts)

    return np.asarray(
        (covered(reviewed.rejected) >= 0.9 * (frames.ends - frames.starts)) & (covered(reviewed.confirmed) == 0)
    )


def _confirmed(frames: TimedWindows, first_sample: int, scored: Mask, reviewed: ReviewedSpans) -> list[Span]:
    """The confirmed spans that lie within effort."""
    within = Spans.union_of(reviewed.confirmed.starts - first_sample, reviewed.confirmed.ends - first_sample)
    parts = [within.clipped(*span) for span in frames.union(scored)]
    return [
        (frames.time_of(a), frames.time_of(b)) for each in parts for a, b in zip(each.starts, each.ends, strict=True)
    ]


def _length(spans: list[tuple[int, int]]) -> int:
    return sum(end - start for start, end in spans)
