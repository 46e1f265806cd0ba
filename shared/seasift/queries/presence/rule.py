"""When a bin counts as positive: when detections in it are sure enough, and close enough together. No I/O."""

from dataclasses import dataclass

import numpy as np

from seasift.core.arrays import Float32s, Floats, Mask

DECIMALS = 3  # of seconds that are compared: times are kept to the microsecond, and frames to the sample
WINDOW_S = 60
# Sure detections, which lookalikes seldom give, also add up over a longer time: a lone dolphin whistles now and then.
SURE_POINTS_PER_S, SURE_WINDOW_S, SURE_WEIGHT = 3, 600, 0.5
# Far over what lookalikes gather in a minute, and under what a brief visit does: see benchmarks/presence_rule.py.
POINTS_NEEDED = 30
# For each detected second. With the least a whole minute is enough, whatever the scores. With the most, 6 s are not.
MIN_POINTS_PER_S, MAX_POINTS_PER_S = POINTS_NEEDED / WINDOW_S, 4
_POINTS_AT_THRESHOLD, _POINTS_PER_LOG_ODDS = 1.5, 0.5
# A model whose own threshold is near 1 must still have scores that stand well over it.
_MAX_REFERENCE_SCORE = 0.95
_SCORE_MARGIN = 1e-7  # float32 tells no score nearer to 1 from 1
_CONFIRMED = "or if a reviewer heard the sound in it"


@dataclass(frozen=True)
class Rule:
    min_detected_s: float | None = None  # the user's own rule, in place of ours

    @property
    def evidence_needed(self) -> float:
        return POINTS_NEEDED if self.min_detected_s is None else self.min_detected_s

    @property
    def brief(self) -> str:
        if self.min_detected_s is not None:
            return f"at least {self.min_detected_s:g} s detected"
        return f"{POINTS_NEEDED} points of evidence"

    def in_full(self, subject: str = "A bin") -> str:
        if self.min_detected_s is not None:
            return f"{subject} is positive if at least {self.min_detected_s:g} s are detected in it, {_CONFIRMED}."
        return (
            f"Each detected second earns from {MIN_POINTS_PER_S:g} to {MAX_POINTS_PER_S} points by its score, and is "
            f"sure if it earns {SURE_POINTS_PER_S} or more. {subject} is positive if it holds one of a class's "
            f"detections that together earn {POINTS_NEEDED} points within {WINDOW_S} s, or one of its sure detections "
            f"that together earn {POINTS_NEEDED / SURE_WEIGHT:g} within {SURE_WINDOW_S // 60} minutes, {_CONFIRMED}."
        )

    def is_positive(self, evidence: Floats, detected_s: Floats, confirmed_s: Floats) -> Mask:
        # A rule guards against false alarms, and what a reviewer heard is none.
        return ((detected_s > 0) & (evidence >= self.evidence_needed)) | (confirmed_s > 0)


def points_per_s(scores: Float32s, *, model_threshold: float, frame_s: float) -> Floats:
    """Return the points that a detected second earns at each score.

    They are measured from the model's threshold, so that moving the user's makes no score worth more or less.
    """
    reference = np.float32(min(model_threshold, _MAX_REFERENCE_SCORE))
    lead = _log_odds(scores.astype(float)) - _log_odds(np.array(reference, float))
    points = np.where(scores >= reference, _POINTS_AT_THRESHOLD + _POINTS_PER_LOG_ODDS * lead, MIN_POINTS_PER_S)
    return np.asarray(np.minimum(points, max_points_per_s(frame_s)))


def max_points_per_s(frame_s: float) -> float:
    """Return the highest rate, at which one frame of any length earns at most half of the points needed."""
    return min(MAX_POINTS_PER_S, POINTS_NEEDED / 2 / frame_s)


def _log_odds(scores: Floats) -> Floats:
    kept = scores.clip(_SCORE_MARGIN, 1 - _SCORE_MARGIN)
    return np.asarray(np.log(kept / (1 - kept)))
