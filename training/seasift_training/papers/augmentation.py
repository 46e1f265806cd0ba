"""White et al.'s changes to the audio: a shift of pitch, a shift in time, or added noise."""

import numpy as np
import scipy.signal
import soxr

from seasift.core.arrays import Float32s

COPIES = 2
PITCH_FACTORS = (0.5, 1.5)
MAX_SHIFT_S = 0.3
MAX_NOISE_DB = 3
_GRAIN_S = 0.04


def augmented(audio: Float32s, rate_hz: int, rng: np.random.Generator) -> Float32s:
    match rng.integers(3):
        case 0:
            return shift_pitch(audio, rate_hz, rng.uniform(*PITCH_FACTORS))
        case 1:
            return shift_time(audio, round(rng.uniform(-MAX_SHIFT_S, MAX_SHIFT_S) * rate_hz))
        case _:
            return add_noise(audio, rng.uniform(0, MAX_NOISE_DB), rng)


def shift_pitch(audio: Float32s, rate_hz: int, factor: float) -> Float32s:
    """Shift the pitch and keep the timing, by resampling short grains where they lie."""
    half = round(_GRAIN_S * rate_hz / 2)
    resampled = np.pad(soxr.resample(audio, rate_hz * factor, rate_hz), (half, 4 * half), "reflect")
    centres = np.arange(0, len(audio) + half, half)
    grains = resampled[np.round(centres / factor).astype(int)[:, None] + np.arange(2 * half)]
    grains *= np.sin(np.pi * (np.arange(2 * half, dtype=np.float32) + 0.5) / (2 * half))  # their powers add up to 1
    return np.asarray((grains[:-1, half:] + grains[1:, :half]).ravel()[: len(audio)])


def shift_time(audio: Float32s, n_samples: int) -> Float32s:
    """Delay the audio, or advance it for a negative number. The gap is filled by mirroring."""
    padding = abs(n_samples)
    return np.pad(audio, padding, "symmetric")[padding - n_samples :][: len(audio)]


def add_noise(audio: Float32s, loss_db: float, rng: np.random.Generator) -> Float32s:
    """Add white noise that raises the median of the spectrum by `loss_db`."""
    power = np.median(scipy.signal.welch(audio, nperseg=1024, noverlap=0)[1]) / 2
    amplitude = np.float32(np.sqrt(power * (10 ** (loss_db / 10) - 1)))
    return audio + amplitude * rng.standard_normal(len(audio), np.float32)
