"""The test signal whose scores a model file carries, so that changed code cannot silently change its answers."""

import numpy as np

from seasift.core.arrays import Float32s

# Steps of 6 dB from inaudible to clear: whatever a model's sensitivity, some of its scores are not saturated.
LEVELS = (0.0, 0.5, 1.0, 2.0, 4.0)


def check_frames(frame_samples: int, rate_hz: int) -> list[Float32s]:
    """Frames of noise with a sweep, a click train and an engine's hum at each of `LEVELS`."""
    time_s = np.arange(frame_samples) / rate_hz
    share = time_s / time_s[-1] if frame_samples > 1 else time_s
    # Unlike Generator's, the stream of RandomState is frozen across versions of numpy.
    noise = np.random.RandomState(1).standard_normal(frame_samples)
    sweep_cycles = np.cumsum(0.1 + 0.04 * np.sin(9 * share))
    sweep = 0.1 * np.sin(2 * np.pi * sweep_cycles) * np.exp(-(((share - 0.5) / 0.15) ** 4))
    clicks = np.zeros(frame_samples)
    clicks[(np.linspace(0.1, 0.9, 25) ** 1.2 * frame_samples).astype(int)] = 5
    hum = 0.015 * sum(np.sin(2 * np.pi * 37.3 * n * time_s + n * n) for n in range(2, 14))
    sounds = sweep + np.diff(clicks, prepend=0) + hum
    return [(0.01 * (noise + level * sounds)).astype(np.float32) for level in LEVELS]
