"""From a segment's stored probes and the current threshold to what masking is worked out from. No I/O."""

import numpy as np
from numpy.typing import NDArray

from seasift.findings.spans import MINUTE_US
from seasift.findings.stretches import Stretches, is_detected
from seasift.masking.floors import SOUNDING

_QUARTER_US = 15 * MINUTE_US


def probe_results(
    probes: NDArray[np.void],
    frames: Stretches,
    scores: NDArray[np.float32],
    detected: NDArray[np.bool_],
    threshold: float,
) -> bytes:
    """For one class, whose `scores` are NaN outside its effort."""
    soundings = _soundings(probes, frames, scores, threshold)
    return soundings.tobytes() + _lent(soundings, frames, ~np.isnan(scores)).tobytes()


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
