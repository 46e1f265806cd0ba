"""Follows a segment frame by frame, and at its end takes what could not be heard out of its scores."""

import numpy as np

from seasift.acoustics.analyser import Analyser, SegmentContext
from seasift.acoustics.audio.resolution import sample_step
from seasift.acoustics.effort.bandwidth import fine_density, is_high_passed, true_rate_hz
from seasift.acoustics.effort.dead_sensor import FrameTraits, dead_frames, frame_traits
from seasift.acoustics.frontends.filterbank import FRAME_S
from seasift.acoustics.frontends.frame import Frame
from seasift.acoustics.levels.bands import count_bands
from seasift.acoustics.levels.meter import LevelMeter
from seasift.acoustics.levels.pieces import piece_index
from seasift.acoustics.models.framing import MIN_TAIL_S
from seasift.acoustics.results import LEVELS_TABLE, SCORES_TABLE, Row
from seasift.acoustics.scoring import SCORES, ModelScorer
from seasift.core.arrays import Float32s, Floats, Integers, Mask
from seasift.schemas.cards import VESSEL
from seasift.schemas.lost_effort import Cause

_FRAMES_PER_CLOSE_LOOK = 32  # a filter and a bit depth last, so a few frames show them
_FILLED_LULL_STEPS = 4  # RMS; under it, only clicks or calls stand over the rounding noise


class EffortChecks(Analyser):
    """A model's detections can show that a sensor is live. So dead time is a fact of its analysis, not of levels."""

    writes = SCORES
    needs = (LevelMeter, ModelScorer)

    def __init__(self, context: SegmentContext) -> None:
        super().__init__(context)
        self._card = context.model.card
        self._traits: list[FrameTraits | None] = []  # None for a frame that is silent, broken or mostly gaps
        self._n_measured, self._step = 0, 0.0
        self._fine: Floats | None = None
        self.is_dead: Mask = np.zeros(0, bool)  # for each of the model's frames; this and the next are set by `finish`
        self.true_rate_hz: float = context.rate_hz

    def feed(self, frame: Frame) -> None:
        spectrum = frame.spectrum
        if not (spectrum and spectrum.share == 1 and np.isfinite(spectrum.bins[1])):
            self._traits.append(None)
            return
        if self._n_measured % _FRAMES_PER_CLOSE_LOOK == 0 and len(frame.samples) >= MIN_TAIL_S * frame.rate_hz:
            fine, step = fine_density(spectrum, frame.rate_hz), sample_step(frame.samples)
            self._step = step if self._fine is None else min(step, self._step)
            self._fine = fine if self._fine is None else self._fine + fine
        self._n_measured += 1
        self._traits.append(frame_traits(spectrum, self._step, frame.rate_hz))

    def finish(self) -> Row:
        """The scores with NaN for no effort, and the pieces of the levels that hold dead time."""
        context, rate_hz, lost_s = self.context, self.context.rate_hz, self.context.lost_s
        scorer, scores = context.analysers[ModelScorer], context.rows[SCORES_TABLE]["scores"].copy()
        starts, ends = scorer.cutter.framing.bounds(scorer.cutter.n_samples)
        lengths_s = scorer.cutter.framing.lengths(scorer.cutter.n_samples) / rate_hz
        lost_s.update({cause.value: float(lengths_s[frames].sum()) for cause, frames in scorer.lost.items()})
        if scorer.n_patched:
            lost_s.setdefault(Cause.DROPOUTS.value, 0)

        def take_out(cause: Cause, frames: Mask, classes: list[bool]) -> None:
            taken = np.outer(frames, classes) & ~np.isnan(scores)
            if taken.any():
                scores[taken] = np.nan
                lost_s[cause.value] = float(lengths_s[taken.any(axis=1)].sum())

        # The model's frames may be of any length. Each lies in these frames of the pass.
        firsts, lasts = starts // (FRAME_S * rate_hz), (ends - 1) // (FRAME_S * rate_hz)
        dead = self._dead(scores, firsts)
        n_dead = np.append(0, np.cumsum(dead))
        self.is_dead = 2 * (n_dead[lasts + 1] - n_dead[firsts]) > lasts - firsts
        take_out(Cause.DEAD_SENSOR, self.is_dead, [True] * scores.shape[1])
        dead_indexes = np.flatnonzero(dead).tolist()
        dead_pieces = sorted({piece_index(FRAME_S * n, opens_file=context.opens_file) for n in dead_indexes})
        levels = np.frombuffer(context.rows[LEVELS_TABLE]["power"], "<f4").reshape(-1, 1 + count_bands(rate_hz))
        levels = np.delete(levels, dead_pieces, axis=0)

        step, every_frame = self._step, np.ones(len(scores), bool)
        effective_hz = self.true_rate_hz = true_rate_hz(levels, rate_hz, step, self._fine)
        take_out(Cause.LOW_PASSED, every_frame, [effective_hz < each.min_rate_hz for each in self._card.classes])
        if is_high_passed(levels, rate_hz, step) and self._has_background(step):
            take_out(Cause.HIGH_PASSED, every_frame, [name == VESSEL for name in self._card.class_names])
        return {"scores": scores, "dead_pieces": dead_pieces}

    def _dead(self, scores: Float32s, firsts: Integers) -> Mask:
        # A taught class has seldom been shown a dead sensor, so it may well fire on one.
        thresholds = [
            np.inf if each.name == VESSEL or each.is_taught else each.threshold for each in self._card.classes
        ]
        detected = np.zeros(len(self._traits), bool)
        detected[firsts[(scores >= np.array(thresholds, np.float32)).any(axis=1)]] = True
        return dead_frames(self._traits, detected, opens_file=self.context.opens_file)

    def _has_background(self, step: float) -> bool:
        lulls_db = [each.lulls_db for each in self._traits if each]
        return not step or not lulls_db or bool(np.median(lulls_db) > 20 * np.log10(_FILLED_LULL_STEPS * step))
