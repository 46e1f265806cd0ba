"""The one function from facts, settings and reviews to effort, detections and summaries. No I/O."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from seasift.deployments.request import DeploymentSettings
from seasift.deployments.timeline import clock_span
from seasift.findings.spans import MINUTE_US, SECOND_US, Spans, Times, to_us
from seasift.masking.floors import SOUNDING
from seasift.models.card import Card
from seasift.models.framing import Framing

Span = tuple[datetime, datetime]

_QUARTER_US = 15 * MINUTE_US


class SegmentFacts(NamedTuple):
    first_sample: int
    offset_s: float
    n_samples: int
    scores: NDArray[np.float32]  # (frames, classes); NaN is no effort
    probes: NDArray[np.void]


class Judged(NamedTuple):
    """What reviewers settled for one class in one recording, in samples."""

    confirmed: Spans
    rejected: Spans


class Run(NamedTuple):
    """A detection: consecutive frames at or over the threshold."""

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
    detections: list[Run] = field(default_factory=list)
    confirmed: list[Span] = field(default_factory=list)
    soundings: bytes = b""


@dataclass
class FileFindings:
    audio_end: datetime
    effort_samples: int = 0  # scored for any class
    classes: dict[str, ClassFindings] = field(default_factory=dict)  # only those with effort


class Stretches:
    """Stretches of a segment, in samples and in true time, and which of them the settings let count."""

    def __init__(
        self,
        bounds: tuple[NDArray[np.int64], NDArray[np.int64]],
        *,
        first_sample: int,
        offset_s: float,
        file_start: datetime,
        rate_hz: int,
        settings: DeploymentSettings,
    ) -> None:
        self.starts, self.ends = bounds
        self._origin = file_start + clock_span(offset_s, settings)
        self._rate_hz = rate_hz
        # One counts only if all of it does: a splash at its edge is enough to be detected, or to be loud.
        self.counted = first_sample + self.starts >= round(settings.skip_s * rate_hz)
        if settings.in_water_start:
            self.counted &= self.starts >= self._sample_at(settings.in_water_start)
        if settings.in_water_end:
            self.counted &= self.ends <= self._sample_at(settings.in_water_end)

    def time_of(self, sample: int) -> datetime:
        return self._origin + timedelta(seconds=int(sample) / self._rate_hz)

    def times_us(self, samples: NDArray[np.int64]) -> Times:
        return np.asarray(to_us(self._origin) + np.rint(samples * (SECOND_US / self._rate_hz)).astype(np.int64))

    def union(self, chosen: NDArray[np.bool_]) -> list[tuple[int, int]]:
        """The samples that the chosen ones cover, each once even where they overlap."""
        joined = Spans.union_of(self.starts[chosen], self.ends[chosen])
        return list(zip(joined.starts.tolist(), joined.ends.tolist(), strict=True))

    def _sample_at(self, instant: datetime) -> int:
        return round((instant - self._origin).total_seconds() * self._rate_hz)


def frames_of(
    segment: SegmentFacts, start: datetime, rate_hz: int, card: Card, settings: DeploymentSettings
) -> Stretches:
    return Stretches(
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
    reviews: Mapping[str, Judged] | None = None,
) -> FileFindings:
    findings = FileFindings(audio_end=start)
    for segment in segments:
        frames = frames_of(segment, start, rate_hz, card, settings)
        findings.audio_end = max(findings.audio_end, frames.time_of(segment.n_samples))
        scored = ~np.isnan(segment.scores) & frames.counted[:, None]
        findings.effort_samples += _length(frames.union(np.logical_or.reduce(scored, axis=1)))
        for column, each in enumerate(card.classes):
            if scored[:, column].any():
                found = findings.classes.setdefault(each.name, ClassFindings())
                scores = np.where(scored[:, column], segment.scores[:, column], np.nan)
                detected = is_detected(scores, thresholds[each.name])
                if reviews and (judged := reviews.get(each.name)):
                    detected &= ~_rejected(frames, segment.first_sample, judged)
                    found.confirmed += _confirmed(frames, segment.first_sample, scored[:, column], judged)
                _add_segment(found, frames, segment.first_sample, scores, detected)
                probes = segment.probes[segment.probes["column"] == column]
                soundings = _soundings(probes, frames, scores, thresholds[each.name])
                found.soundings += soundings.tobytes() + _lent(soundings, frames, scored[:, column]).tobytes()
    return findings


def is_detected(scores: NDArray[np.float32], threshold: float) -> NDArray[np.bool_]:
    """Compared in float32, as stored, so that a threshold set to a score includes that score."""
    return scores >= np.float32(threshold)


def _add_segment(
    found: ClassFindings, frames: Stretches, first_sample: int, scores: NDArray[np.float32], detected: NDArray[np.bool_]
) -> None:
    scored = ~np.isnan(scores)
    effort = frames.union(scored)
    found.effort += [(frames.time_of(start), frames.time_of(end)) for start, end in effort]
    found.effort_samples += _length(effort)
    found.detected_samples += _length(frames.union(detected))
    found.frames += int(scored.sum())
    found.top_score = max(found.top_score, float(np.nanmax(scores)))
    # A run never spans audio that lies unheard between two frames.
    goes_on = detected[:-1] & detected[1:] & (frames.starts[1:] <= frames.ends[:-1])
    firsts = np.flatnonzero(detected & ~np.append(False, goes_on)).tolist()
    afters = (np.flatnonzero(detected & ~np.append(goes_on, False)) + 1).tolist()
    for first, after in zip(firsts, afters, strict=True):
        found.detections.append(
            Run(
                first_sample=first_sample + int(frames.starts[first]),
                start=frames.time_of(frames.starts[first]),
                end=frames.time_of(frames.ends[after - 1]),
                n_frames=after - first,
                score=float(scores[first:after].max()),
            )
        )


def _rejected(frames: Stretches, first_sample: int, judged: Judged) -> NDArray[np.bool_]:
    """A frame goes if nearly all of it was heard and refused. The review may be of another model's frames."""

    def covered(spans: Spans) -> Times:
        return spans.covered_before(first_sample + frames.ends) - spans.covered_before(first_sample + frames.starts)

    return np.asarray(
        (covered(judged.rejected) >= 0.9 * (frames.ends - frames.starts)) & (covered(judged.confirmed) == 0)
    )


def _confirmed(frames: Stretches, first_sample: int, scored: NDArray[np.bool_], judged: Judged) -> list[Span]:
    """Only within effort."""
    within = Spans.union_of(judged.confirmed.starts - first_sample, judged.confirmed.ends - first_sample)
    parts = [within.clipped(*span) for span in frames.union(scored)]
    return [
        (frames.time_of(a), frames.time_of(b)) for each in parts for a, b in zip(each.starts, each.ends, strict=True)
    ]


def _soundings(
    probes: NDArray[np.void], frames: Stretches, scores: NDArray[np.float32], threshold: float
) -> NDArray[np.void]:
    probes = probes[frames.counted[probes["frame"]]]
    soundings = np.zeros(len(probes), SOUNDING)
    soundings["time_us"] = frames.times_us(frames.starts[probes["frame"]])
    soundings["noise_db"] = probes["noise_db"]
    # Under a lowered threshold a frame may be detected without the probe, which then shows nothing.
    spoilt = is_detected(scores[probes["frame"]], threshold)
    soundings["margin_db"] = np.where(spoilt, np.nan, probes["level_db"] - probes["noise_db"])
    soundings["heard"] = is_detected(probes["score"], threshold)
    return soundings


def _lent(soundings: NDArray[np.void], frames: Stretches, scored: NDArray[np.bool_]) -> NDArray[np.void]:
    """The nearest noise, for each quarter-hour with effort in which none was noted: any zone's hour can begin there.

    Without it, the last seconds of a stormy file would pass for an unmasked hour.
    """
    if not len(soundings):
        return soundings
    heard_us = frames.times_us(np.concatenate([frames.starts[scored], frames.ends[scored] - 1]))
    bare_us = np.setdiff1d(heard_us // _QUARTER_US, soundings["time_us"] // _QUARTER_US) * _QUARTER_US
    nearest = np.abs(soundings["time_us"] - bare_us[:, None] - _QUARTER_US // 2).argmin(axis=1)
    lent: NDArray[np.void] = soundings[nearest]
    lent["time_us"], lent["margin_db"] = bare_us, np.nan
    return lent


def _length(spans: list[tuple[int, int]]) -> int:
    return sum(end - start for start, end in spans)
