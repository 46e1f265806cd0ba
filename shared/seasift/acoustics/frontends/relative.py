"""The default model's front end: each sound measured against the frame's own background.

Gain and the recorder's response cancel in the ratios. Every view lies between 0 and 1.
"""

from collections.abc import Callable
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from seasift.acoustics.frontends.filterbank import FRAME_S, Bank, Spectrum, frame_spectrum, rows
from seasift.acoustics.frontends.frame import Frame
from seasift.core.arrays import Float32s, Mask
from seasift.core.errors import InvalidInputError
from seasift.schemas.cards import Card

NAME, VERSION = "relative", 2

CONTOURS = Bank(low_hz=300, step_hz=100, width_hz=200, n_bands=216)  # whistles and calls, to 22 kHz
LOW = Bank(low_hz=0, step_hz=12, width_hz=24, n_bands=192)  # song, fish and engines, to 2.3 kHz
LINES = Bank(low_hz=4, step_hz=2, width_hz=4, n_bands=1024)  # machinery's steady tones, to 2 kHz
CLICKS = Bank(low_hz=1000, step_hz=2000, width_hz=2000, n_bands=11)  # to 23 kHz
# Starts at 27 kHz because resampled 48 kHz audio leaves images of its clicks just above 24 kHz.
HIGH_CLICKS = Bank(low_hz=27_000, step_hz=2000, width_hz=2000, n_bands=10)

RANGE_DB = 50  # a sound this far over its background reads 1
EMPTY_BAND = 1e-7  # a band this far under the frame's mid band holds only rounding error
# Top bands this far under 11-23 kHz hold only what a resampler leaked: mirrored sounds, which pass for clicks.
ONLY_IMAGES = 10**-3.5
# The least that each top band's background may be of the one below. The first lies further from its neighbour.
STEEPEST_FALLS = (0.5, 0.7, 0.7, 0.7, 0.7)
N_LAGS = 1024  # of 1 ms
_RHYTHM_GROUPS = np.repeat(np.diag(1 / np.array([3, 4, 4, 5], np.float32)), [3, 4, 4, 5], axis=1)  # means of bands

SHAPES = {
    "contours": (1, 216, 200),
    "low": (1, 192, 72),
    "clicks": (16, 3000),
    "rhythm": (4, N_LAGS),
    "lines": (2, 1024),
    "shape": (2, 384),
}


def build(card: Card) -> Callable[[Frame], dict[str, Float32s] | None]:
    if card.frame_s != FRAME_S:
        raise InvalidInputError(f"The front end {NAME!r} takes frames of {FRAME_S} s, not {card.frame_s} s.")
    return lambda frame: frame.spectrum and _views(frame.spectrum.bins_to_top, frame.rate_hz, card.front_end.version)


def views(frame: Float32s, rate_hz: int, version: int = VERSION) -> dict[str, Float32s]:
    """The network's inputs for one frame of 3 s, at any sample rate."""
    return _views(frame_spectrum(frame, rate_hz), rate_hz, version)


def _views(spectrum: Spectrum, rate_hz: int, version: int) -> dict[str, Float32s]:
    contours = CONTOURS.power(spectrum, 3)  # 15 ms
    low = LOW.power(spectrum)  # 42 ms
    floor = np.float32(EMPTY_BAND * _median(_means(contours[:32])) + 1e-20)
    contour_noise = _background(contours) + floor
    low_noise = _background(low) + floor
    high = HIGH_CLICKS.power(spectrum, 2) if rate_hz > 2 * HIGH_CLICKS.low_hz else np.zeros((10, 3000), np.float32)
    envelopes = np.concatenate([CLICKS.power(spectrum, 2), high[::2] + high[1::2]])  # 1 ms
    click_noise = _background(envelopes[:, ::5])
    if click_noise[CLICKS.n_bands :].max() < ONLY_IMAGES * _median(click_noise[5 : CLICKS.n_bands, 0]):
        envelopes[CLICKS.n_bands :] = 0
    if version > 1:
        _limit_fall(click_noise[:, 0])
    click_noise += floor
    clicks = _over(envelopes, click_noise)
    clicks[CLICKS.n_bands :] *= _eventful(envelopes[CLICKS.n_bands :] / click_noise[CLICKS.n_bands :])
    return {
        "contours": _over(contours, contour_noise)[np.newaxis],
        "low": _over(low, low_noise)[np.newaxis],
        "clicks": clicks,
        "rhythm": _rhythm(clicks),
        "lines": _lines(LINES.power(spectrum) + floor),
        "shape": _shape(low_noise[:, 0], contour_noise[:, 0] / 4),
    }


def _limit_fall(noise: Float32s) -> None:
    """Where the audio's band ends, a resampler decides what is left. Measured against itself, that would read loud."""
    below = (2 * noise[CLICKS.n_bands - 2 : CLICKS.n_bands]).tolist()  # the top bands are twice as wide
    for band, fall in enumerate(STEEPEST_FALLS, CLICKS.n_bands):
        noise[band] = max(noise[band], fall * min(below[-2:]))  # of two, so that one band's tone lifts no other
        below.append(noise[band])


def _median(values: Float32s) -> float:
    """Of an even number of values. `np.median` takes longer to set out than this does to finish."""
    return sum(np.sort(values)[len(values) // 2 - 1 :][:2].tolist()) / 2


def _background(power: Float32s) -> Float32s:
    """Each band's level between sounds: the mean of its second and third fifths, steadier than a median."""
    n = power.shape[1]
    return _means(np.sort(power, axis=1)[:, n // 5 : 3 * n // 5])[:, np.newaxis]


def _means(values: NDArray[np.floating]) -> Float32s:
    """Of each row. As a product, since `mean` is slow on short rows."""
    return np.asarray(values @ _equal_weights(values.shape[-1]))


@lru_cache
def _equal_weights(n: int) -> Float32s:
    return np.full(n, 1 / n, np.float32)


def _over(power: Float32s, noise: Float32s) -> Float32s:
    ratio = power * (1 / noise)
    ratio.clip(1, 10 ** (RANGE_DB / 10), out=ratio)
    np.log(ratio, out=ratio)
    ratio *= np.float32(10 / np.log(10) / RANGE_DB)
    return np.asarray(ratio, np.float32)


def _eventful(ratio: Float32s) -> Mask:
    """Where the top bands hold more than steady noise: in one band, across all of them, or for 25 ms.

    Elsewhere they read as nothing, just as they do in a 48 kHz file, so the sample rate does not show.
    """
    lasting = _means(ratio.reshape(len(ratio), -1, 25)) > 1.75
    return np.asarray((ratio > 5) | (_means(ratio.T) > 2.3) | lasting.repeat(25, axis=1))


def _rhythm(clicks: Float32s) -> Float32s:
    """Autocorrelation of four groups of bands: a peak at a click interval or a propeller's beat."""
    groups = _RHYTHM_GROUPS @ clicks
    groups -= _means(groups)[:, np.newaxis]
    bins = fft.rfft(groups, 4096)
    bins *= bins.conj()
    lags = fft.irfft(bins, overwrite_x=True)[:, :N_LAGS]
    return _unit(0.2 + 1.5 * lags / (lags[:, :1] + 0.1))


def _lines(power: Float32s) -> Float32s:
    """How far each narrow band stands over its neighbours, and how steady it is."""
    level_db = 10 / np.log(np.float32(10)) * _means(np.log(power))
    unsteady_db = 10 * np.log10(_means(power)) - level_db
    return _unit(np.array([0.3 + (level_db - _smooth(level_db, 31)) / 40, unsteady_db / 15]))


def _shape(low_noise: Float32s, contour_noise: Float32s) -> Float32s:
    """The background's spectrum against its own level near 1 kHz, and its ripple."""
    level_db = 10 * np.log10(np.concatenate([low_noise, contour_noise[19:211]]))
    ripple_db = level_db - _smooth(level_db, 15)
    return _unit(np.array([0.55 + (level_db - level_db[16:160].mean()) / 120, 0.4 + ripple_db / 30]))


def _smooth(values: Float32s, n: int) -> Float32s:
    padded = values.take(np.arange(-(n // 2), len(values) + n // 2), mode="clip")
    return np.asarray(np.einsum("ij->j", rows(padded, n, len(values), 1)) / n)


def _unit(values: NDArray[np.floating]) -> Float32s:
    return np.asarray(values.clip(0, 1), np.float32)
