"""From frames' scores to what the presence rule reads, with no database. The tests and the benchmark share this."""

import numpy as np

from seasift.core.spans import SECOND_US, Spans
from seasift.derive.timed_windows import is_detected
from seasift.queries.presence.activity import ClassActivity, Detections
from seasift.queries.presence.rule import points_per_s


def detections_in(starts_us, scores, *, model_threshold, threshold=None, frame_s=3):
    """One recorder's frames, in order of time. A run of detected ones has the score of its best, as when stored."""
    hits = is_detected(scores, threshold or model_threshold)
    starts_us, scores = starts_us[hits], scores[hits]
    runs = Spans.union_of(starts_us, starts_us + round(frame_s * SECOND_US))
    best = np.maximum.reduceat(scores, np.searchsorted(starts_us, runs.starts))
    return Detections(
        runs.starts, runs.ends, best, points_per_s(best, model_threshold=model_threshold, frame_s=frame_s)
    )


def heard_in(days, recorders, *, frame_s=3, **thresholds):
    """`recorders` holds a pair for each: when its frames start, and their scores. NaN is no effort."""
    found = Detections.joined([detections_in(*each, frame_s=frame_s, **thresholds) for each in recorders])
    scored_us = np.concatenate([starts_us[~np.isnan(scores)] for starts_us, scores in recorders])
    effort = Spans(scored_us, scored_us + round(frame_s * SECOND_US))
    return ClassActivity.of(effort, found, effort.clipped(0, 0), frame_s, (days.start_us, days.end_us))
