"""Measure the noise in a frame: its steady level in a band, and how far pulses and tones stand over that."""

from functools import lru_cache

import numpy as np
import scipy  # its parts load on first use, which spares most commands
from numpy.lib.stride_tricks import sliding_window_view

from seasift.core.arrays import Float32s, Integers

# Below nearly all of a dolphin's sound, and still raised by wind and ships.
LOW_BAND_HZ = (1500, 3500)

_N_WINDOWS = 64
_WINDOW_S = 0.005
LULL_WINDOW_S, LULL_QUANTILE = 0.02, 0.1  # to see between dense calls, and between their harmonics
# Dolphins' clicks fill a few percent of the time, and 700 a second about 15%. Sound that fills more is not theirs.
MAX_CLICKS_DUTY_CYCLE = 0.2
_MIN_POWER = 1e-30


class NoiseSpectra:
    """Short spectra from all over one frame."""

    def __init__(self, frame: Float32s, rate_hz: int, window_s: float = _WINDOW_S) -> None:
        size = round(window_s * rate_hz)
        starts, taper = _windows(len(frame), size)
        self._bins = scipy.fft.rfft(sliding_window_view(frame, size)[starts] * taper)
        self._bins_per_hz, self._scale = size / rate_hz, 2 / (rate_hz * float(taper @ taper))

    def levels_db(self, band_hz: tuple[int, int], quantile: float = 0.5) -> tuple[float, float]:
        """The steady density in dB re full scale in 1 Hz, and how far the mean is over it.

        The first is by default a median over time and frequency, which neither passing clicks nor a few tones move.
        """
        first, end = (round(edge_hz * self._bins_per_hz) for edge_hz in band_hz)
        power = np.abs(self._bins[:, first:end]).ravel().astype(float) ** 2
        rank = int(quantile * len(power))
        steady = np.partition(power, rank)[rank] / -np.log(1 - quantile)  # Gaussian noise's mean, from its quantile
        steady_db, mean_db = 10 * np.log10(np.array([steady, power.mean()]) * self._scale + _MIN_POWER)
        return float(steady_db), float(mean_db - steady_db)


def duty_cycle(frame: Float32s, rate_hz: int, band_hz: tuple[int, int]) -> float:
    """The share of the time that the sound in a band fills, from its envelope's kurtosis. 1 for steady noise."""
    first, end = (round(edge_hz * len(frame) / rate_hz) for edge_hz in band_hz)
    power = np.abs(scipy.fft.ifft(scipy.fft.rfft(frame)[first:end])).astype(float) ** 2 + _MIN_POWER
    return float(2 * power.mean() ** 2 / np.mean(power**2))


@lru_cache(maxsize=4)
def _windows(n_samples: int, size: int) -> tuple[Integers, Float32s]:
    """Unevenly spaced, so that no machine's beat falls always on them, or always between."""
    index = np.arange(_N_WINDOWS)
    shares = (index + index**2 * np.sqrt(2) % 1) / _N_WINDOWS
    return (shares * (n_samples - size)).astype(np.int64), np.hanning(size).astype(np.float32)
