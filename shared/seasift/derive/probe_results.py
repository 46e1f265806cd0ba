"""From a segment's stored probes and the current thresholds to what masking is worked out from. No I/O."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from seasift.acoustics.masking.floors import ANIMALS, DETECTED, NOISE_ONLY, PROBE_RESULT, PULSE_SHIFT
from seasift.acoustics.masking.margins import pulse_steps
from seasift.acoustics.masking.noise import MAX_CLICKS_DUTY_CYCLE
from seasift.acoustics.masking.references import REFERENCES
from seasift.core.arrays import Float32s, Mask
from seasift.core.spans import MINUTE_US
from seasift.derive.timed_windows import TimedWindows, is_detected

_QUARTER_US = 15 * MINUTE_US
_NEIGHBOURS = 10  # on each side of a frame
_SURE_DOUBT = 0.1  # a sure score falls short of 1 by this share of what the threshold does


def among_animals(
    probes: NDArray[np.void], name: str, detections: Mapping[str, Float32s], thresholds: Mapping[str, float]
) -> Mask:
    """The probes whose noise may be the animals, from each class's scores, which are NaN where it was not detected.

    They are those in frames with any probed class, and in the midst of a chorus, which the model may miss. Noise can
    pass for another class, and must still mask this one. So that makes a chorus only with sure scores, and counts for
    nothing where its sound fills more time than clicks can.
    """
    index, among = probes["frame"].astype(np.int64), np.zeros(len(probes), bool)
    first, end = np.maximum(index - _NEIGHBOURS, 0), np.minimum(index + 1 + _NEIGHBOURS, len(detections[name]))
    is_noise = probes["duty_cycle"] > MAX_CLICKS_DUTY_CYCLE
    for each in REFERENCES.keys() & detections.keys():
        chorus = is_detected(detections[each], 0 if each == name else 1 - (1 - thresholds[each]) * _SURE_DOUBT)
        so_far = np.concatenate([[0], chorus.cumsum()])
        most = np.maximum(so_far[index] - so_far[first], so_far[end] - so_far[index + 1])
        present = ~np.isnan(detections[each][index]) | (most > _NEIGHBOURS / 2)
        among |= present if each == name else present & ~is_noise
    return among


def probe_results(probes: NDArray[np.void], frames: TimedWindows, scored: Mask, among: Mask, threshold: float) -> bytes:
    """Pack the results of one class's probes. Frames outside its effort, `scored`, tell nothing of the sea."""
    if not (kept := scored[probes["frame"]]).all():
        probes, among = probes[kept], among[kept]
    if not len(probes):
        return b""
    probe_results = np.zeros(len(probes), PROBE_RESULT)
    probe_results["time_us"] = frames.times_us(frames.starts[probes["frame"]])
    # Calls can raise the low band too, but the sea is no louder than the lulls between them.
    lull_db = np.where(among, np.fmin(probes["lull_db"], 0), 0)
    probe_results["noise_db"], low_band_db = probes["noise_db"] + lull_db, probes["low_band_db"] - lull_db
    # Among animals a probe may be detected for their sake, or be hidden by them, and so shows nothing.
    noise_only = among | np.isnan(probes["level_db"])
    probe_results["margin_db"] = np.where(noise_only, low_band_db, probes["level_db"] - probes["noise_db"])
    outcome = np.where(noise_only, NOISE_ONLY, DETECTED * is_detected(probes["score"], threshold))
    probe_results["flags"] = outcome | ANIMALS * among | pulse_steps(probes["pulse_db"]) << PULSE_SHIFT
    return probe_results.tobytes() + _nearest_noise(probe_results, low_band_db, frames, scored).tobytes()


def _nearest_noise(
    probe_results: NDArray[np.void], low_band_db: NDArray[np.float16], frames: TimedWindows, scored: Mask
) -> NDArray[np.void]:
    """The nearest noise, for each quarter-hour with effort in which none was noted: any zone's hour can begin there.

    Without it, the last seconds of a stormy file would pass for an unmasked hour.
    """
    effort_us = frames.times_us(np.concatenate([frames.starts[scored], frames.ends[scored] - 1]))
    quarters = effort_us // _QUARTER_US
    with_effort = {int(quarters[0]), *quarters[1:][quarters[1:] != quarters[:-1]].tolist()}
    if not (unmeasured := with_effort.difference((probe_results["time_us"] // _QUARTER_US).tolist())):
        return probe_results[:0]
    unmeasured_us = np.array(sorted(unmeasured)) * _QUARTER_US
    nearest = np.abs(probe_results["time_us"] - unmeasured_us[:, None] - _QUARTER_US // 2).argmin(axis=1)
    copies: NDArray[np.void] = probe_results[nearest]
    copies["time_us"], copies["margin_db"] = unmeasured_us, low_band_db[nearest]
    copies["flags"] |= NOISE_ONLY
    return copies
