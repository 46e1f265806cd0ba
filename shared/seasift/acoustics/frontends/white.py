"""The inputs of White et al. (doi:10.3389/fmars.2022.879145): three spectrograms of 0 to 48 kHz."""

import numpy as np

from seasift.acoustics.frontends.pictures import density_db, picture, scaled
from seasift.core.arrays import Float32s

FFT_SIZES = (1024, 2048, 4096)
RANGE_DB = 100
# Viridis, since the paper's own map, parula, belongs to MATLAB. Stored models have learned these exact colours.
_STOPS = bytes.fromhex("440154 482878 3e4989 31688e 26828e 1f9e89 35b779 6ece58 b5de2b fde725")
COLOURS = (np.frombuffer(_STOPS, np.uint8).reshape(-1, 3) / 255).astype(np.float32)


def stacked(frame: Float32s, rate_hz: int) -> dict[str, Float32s]:
    """One image, (1, 3, SIDE, SIDE), whose red, green and blue are the three spectrograms."""
    return {"images": _greys(frame, rate_hz)[np.newaxis]}


def standard(frame: Float32s, rate_hz: int) -> dict[str, Float32s]:
    """Three images, (3, 3, SIDE, SIDE): each spectrogram by itself, through a colour map."""
    position = _greys(frame, rate_hz) * (len(COLOURS) - 1)
    channels = [np.interp(position, np.arange(len(COLOURS)), channel) for channel in COLOURS.T]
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
