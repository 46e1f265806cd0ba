"""Spectrograms as square pictures, for the published networks that were made to read photographs."""

from functools import lru_cache

import numpy as np
import scipy  # its parts load on first use

from seasift.acoustics.frontends.filterbank import rows
from seasift.core.arrays import Float32s

SIDE = 224
PAPERS_RATE_HZ = 96_000
_BLOCKS = 28
_VALUES_AT_ONCE = 2**16  # so that a batch of windows stays in a core's cache


def scaled(size: int, rate_hz: int) -> int:
    """The window that is as long at this rate as `size` samples are at the papers' rate."""
    return max(4, round(size * rate_hz / PAPERS_RATE_HZ))


def density_db(
    audio: Float32s,
    rate_hz: int,
    *,
    window: str,
    size: int,
    hop: int,
    bins: range,
    within_db: tuple[int, int] = (-300, 300),
) -> Float32s:
    """(n_times, len(bins)): one-sided power density in dB re full scale² a hertz. Bins past the band are silent."""
    taper, step = _taper(window, size, rate_hz), max(4, _VALUES_AT_ONCE // size)
    windows = rows(np.ascontiguousarray(audio, np.float32), (len(audio) - size) // hop + 1, size, hop)
    levels, n_present = (
        np.empty((len(windows), len(bins)), np.float32),
        len(range(size // 2 + 1)[bins.start : bins.stop]),
    )
    levels[:, n_present:] = 0
    # The ends have no mirror image to fold in.
    ends = [each - bins.start for each in (0, size // 2)[: 2 - size % 2] if each in bins]
    least, most = (np.float32(10 ** (each / 20)) for each in within_db)
    for first in range(0, len(windows), step):
        spectra, block = scipy.fft.rfft(windows[first : first + step] * taper), levels[first : first + step]
        np.abs(spectra[:, bins.start : bins.stop], out=block[:, :n_present])
        for end in ends:
            block[:, end] *= 0.5**0.5
        block.clip(least, most, out=block)
        np.log(block, out=block)
        block *= np.float32(20 / np.log(10))
    return levels


def picture(values: Float32s) -> Float32s:
    """(SIDE, SIDE) from (n_times, n_bins): time runs to the right and frequency upwards."""
    if len(values) > values.shape[1] // 2:
        return _resized(_resized(values).T)[::-1].copy()
    return _resized(_resized(values.T).T).T[::-1].copy()  # quicker where there are far more bins than times


def _resized(values: Float32s) -> Float32s:
    """To `SIDE` rows."""
    blocks = np.empty((_BLOCKS, SIDE // _BLOCKS, values.shape[1]), np.float32)
    for (span, weights), block in zip(_resizer(len(values)), blocks, strict=True):
        np.matmul(weights, values[span], out=block)
    return blocks.reshape(SIDE, -1)


@lru_cache(maxsize=32)
def _taper(window: str, size: int, rate_hz: int) -> Float32s:
    taper = {"hann": np.hanning, "blackman": np.blackman}[window](size + 1)[:-1]
    return np.asarray(taper * np.sqrt(2 / rate_hz / np.sum(taper**2)), np.float32)


@lru_cache(maxsize=32)
def _resizer(n: int) -> list[tuple[slice, Float32s]]:
    """Bilinear weights, widened where they shrink a picture so that no click falls between two pixels.

    Each block of pixels comes with the span that it reads, since nearly all other weights are zero.
    """
    centres = (np.arange(SIDE) + 0.5) * n / SIDE
    weights = np.maximum(0, 1 - np.abs(np.arange(n) + 0.5 - centres[:, None]) / max(1, n / SIDE))
    blocks = []
    for block in np.split(weights / weights.sum(axis=1, keepdims=True), _BLOCKS):
        read = np.flatnonzero(block.any(axis=0))
        span = slice(read[0], read[-1] + 1)
        blocks.append((span, block[:, span].astype(np.float32)))
    return blocks
