"""How far the sound of a labelled frame stands over its recording's background, for labels that do not say."""

import numpy as np

from seasift.acoustics.frontends.pictures import density_db
from seasift.core.arrays import Float32s

STEP_S = 0.1
_EDGES_HZ = 10 ** ((np.arange(20, 48) - 0.5) / 10)  # third octaves, 100 Hz to 40 kHz
_CENTRES_HZ = np.sqrt(_EDGES_HZ[1:] * _EDGES_HZ[:-1])
_BANDS_HZ = {"tonal": (1900, 22_000), "clicks": (7000, 48_000), "vessel": (90, 3200)}
_OTHER_BAND_HZ = (900, 48_000)
_STEADY = {"vessel"}  # it fills its frame, which therefore shows nothing of the background


def band_power(audio: Float32s, rate_hz: int) -> Float32s:
    """Power in third octaves: (n_steps, n_bands), NaN in bands that the rate cannot hold."""
    size = min(round(STEP_S * rate_hz), len(audio))
    if size < 4:
        return np.full((1, len(_CENTRES_HZ)), np.nan, np.float32)
    level_db = density_db(audio, rate_hz, window="hann", size=size, hop=size // 2, bins=range(size // 2 + 1))
    frequencies_hz = np.arange(size // 2 + 1)[:, None] * rate_hz / size
    inside = (frequencies_hz >= _EDGES_HZ[:-1]) & (frequencies_hz < _EDGES_HZ[1:])
    power = 10 ** (level_db / 10) @ inside.astype(np.float32)
    return np.where(inside.any(axis=0) & (rate_hz / 2 >= _EDGES_HZ[1:]), power, np.float32(np.nan))


def snr_db(name: str, peak: Float32s, median: Float32s, quiet: Float32s | None) -> float:
    """The SNR in the class's best band, over `quiet` (the frames without it) or else over the frame's median."""
    if name in _STEADY and quiet is None:
        return np.nan
    low_hz, high_hz = _BANDS_HZ.get(name, _OTHER_BAND_HZ)
    background = median if quiet is None else quiet
    ratios = ((median if name in _STEADY else peak) / background)[(low_hz < _CENTRES_HZ) & (high_hz > _CENTRES_HZ)]
    ratios = ratios[np.isfinite(ratios)]
    return float(10 * np.log10(max(ratios.max() - 1, 0.1))) if len(ratios) else np.nan
