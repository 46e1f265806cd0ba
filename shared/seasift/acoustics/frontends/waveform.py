"""For a model from elsewhere that makes its own spectrogram: the frame's samples at the model's rate."""

import numpy as np
import soxr

from seasift.core.arrays import Float32s


def samples(
    frame: Float32s, rate_hz: int, *, name: str, shape: tuple[int, ...], model_rate_hz: int
) -> dict[str, Float32s]:
    audio = frame if rate_hz == model_rate_hz else soxr.resample(frame, rate_hz, model_rate_hz)
    n_samples = max(shape)
    # Frames are whole samples at the file's rate, so the length can be out by one or two.
    return {name: np.pad(audio[:n_samples], (0, max(0, n_samples - len(audio))), "edge").reshape(shape)}
