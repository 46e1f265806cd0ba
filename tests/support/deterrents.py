"""A seal scarer that shares no code with the training simulator, in the false-alarm set's quiet sea."""

import numpy as np
from scipy.signal import fftconvolve

from seasift.lab.simulate.empty_sea import empty_piece


def scarer(index, *, reverberant):
    """12 s of 10.3 kHz pulses of 1.4 ms every 40 ms, from faint to very loud; and the sample rate."""
    (audio, rate_hz), rng = empty_piece("quiet", 4, index), np.random.default_rng(index)
    time_s = np.arange(len(audio)) / rate_hz
    pulses = np.sin(2 * np.pi * 10_300 * time_s) * (time_s % 0.04 < 0.0014) * ((time_s + index) % 4.25 < 2.25)
    if reverberant:
        path = rng.standard_normal(rate_hz // 4) * np.exp(-time_s[: rate_hz // 4] / rng.uniform(0.004, 0.05))
        path /= np.linalg.norm(path)
        path[0] = 1
        pulses = fftconvolve(pulses, path)[: len(audio)]
    return (audio + pulses * np.diff(audio).std() * 10 ** rng.uniform(-0.3, 2)).astype(np.float32), rate_hz
