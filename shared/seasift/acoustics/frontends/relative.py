"""The default model's front end: each sound measured against the frame's own background.

Gain and the recorder's response cancel in the ratios. Every view lies between 0 and 1.
"""

import math
from collections.abc import Callable, Sequence
from functools import lru_cache

import numpy as np
import scipy  # its parts load on first use
from numpy.typing import NDArray

from seasift.acoustics.frontends.filterbank import FRAME_S, Bank, Spectrum, frame_spectrum, power_of_banks, rows
from seasift.acoustics.frontends.frame import Batch, Frame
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
_TOP = CLICKS.n_bands  # the first of the top bands, among those of the view `clicks`
_DB_PER_LN = 10 / math.log(10)
_RHYTHM_GROUPS = np.repeat(np.diag(1 / np.array([3, 4, 4, 5], np.float32)), [3, 4, 4, 5], axis=1)  # means of bands

SHAPES = {
    "contours": (1, 216, 200),
    "low": (1, 192, 72),
    "clicks": (16, 3000),
    "rhythm": (4, N_LAGS),
    "lines": (2, 1024),
    "shape": (2, 384),
}


def build(card: Card) -> Callable[[Sequence[Frame]], Batch]:
    if card.frame_s != FRAME_S:
        raise InvalidInputError(f"The front end {NAME!r} takes frames of {FRAME_S} s, not {card.frame_s} s.")

    def front_end(frames: Sequence[Frame]) -> Batch:
        spectra = {row: frame.spectrum.bins_to_top for row, frame in enumerate(frames) if frame.spectrum}
        inputs = _views(list(spectra.values()), frames[0].rate_hz, card.front_end.version) if spectra else {}
        return Batch(list(spectra), inputs)

    return front_end


def views(frame: Float32s, rate_hz: int, version: int = VERSION) -> dict[str, Float32s]:
    """The network's inputs for one frame of 3 s, at any sample rate."""
    return {name: view[0] for name, view in _views([frame_spectrum(frame, rate_hz)], rate_hz, version).items()}


def _views(spectra: Sequence[Spectrum], rate_hz: int, version: int) -> dict[str, Float32s]:
    """Every array from here on has the frames as its first axis, since most steps take longer to begin than to do."""
    contours = power_of_banks([CONTOURS], spectra, 3)  # 15 ms
    floor: Float32s = EMPTY_BAND * _medians(_means(contours[:, :32]))[:, np.newaxis, np.newaxis] + 1e-20
    contour_noise = _background(contours) + floor
    contours = _over(contours, contour_noise)
    low = power_of_banks([LOW], spectra)  # 42 ms
    low_noise = _background(low) + floor
    low = _over(low, low_noise)
    clicks = _clicks(_envelopes(spectra, rate_hz), floor, version)  # 1 ms
    return {
        "contours": contours[:, np.newaxis],
        "low": low[:, np.newaxis],
        "clicks": clicks,
        "rhythm": _rhythm(clicks),
        "lines": _lines(power_of_banks([LINES], spectra) + floor),
        "shape": _shape(low_noise[..., 0], contour_noise[..., 0]),
    }


def _envelopes(spectra: Sequence[Spectrum], rate_hz: int) -> Float32s:
    """The bands of `CLICKS`, then those of `HIGH_CLICKS` in pairs."""
    has_top = rate_hz > 2 * HIGH_CLICKS.low_hz
    power = power_of_banks([CLICKS, HIGH_CLICKS] if has_top else [CLICKS], spectra, 2)
    envelopes = np.empty((len(spectra), *SHAPES["clicks"]), np.float32)
    envelopes[:, :_TOP] = power[:, :_TOP]
    envelopes[:, _TOP:] = power[:, _TOP::2] + power[:, _TOP + 1 :: 2] if has_top else 0
    return envelopes


def _clicks(envelopes: Float32s, floor: Float32s, version: int) -> Float32s:
    noise = _background(envelopes[..., ::5])
    envelopes[noise[:, _TOP:, 0].max(axis=1) < ONLY_IMAGES * _medians(noise[:, 5:_TOP, 0]), _TOP:] = 0
    if version > 1:
        for each in noise:
            _limit_fall(each[:, 0])
    noise += floor
    is_eventful = _eventful(envelopes[:, _TOP:] / noise[:, _TOP:])
    clicks = _over(envelopes, noise)
    clicks[:, _TOP:] *= is_eventful
    return clicks


def _limit_fall(noise: Float32s) -> None:
    """Where the audio's band ends, a resampler decides what is left. Measured against itself, that would read loud."""
    levels = (2 * noise[_TOP - 2 : _TOP]).tolist()  # the top bands are twice as wide
    for level, fall in zip(noise[_TOP:].tolist(), STEEPEST_FALLS, strict=True):
        levels.append(max(level, fall * min(levels[-2:])))  # of two, so that one band's tone lifts no other
    noise[_TOP:] = levels[2:]


def _medians(values: Float32s) -> Float32s:
    """Of each row, of an even length. `np.median` takes longer to set out than this does to finish."""
    ranked, middle = np.sort(values), values.shape[1] // 2
    return (ranked[:, middle - 1] + ranked[:, middle]) / 2


def _background(power: Float32s) -> Float32s:
    """Each band's level between sounds: the mean of its second and third fifths, steadier than a median."""
    n, ranked = power.shape[-1], power.copy()
    ranked.view(np.int32).sort()  # positive floats rank as their bits do, and integers sort quicker
    return _means(ranked[..., n // 5 : 3 * n // 5])[..., np.newaxis]


def _means(values: NDArray[np.floating]) -> Float32s:
    """Along the last axis. As a product, since `mean` is slow on short rows."""
    return np.asarray(values @ _equal_weights(values.shape[-1]))


@lru_cache
def _equal_weights(n: int) -> Float32s:
    return np.full(n, 1 / n, np.float32)


def _over(power: Float32s, noise: Float32s) -> Float32s:
    """It overwrites `power`."""
    power *= 1 / noise
    power.clip(1, 10 ** (RANGE_DB / 10), out=power)
    np.log(power, out=power)
    power *= _DB_PER_LN / RANGE_DB
    return power


def _eventful(ratio: Float32s) -> Mask:
    """Where the top bands hold more than steady noise: in one band, across all of them, or for 25 ms.

    Elsewhere they read as nothing, just as they do in a 48 kHz file, so the sample rate does not show.
    """
    across = _means(ratio.swapaxes(1, 2))[:, np.newaxis] > 2.3
    lasting = _means(ratio.reshape(*ratio.shape[:2], -1, 25)) > 1.75
    return np.asarray((ratio > 5) | across | lasting.repeat(25, axis=2))


def _rhythm(clicks: Float32s) -> Float32s:
    """Autocorrelation of four groups of bands: a peak at a click interval or a propeller's beat."""
    groups = _RHYTHM_GROUPS @ clicks
    groups -= _means(groups)[..., np.newaxis]
    bins = scipy.fft.rfft(groups, 4096)
    bins *= bins.conj()
    lags = scipy.fft.irfft(bins, overwrite_x=True)[..., :N_LAGS]
    return _unit(0.2 + 1.5 * lags / (lags[..., :1] + 0.1))


def _lines(power: Float32s) -> Float32s:
    """How far each narrow band stands over its neighbours, and how steady it is."""
    level_db = _DB_PER_LN * _means(np.log(power))
    unsteady_db = 10 * np.log10(_means(power)) - level_db
    return _unit(np.stack([0.3 + (level_db - _smooth(level_db, 31)) / 40, unsteady_db / 15], axis=1))


def _shape(low_noise: Float32s, contour_noise: Float32s) -> Float32s:
    """The background's spectrum against its own level near 1 kHz, and its ripple."""
    level_db = 10 * np.log10(np.concatenate([low_noise, contour_noise[:, 19:211] / 4], axis=1))
    tilt_db, ripple_db = level_db - _means(level_db[:, 16:160])[:, np.newaxis], level_db - _smooth(level_db, 15)
    return _unit(np.stack([0.55 + tilt_db / 120, 0.4 + ripple_db / 30], axis=1))


def _smooth(values: Float32s, n: int) -> Float32s:
    """Each row's running mean, with its ends repeated."""
    length = values.shape[1]
    padded = values.take(np.arange(-(n // 2), length + n // 2), axis=1, mode="clip")
    return np.asarray(np.array([np.einsum("ij->j", rows(each, n, length, 1)) for each in padded]) / n)


def _unit(values: NDArray[np.floating]) -> Float32s:
    return np.asarray(values.clip(0, 1), np.float32)
