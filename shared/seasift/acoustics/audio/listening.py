"""A clip as a reviewer takes it in: a spectrogram to look at, and sound that a browser plays and an ear can hear."""

import io
from typing import NamedTuple

import numpy as np
import scipy  # its parts load on first use, which spares most commands
import soundfile
import soxr
from numpy.lib.stride_tricks import sliding_window_view

from seasift.acoustics.audio.clips import Clip
from seasift.core.arrays import Floats
from seasift.core.errors import InvalidInputError

SHOWN_DB = (-4, 28)  # around the background
_PLAYED_RATE_HZ = 48_000
_FLATTENED_OVER_HZ = 4000  # a picture of the lowest band keeps its slope, which is part of a ship's sound


class Spectrogram(NamedTuple):
    times_s: Floats
    frequencies_khz: Floats
    level_db: Floats  # (frequencies, times), over the picture's own median


def spectrogram(clip: Clip, top_hz: float, n_rows: int, n_columns: int) -> Spectrogram:
    """A spectrogram up to `top_hz`. Each column is the mean of its windows, so that no click falls between two."""
    samples = np.nan_to_num(clip.samples, posinf=0, neginf=0)
    size = min(round(clip.rate_hz * n_rows / min(top_hz, clip.rate_hz / 2)), len(samples))
    if size < 4:
        raise InvalidInputError("That is too little audio for a spectrogram.")
    hop = max(1, min(size // 2, (len(samples) - size) // n_columns))
    windows = sliding_window_view(samples - samples.mean(), size)[::hop]
    power = np.abs(scipy.fft.rfft(windows * np.hanning(size).astype(np.float32))[:, 1 : n_rows + 1]) ** 2
    firsts = np.unique(np.linspace(0, len(power), n_columns, endpoint=False).astype(int))
    counts = np.diff(firsts, append=len(power))
    level_db = 10 * np.log10(np.add.reduceat(power, firsts).T / counts + 1e-30)
    return Spectrogram(
        times_s=((firsts + (counts - 1) / 2) * hop + size / 2) / clip.rate_hz,
        frequencies_khz=np.arange(1, len(level_db) + 1) * clip.rate_hz / size / 1000,
        level_db=level_db - np.median(level_db),
    )


def as_picture(clip: Clip, top_hz: float, n_rows: int, n_columns: int) -> bytes:
    """A PNG from 0 to `top_hz`, with the sea's slope taken out so that faint high sounds show."""
    from PIL import Image
    from plotly.colors import hex_to_rgb, sequential

    level_db = spectrogram(clip, top_hz, n_rows, n_columns).level_db
    if top_hz > _FLATTENED_OVER_HZ:
        # Smoothed across frequency, or a steady tone would be taken for background and vanish.
        level_db -= scipy.ndimage.median_filter(np.median(level_db, axis=1), n_rows // 12 | 1, mode="nearest")[:, None]
    stops = np.array([hex_to_rgb(stop) for stop in sequential.Viridis])
    palette = np.column_stack([np.interp(range(256), np.linspace(0, 255, len(stops)), each) for each in stops.T])
    picture = Image.fromarray(np.interp(level_db[::-1], SHOWN_DB, (0, 255)).astype(np.uint8))
    picture.putpalette(palette.astype(np.uint8).tobytes())
    file = io.BytesIO()
    picture.save(file, "PNG", compress_level=1)
    return file.getvalue()


def as_playable(clip: Clip, *, low_hz: float, high_hz: float | None, speed: float) -> bytes:
    """A WAV at a level that can be heard, without the sound outside the band that would otherwise set that level."""
    samples = np.nan_to_num(clip.samples, posinf=0, neginf=0)
    spectrum = scipy.fft.rfft(samples - samples.mean())
    frequencies_hz = scipy.fft.rfftfreq(len(samples), 1 / clip.rate_hz) + 1e-3
    if low_hz:
        spectrum /= np.sqrt(1 + (low_hz / frequencies_hz) ** 8)
    if high_hz:
        spectrum /= np.sqrt(1 + (frequencies_hz / high_hz) ** 8)
    rate_hz = round(np.clip(clip.rate_hz * speed, 8000, _PLAYED_RATE_HZ))
    played = soxr.resample(scipy.fft.irfft(spectrum, len(samples)), clip.rate_hz * speed, rate_hz)
    file = io.BytesIO()
    soundfile.write(file, played * 0.7 / np.abs(played).max(initial=1e-9), rate_hz, "PCM_16", format="WAV")
    return file.getvalue()
