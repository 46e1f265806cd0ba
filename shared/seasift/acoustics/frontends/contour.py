"""The classical whistle detector that Nur Korkmaz et al. compare against: remove noise, then join what is left.

It follows the description of PAMGuard's whistle and moan detector, and needs no network.
"""

import numpy as np
import scipy  # its parts load on first use

from seasift.acoustics.frontends.whistle import spectrogram
from seasift.core.arrays import Float32s

CLICK_DEVIATIONS, CLICK_POWER = 5, 6
MEDIAN_BINS = 61
AVERAGE_UPDATE = 0.02
THRESHOLD_DB = 8
MIN_SLICES, MIN_PIXELS = 10, 20


def measure(frame: Float32s, rate_hz: int) -> dict[str, Float32s]:
    """A score that passes 0.5 when the longest connected region is long enough to be a whistle."""
    regions, _ = scipy.ndimage.label(cleaned_db(frame, rate_hz) > THRESHOLD_DB, np.ones((3, 3)))
    pixels = np.bincount(regions.ravel())[1:]
    lengths = [
        times.stop - times.start
        for (times, _), size in zip(scipy.ndimage.find_objects(regions), pixels, strict=True)
        if size >= MIN_PIXELS
    ]
    longest = max(lengths, default=0)
    return {"score": np.array([longest / (longest + MIN_SLICES)], np.float32)}


def cleaned_db(frame: Float32s, rate_hz: int) -> Float32s:
    """(n_times, n_bins), without clicks, the spectrum's slope or steady tones, and lightly smoothed."""
    audio = frame - frame.mean()
    audio /= 1 + (audio / (CLICK_DEVIATIONS * audio.std() + np.float32(1e-30))) ** CLICK_POWER
    level_db, _ = spectrogram(audio, rate_hz)
    # With its rows laid end to end, since scipy has a far quicker median for one dimension.
    half = MEDIAN_BINS // 2
    rows = np.pad(level_db, ((0, 0), (half, half)), "symmetric")
    level_db -= scipy.ndimage.median_filter(rows.ravel(), MEDIAN_BINS).reshape(rows.shape)[:, half:-half]
    # A frame has no past, so its running average begins from its own median.
    average = np.median(level_db, axis=0)
    for row in level_db:
        row -= average
        average += AVERAGE_UPDATE * row
    kernel = np.outer([1, 2, 1], [1, 2, 1]) / 16
    return np.asarray(scipy.ndimage.convolve(level_db, kernel, mode="nearest"), np.float32)
