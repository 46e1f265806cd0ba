"""Scores a segment of audio frame by frame as it streams past."""

from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from seasift.acoustics.audio.dropouts import find_gaps, patch
from seasift.acoustics.models.context import with_context
from seasift.acoustics.models.framing import FrameCutter, Framing
from seasift.acoustics.models.model import Model
from seasift.core.arrays import Float32s
from seasift.schemas.lost_effort import Cause


@dataclass(frozen=True)
class SegmentScores:
    scores: Float32s  # (n_frames, n_classes); NaN is no effort
    n_samples: int
    lost: dict[Cause, list[int]]  # the frames that are no effort, by cause
    n_patched: int  # frames that were scored with short dropouts patched


def score_segment(
    model: Model,
    blocks: Iterable[Float32s],
    rate_hz: int,
    on_scored: Callable[[int, Float32s, Float32s], None] | None = None,
    is_gapless: Callable[[Float32s], bool] = lambda _: False,
) -> SegmentScores:
    """Score unbroken mono audio. Only a class with `context` depends on other frames than its own.

    `on_scored` is given the index, samples and own scores of each frame that the model heard. `is_gapless` may
    spare a frame the search for dropouts.
    """
    audible = np.array([rate_hz >= entry.min_rate_hz for entry in model.card.classes])
    cutter = FrameCutter(Framing.of(model.card, rate_hz))
    rows = array("f")
    lost: dict[Cause, list[int]] = defaultdict(list)
    n_patched = 0
    waiting: dict[int, Float32s] = {}

    def score_waiting() -> None:
        scores = np.where(audible, model.score(list(waiting.values()), rate_hz), np.float32(np.nan))
        unheard = np.asarray(np.isnan(scores).all(axis=1))
        for (index, frame), row, skip in zip(waiting.items(), scores, unheard, strict=True):
            rows[index * len(row) : (index + 1) * len(row)] = array("f", row)
            if skip:  # the front end found a cut-off, or the graph made nothing of it
                lost[Cause.SILENT].append(index)
            elif on_scored:
                on_scored(index, frame, row)
        waiting.clear()

    for index, frame in enumerate(cutter.frames(blocks)):
        rows.extend([np.nan] * len(audible))
        lowest, highest = frame.min(), frame.max()
        if not (np.isfinite(lowest) and np.isfinite(highest)):
            lost[Cause.INVALID_SAMPLES].append(index)
        elif lowest == highest:
            lost[Cause.SILENT].append(index)
        elif audible.any():
            whole = frame if is_gapless(frame) else patch(frame, find_gaps(frame, rate_hz), rate_hz)
            if whole is None:
                lost[Cause.DROPOUTS].append(index)
                continue
            n_patched += whole is not frame
            waiting[index] = whole if model.batch == 1 else whole.copy()
            if len(waiting) == model.batch:
                score_waiting()
    score_waiting()
    scores = np.array(rows, np.float32).reshape(-1, len(audible))
    return SegmentScores(with_context(scores, model.card), cutter.n_samples, dict(lost), n_patched)
