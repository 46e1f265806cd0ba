"""Follows a segment frame by frame, and at its end takes what could not be heard out of its scores and levels."""

from typing import NamedTuple

import numpy as np

from seasift.acoustics.audio.resolution import sample_step
from seasift.acoustics.effort.bandwidth import fine_density, is_high_passed, true_rate_hz
from seasift.acoustics.effort.dead_sensor import FrameTraits, dead_frames, frame_traits
from seasift.acoustics.frontends.filterbank import FRAME_S
from seasift.acoustics.levels.meter import MeasuredFrame
from seasift.acoustics.levels.pieces import piece_index
from seasift.acoustics.models.framing import MIN_TAIL_S, Framing
from seasift.acoustics.scoring import SegmentScores
from seasift.core.arrays import Float32s, Floats, Integers, Mask
from seasift.schemas.cards import Card
from seasift.schemas.lost_effort import Cause

_VESSEL = "vessel"  # the one class that is known to need low frequencies, and that hum can pass for
_FRAMES_PER_CLOSE_LOOK = 32  # a filter and a bit depth last, so a few frames show them
_FILLED_LULL_STEPS = 4  # RMS; under it, only clicks or calls stand over the rounding noise


class Audible(NamedTuple):
    scores: Float32s  # (frames, classes); NaN is no effort
    levels: Float32s  # the meter's table, with 0 seconds for a piece that holds dead time
    lost_s: dict[Cause, float]  # 0 for dropouts that were all patched


class EffortChecks:
    """Give `feed` to the level meter as its `on_frame`."""

    def __init__(self, card: Card, rate_hz: int, *, opens_file: bool) -> None:
        self._card, self._rate_hz, self._opens_file = card, rate_hz, opens_file
        self._traits: list[FrameTraits | None] = []
        self._n_measured, self._step = 0, 0.0
        self._fine: Floats | None = None

    def feed(self, frame: MeasuredFrame | None) -> None:
        if frame is None:
            self._traits.append(None)
            return
        audio, bins, scale, unpatched = frame
        if self._n_measured % _FRAMES_PER_CLOSE_LOOK == 0 and len(unpatched) >= MIN_TAIL_S * self._rate_hz:
            fine, step = fine_density(bins, scale, self._rate_hz), sample_step(unpatched)
            self._step = step if self._fine is None else min(step, self._step)
            self._fine = fine if self._fine is None else self._fine + fine
        self._n_measured += 1
        self._traits.append(frame_traits(audio, bins, scale, self._step, self._rate_hz))

    def finish(self, scored: SegmentScores, levels: Float32s) -> Audible:
        scores, levels = scored.scores.copy(), levels.copy()
        starts, ends = Framing.of(self._card, self._rate_hz).bounds(scored.n_samples)
        own_s = (np.minimum(ends, np.append(starts[1:], ends[-1:])) - starts) / self._rate_hz  # where frames overlap
        lost_s = {cause: float(own_s[frames].sum()) for cause, frames in scored.lost.items()}
        if scored.n_patched:
            lost_s.setdefault(Cause.DROPOUTS, 0)

        def take_out(cause: Cause, frames: Mask, classes: list[bool]) -> None:
            taken = np.outer(frames, classes) & ~np.isnan(scores)
            if taken.any():
                scores[taken] = np.nan
                lost_s[cause] = float(own_s[taken.any(axis=1)].sum())

        # The model's frames may be of any length. Each lies in these of the meter's.
        firsts, lasts = starts // (FRAME_S * self._rate_hz), (ends - 1) // (FRAME_S * self._rate_hz)
        dead = self._dead(scores, firsts)
        n_dead = np.append(0, np.cumsum(dead))
        take_out(Cause.DEAD_SENSOR, 2 * (n_dead[lasts + 1] - n_dead[firsts]) > lasts - firsts, [True] * scores.shape[1])
        levels[piece_index(FRAME_S * np.flatnonzero(dead).astype(float), opens_file=self._opens_file)] = 0

        step, every_frame = self._step, np.ones(len(scores), bool)
        held_hz = true_rate_hz(levels, self._rate_hz, step, self._fine)
        take_out(Cause.LOW_PASSED, every_frame, [held_hz < each.min_rate_hz for each in self._card.classes])
        if is_high_passed(levels, self._rate_hz, step) and self._has_background(step):
            take_out(Cause.HIGH_PASSED, every_frame, [name == _VESSEL for name in self._card.class_names])
        return Audible(scores, levels, lost_s)

    def _dead(self, scores: Float32s, firsts: Integers) -> Mask:
        thresholds = [np.inf if each.name == _VESSEL else each.threshold for each in self._card.classes]
        detected = np.zeros(len(self._traits), bool)
        detected[firsts[(scores >= np.array(thresholds, np.float32)).any(axis=1)]] = True
        return dead_frames(self._traits, detected, opens_file=self._opens_file)

    def _has_background(self, step: float) -> bool:
        lulls_db = [each.lulls_db for each in self._traits if each]
        return not step or not lulls_db or bool(np.median(lulls_db) > 20 * np.log10(_FILLED_LULL_STEPS * step))
