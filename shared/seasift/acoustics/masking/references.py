"""The reference whistle and click train, each at a level of 0 dB re full scale.

Stored probes rest on these exact sounds: a change to one changes what every floor means.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import scipy  # its parts load on first use, which spares most commands
from numpy.typing import NDArray

from seasift.core.arrays import Float32s, Floats


@dataclass(frozen=True)
class Reference:
    make: Callable[[int, int], Float32s]  # (samples, rate in Hz)
    band_hz: tuple[int, int]  # where noise competes with it


@lru_cache(maxsize=2)
def _whistles(n_samples: int, rate_hz: int) -> Float32s:
    """A 0.8 s whistle every 1.5 s, rising from 7 to 14 kHz and falling back to 11. RMS 1 while it sounds."""
    within_s = (np.arange(n_samples) / rate_hz - 0.35) % 1.5
    along = np.minimum(within_s / 0.8, 1)
    frequency_hz = 7000 + 7000 * np.sin(0.8 * np.pi * along)
    fade = np.clip(np.minimum(along, 1 - along) * 40, 0, 1)
    return np.asarray(np.sqrt(2) * fade * np.sin(2 * np.pi * np.cumsum(frequency_hz) / rate_hz), np.float32)


@lru_cache(maxsize=2)
def _click_train(n_samples: int, rate_hz: int) -> Float32s:
    """About 12 clicks a second, each peaking at 30 kHz. The loudest are 1 peak to peak in the water.

    A recorder keeps only the part below half its rate, so a slower one rightly has a higher floor.
    """

    def spectrum(frequency_hz: Floats) -> NDArray[np.complex128]:
        return np.asarray(-1j * (frequency_hz / 30_000) ** 3 * np.exp(-1.5 * (frequency_hz / 30_000) ** 2))

    fine_hz, size = 960_000, 2 * round(0.001 * rate_hz)
    whole = scipy.fft.irfft(spectrum(scipy.fft.rfftfreq(1920, 1 / fine_hz))) * fine_hz
    bins_hz = scipy.fft.rfftfreq(size, 1 / rate_hz)
    kept = spectrum(bins_hz) * np.clip((0.5 - bins_hz / rate_hz) / 0.05, 0, 1)
    click = scipy.fft.fftshift(scipy.fft.irfft(kept)) * rate_hz / np.ptp(whole)
    train = np.zeros(n_samples + size, np.float32)
    time_s, count = 0.04, 0
    while (first := round(time_s * rate_hz)) < n_samples:
        train[first : first + size] += click * (0.85 + 0.15 * np.cos(count / 3))  # the beam sweeps past
        time_s, count = time_s + 0.083 * (1 + 0.15 * np.sin(count / 6)), count + 1
    return train[:n_samples]


REFERENCES = {
    "tonal": Reference(_whistles, (7000, 14_000)),
    "clicks": Reference(_click_train, (10_000, 16_000)),
}
LOWEST_RATE_HZ = 32_000
