"""The input of Nur Korkmaz et al. (doi:10.3389/frai.2023.1099022): a cleaned, grey picture of 3 to 20 kHz."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import scipy  # its parts load on first use

from seasift.acoustics.frontends.pictures import density_db, picture, scaled
from seasift.core.arrays import Float32s

FRAME_S, HOP_S = 0.8, 0.4
MIN_RATE_HZ = 44_100
SHOWN_HZ, PASSED_HZ = (3000, 20_000), (5000, 20_000)
CUT_OFF_S = 0.01  # no sea holds one value for so long
WAVELET = "db4"
TRANSIENT_BLOCK_S = 0.01
TRANSIENT_RATIO = 5  # times the median size: 3.4 standard deviations of noise, and far above any steady tone


def image(
    frame: Float32s, rate_hz: int, response_hz: Sequence[float] = (), response_db: Sequence[float] = ()
) -> dict[str, Float32s] | None:
    """(1, SIDE, SIDE) in 256 greys, or None if the recorder cut out. The hydrophone's response is divided out."""
    if rate_hz < MIN_RATE_HZ or is_cut_off(frame, rate_hz):
        return None
    audio = without_transients(frame - frame.mean(), rate_hz)
    level_db, frequencies_hz = spectrogram(scipy.signal.sosfilt(_band_pass(rate_hz), audio), rate_hz)
    if len(response_hz):
        level_db -= np.interp(frequencies_hz, response_hz, response_db).astype(np.float32)
    level_db -= level_db.min()
    grey = picture(level_db / max(float(level_db.max()), 1e-6))
    return {"image": np.asarray(np.round(grey * 255) / 255, np.float32)[np.newaxis]}


def spectrogram(audio: Float32s, rate_hz: int) -> tuple[Float32s, Float32s]:
    """(n_times, n_bins) in dB, and each bin's frequency: Blackman windows of 2,048 points, 0.8 of one apart."""
    size = scaled(2048, rate_hz)
    bins = range(math.ceil(SHOWN_HZ[0] * size / rate_hz), min(SHOWN_HZ[1] * size // rate_hz, size // 2) + 1)
    samples = np.asarray(audio, np.float32)
    level_db = density_db(samples, rate_hz, window="blackman", size=size, hop=round(0.8 * size), bins=bins)
    return level_db, (np.array(bins) * rate_hz / size).astype(np.float32)


def is_cut_off(frame: Float32s, rate_hz: int) -> bool:
    changes = np.flatnonzero(np.diff(frame))
    return bool(np.diff(changes, prepend=-1, append=len(frame) - 1).max() >= CUT_OFF_S * rate_hz)


def without_transients(audio: Float32s, rate_hz: int) -> Float32s:
    """Limit each wavelet coefficient by those around it. A snap is briefer than a block, and a whistle is not."""
    import pywt

    n_levels = math.ceil(math.log2(rate_hz / 2 / SHOWN_HZ[0]))
    coarse, *details = pywt.wavedec(audio, WAVELET, level=n_levels)
    for level, detail in zip(range(n_levels, 0, -1), details, strict=True):
        size = round(TRANSIENT_BLOCK_S * rate_hz / 2**level)
        blocks = np.pad(np.abs(detail), (0, -len(detail) % size), "reflect").reshape(-1, size)
        limit = np.repeat(TRANSIENT_RATIO * np.sort(blocks)[:, size // 2], size)[: len(detail)]
        np.clip(detail, -limit, limit, out=detail)
    return np.asarray(pywt.waverec([coarse, *details], WAVELET)[: len(audio)], np.float32)


@lru_cache(maxsize=8)
def _band_pass(rate_hz: int) -> Any:
    return scipy.signal.butter(4, PASSED_HZ, "bandpass", fs=rate_hz, output="sos")
