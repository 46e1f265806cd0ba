"""White et al.'s input as anyone would write it with scipy and Pillow."""

import numpy as np
import scipy.signal
from PIL import Image


def plain_grey(audio, rate_hz, size_at_96_khz):
    size = size_at_96_khz * rate_hz // 96_000
    _, _, power = scipy.signal.spectrogram(audio - audio.mean(), rate_hz, "hann", size, size * 3 // 4, detrend=False)
    power = power[: size_at_96_khz // 2]
    power = np.pad(power, ((0, size_at_96_khz // 2 - len(power)), (0, 0)))
    grey = np.clip(10 * np.log10(power + 1e-30), -100, 0) / 100 + 1
    return np.asarray(Image.fromarray(grey[::-1].astype(np.float32)).resize((224, 224), Image.Resampling.BILINEAR))


def plain_stacked(audio, rate_hz):
    return np.stack([plain_grey(audio, rate_hz, size) for size in (1024, 2048, 4096)])
