"""The inputs of White et al. (doi:10.3389/fmars.2022.879145): three spectrograms of 0 to 48 kHz."""

from functools import cache

import numpy as np

from seasift.acoustics.frontends.pictures import density_db, picture, scaled
from seasift.core.arrays import Float32s

FFT_SIZES = (1024, 2048, 4096)
RANGE_DB = 100


def stacked(frame: Float32s, rate_hz: int) -> dict[str, Float32s]:
    """One image, (1, 3, SIDE, SIDE), whose red, green and blue are the three spectrograms."""
    return {"images": _greys(frame, rate_hz)[np.newaxis]}


def standard(frame: Float32s, rate_hz: int) -> dict[str, Float32s]:
    """Three images, (3, 3, SIDE, SIDE): each spectrogram by itself, through a colour map."""
    stops = _colours()
    place = _greys(frame, rate_hz) * (len(stops) - 1)
    channels = [np.interp(place, np.arange(len(stops)), channel) for channel in stops.T]
    return {"images": np.stack(channels, axis=1, dtype=np.float32)}


def _greys(frame: Float32s, rate_hz: int) -> Float32s:
    audio = frame - frame.mean()
    greys = []
    for papers_size in FFT_SIZES:
        size = scaled(papers_size, rate_hz)
        bins, shown_db = range(papers_size // 2), (-RANGE_DB, 0)
        level_db = density_db(audio, rate_hz, window="hann", size=size, hop=size // 4, bins=bins, within_db=shown_db)
        greys.append(picture(level_db))
    return np.asarray(np.stack(greys) / RANGE_DB + 1)


@cache
def _colours() -> Float32s:
    """Viridis. The paper's own map, parula, belongs to MATLAB."""
    from plotly.colors import hex_to_rgb, sequential

    return np.asarray(np.array([hex_to_rgb(stop) for stop in sequential.Viridis]) / 255, np.float32)
