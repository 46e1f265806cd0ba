"""The model's analyser: scores a segment of audio frame by frame as it streams past."""

import math
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from seasift.acoustics.analyser import Analyser, Fact, SegmentContext
from seasift.acoustics.frontends.frame import Frame
from seasift.acoustics.models.context import with_context
from seasift.acoustics.models.framing import FrameCutter, Framing, mirror_out
from seasift.acoustics.models.model import Model
from seasift.acoustics.results import SCORES_TABLE, Row
from seasift.core.arrays import Float32s
from seasift.schemas.lost_effort import Cause

SCORES = Fact(SCORES_TABLE, version=2)  # version 1 may lack the checks of effort
_FULL_BATCH_UP_TO_HZ = 200_000  # above it fewer frames wait for their batch, so that they take no more memory

# Takes a frame's index, its patched samples, and the graph's outputs for it by name, with `scores` before any context.
Listener = Callable[[int, Float32s, dict[str, Float32s]], None]


class SegmentScores(NamedTuple):
    scores: Float32s  # (n_frames, n_classes); NaN is no effort
    n_samples: int
    lost: dict[Cause, list[int]]


class ModelScorer(Analyser):
    """It cuts the model's own frames from what it is fed. Only a class with `context` depends on other frames."""

    writes = SCORES

    def __init__(self, context: SegmentContext) -> None:
        super().__init__(context)
        self.lost: dict[Cause, list[int]] = defaultdict(list)  # the frames that are no effort, by cause
        self.n_patched = 0  # frames that were scored with short dropouts patched
        self.cutter = FrameCutter(Framing.of(context.model.card, context.rate_hz))
        self._in_band = np.array([context.rate_hz >= each.min_rate_hz for each in context.model.card.classes])
        self._scores = array("f")
        self._batch: dict[int, Frame] = {}
        self._batch_size = max(1, context.model.batch // math.ceil(context.rate_hz / _FULL_BATCH_UP_TO_HZ))
        self._outputs = {"scores"}
        self._listeners: list[Listener] = []

    def subscribe(self, listener: Listener, *outputs: str) -> None:
        """Have it called for each frame that is scored, with these outputs of the graph besides `scores`."""
        self._listeners.append(listener)
        self._outputs.update(outputs)

    def feed(self, frame: Frame) -> None:
        for samples in self.cutter.push(frame.samples):
            self._add(frame if samples is frame.samples else Frame(samples, frame.rate_hz))

    def finish(self) -> Row:
        if len(tail := self.cutter.tail()):
            self._add(Frame(mirror_out(tail, self.cutter.framing.frame_samples), self.context.rate_hz))
        self._score_batch()
        scores = np.array(self._scores, np.float32).reshape(-1, len(self._in_band))
        return {"scores": with_context(scores, self.context.model.card.classes)}

    def _add(self, frame: Frame) -> None:
        index = len(self._scores) // len(self._in_band)
        self._scores.extend([np.nan] * len(self._in_band))
        lowest, highest = frame.extremes
        if not (np.isfinite(lowest) and np.isfinite(highest)):
            self.lost[Cause.INVALID_SAMPLES].append(index)
        elif lowest == highest:
            self.lost[Cause.SILENT].append(index)
        elif not self._in_band.any():
            return
        elif frame.patched is None:
            self.lost[Cause.DROPOUTS].append(index)
        else:
            self.n_patched += frame.patched is not frame.samples
            self._batch[index] = frame
            if len(self._batch) == self._batch_size:
                self._score_batch()

    def _score_batch(self) -> None:
        found = self.context.model.infer(list(self._batch.values()), sorted(self._outputs))
        for (index, frame), outputs in zip(self._batch.items(), found, strict=True):
            scores = outputs["scores"] = np.where(self._in_band, outputs.get("scores", np.nan), np.float32(np.nan))
            self._scores[index * len(scores) : (index + 1) * len(scores)] = array("f", scores)
            if np.isnan(scores).all():  # the front end found a cut-off, or the graph made nothing of it
                self.lost[Cause.SILENT].append(index)
            else:
                for listener in self._listeners:
                    listener(index, frame.usable_samples, outputs)
        self._batch.clear()


def score_segment(model: Model, blocks: Iterable[Float32s], rate_hz: int) -> SegmentScores:
    """Score unbroken mono audio with the model alone, without probes or the checks of effort."""
    scorer = ModelScorer(SegmentContext(model, rate_hz, opens_file=True))
    for block in blocks:
        scorer.feed(Frame(block, rate_hz))
    return SegmentScores(scorer.finish()["scores"], scorer.cutter.n_samples, dict(scorer.lost))
