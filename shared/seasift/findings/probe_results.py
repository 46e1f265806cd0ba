"""From a segment's stored probes and the current thresholds to what masking is worked out from. No I/O."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from seasift.findings.spans import MINUTE_US
from seasift.findings.stretches import Stretches, is_detected
from seasift.masking.floors import ANIMALS, HEARD, NOISE_ONLY, PULSE_SHIFT, SOUNDING
from seasift.masking.margins import pulse_steps
from seasift.masking.references import REFERENCES

Flags = NDArray[np.bool_]

_QUARTER_US = 15 * MINUTE_US
_NEIGHBOURS = 10  # on each side of a frame


def with_animals(detected: Mapping[str, Flags], n_frames: int) -> Flags:
    """Frames in which any probed class is detected, or in most of those just before or just after.

    A frame that the model misses in the midst of a chorus holds the chorus all the same.
    """
    found = np.zeros(n_frames, bool)
    for name in REFERENCES.keys() & detected.keys():
        found |= detected[name]
    so_far, index = np.append(0, np.cumsum(found)), np.arange(n_frames)
    first, end = np.maximum(index - _NEIGHBOURS, 0), np.minimum(index + 1 + _NEIGHBOURS, n_frames)
    most = np.maximum(so_far[index] - so_far[first], so_far[end] - so_far[index + 1])
    return np.asarray(found | (most > _NEIGHBOURS / 2))


def probe_results(
    probes: NDArray[np.void], frames: Stretches, scored: Flags, animals: Flags, threshold: float
) -> bytes:
    """For one class. Frames outside its effort, which is `scored`, tell nothing of the sea."""
    if not len(probes := probes[scored[probes["frame"]]]):
        return b""
    soundings = np.zeros(len(probes), SOUNDING)
    soundings["time_us"] = frames.times_us(frames.starts[probes["frame"]])
    soundings["noise_db"] = probes["noise_db"]
    # Among animals a probe may be heard for them, or be hidden by them, and so shows nothing.
    among = animals[probes["frame"]]
    noise_only = among | np.isnan(probes["level_db"])
    soundings["margin_db"] = np.where(noise_only, probes["low_band_db"], probes["level_db"] - probes["noise_db"])
    outcome = np.where(noise_only, NOISE_ONLY, HEARD * is_detected(probes["score"], threshold))
    soundings["flags"] = outcome | ANIMALS * among | pulse_steps(probes["pulse_db"]) << PULSE_SHIFT
    return soundings.tobytes() + _borrowed(soundings, probes["low_band_db"], frames, scored).tobytes()


def _borrowed(
    soundings: NDArray[np.void], low_band_db: NDArray[np.float16], frames: Stretches, scored: Flags
) -> NDArray[np.void]:
    """The nearest noise, for each quarter-hour with effort in which none was noted: any zone's hour can begin there.

    Without it, the last seconds of a stormy file would pass for an unmasked hour.
    """
    heard_us = frames.times_us(np.concatenate([frames.starts[scored], frames.ends[scored] - 1]))
    bare_us = np.setdiff1d(heard_us // _QUARTER_US, soundings["time_us"] // _QUARTER_US) * _QUARTER_US
    nearest = np.abs(soundings["time_us"] - bare_us[:, None] - _QUARTER_US // 2).argmin(axis=1)
    copies: NDArray[np.void] = soundings[nearest]
    copies["time_us"], copies["margin_db"] = bare_us, low_band_db[nearest]
    copies["flags"] |= NOISE_ONLY
    return copies
