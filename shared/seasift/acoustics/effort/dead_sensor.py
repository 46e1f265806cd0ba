"""Finds where a sensor is dead: all that is left is faint, white, steady hiss, perhaps with steady tones in it.

Faint audio is not enough, since a quiet sea or a low gain gives that too. But the sea's spectrum slopes, and
things happen in it.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from seasift.acoustics.frontends.filterbank import FRAME_S, FrameSpectrum, rows
from seasift.core.arrays import Float32s, Floats, Integers, Mask

# RMS: -70 dBFS, or so many steps of the samples if that is more. Louder white noise may stand in for a sea.
_MAX_HISS, _MAX_HISS_STEPS = 10 ** (-70 / 20), 2.6
_LOWEST_HZ = 16
# A recorder's own high-pass may lower the octaves under this, if enough lie above it to show that no sea is there.
_HIGH_PASS_HZ, _MIN_OCTAVES_ABOVE = 256, 5
_TOP_SHARE = 0.4  # of the rate: above it the converter's own filter begins
_ROUGH_BINS, _FINE_BINS = 16, 256  # taken from each octave
_ROUGH_SPREAD_DB = 16
_HANN = np.array([-0.5, 1, -0.5], np.complex64)  # as it acts on three neighbouring bins
_N_MOMENTS = 16
_MIN_OCTAVES = 3
_CHANCE_SIGMAS = 5.5  # hiss strays this far in fewer than one frame in 10,000
_SAME_FLOOR_DB = 3
_PROOF_FRAMES = 60 // FRAME_S  # a sound over the hiss shows that the sensor was live, for a minute on each side
_OPENING_FRAMES = 2  # where recorders put their calibration tones, and the thump of switching on


class FrameTraits(NamedTuple):
    is_hiss: bool
    floor_db: float  # of the middle one of its octaves, by level
    lulls_db: float  # of the differences between samples, in the quieter moments


def frame_traits(spectrum: FrameSpectrum, step: float, rate_hz: int) -> FrameTraits:
    """What `dead_frames` must know of one frame. `step` is that of the samples, 0 if they show none."""
    audio = spectrum.audio
    indices, _, n_low = _octaves(len(audio), rate_hz, _ROUGH_BINS)
    octaves_db = _octaves_db(spectrum, indices)
    ranked_db = sorted(octaves_db)
    moments = rows(audio, _N_MOMENTS, min(64, len(audio) // _N_MOMENTS), len(audio) // _N_MOMENTS)
    changes = moments[:, 1:] - moments[:, :-1]
    lull = sorted(np.einsum("ij,ij->i", changes, changes).tolist())[_N_MOMENTS // 5] / moments.shape[1]
    max_db = 20 * math.log10(max(_MAX_HISS, _MAX_HISS_STEPS * step))
    is_hiss = (
        len(ranked_db) >= _MIN_OCTAVES
        and ranked_db[-1] < min(max_db, *octaves_db[n_low:]) + _ROUGH_SPREAD_DB  # which spares live audio the rest
        and _is_white(spectrum, rate_hz, max_db)
        and _is_steady(audio - audio.mean(), step, rate_hz)
        and _is_steady(np.diff(audio), step, rate_hz)  # where hum hides nothing
    )
    return FrameTraits(
        is_hiss, ranked_db[len(ranked_db) // 2] if ranked_db else math.inf, 10 * math.log10(lull + 1e-30)
    )


def dead_frames(traits: list[FrameTraits | None], detected: Mask, *, opens_file: bool) -> Mask:
    """Which of a segment's frames of 3 s are dead. None stands for one that could not be measured.

    `detected` marks those in which the model found an animal, which it can where nothing else shows one.
    """
    hiss = np.array([bool(each and each.is_hiss) for each in traits], bool)
    if not hiss.any():
        return hiss
    hiss_traits = [each for each in traits if each and each.is_hiss]
    level_db = float(np.median([each.floor_db for each in hiss_traits]))
    lulls_db = float(np.median([each.lulls_db for each in hiss_traits]))
    on_hiss = hiss | [bool(each and _lies_on_hiss(each, level_db, lulls_db)) for each in traits]
    live = ~on_hiss & [each is not None for each in traits]
    turning = on_hiss & ~hiss & _near(live, 1)  # the sensor dies or revives within these
    sounds = on_hiss & ~hiss
    if opens_file and len(traits) > _PROOF_FRAMES // 2:
        sounds[:_OPENING_FRAMES] = False
    dead = hiss & ~_near((sounds | (on_hiss & detected)) & ~turning, _PROOF_FRAMES)
    return np.asarray(dead | (turning & _near(dead, 1)))


def _lies_on_hiss(frame: FrameTraits, level_db: float, lulls_db: float) -> bool:
    """Whether the same hiss shows between its sounds, in time or in frequency."""
    return frame.lulls_db < lulls_db + _SAME_FLOOR_DB or frame.floor_db < level_db + _SAME_FLOOR_DB


def _near(marked: Mask, n_frames: int) -> Mask:
    return np.asarray(np.convolve(marked, np.ones(2 * n_frames + 1))[n_frames:-n_frames] > 0)


def _is_white(spectrum: FrameSpectrum, rate_hz: int, max_db: float) -> bool:
    indices, tolerances_db, n_low = _octaves(len(spectrum.audio), rate_hz, _FINE_BINS)
    octaves_db = np.array(_octaves_db(spectrum, indices))
    level_db = np.sort(octaves_db[n_low:])[(len(octaves_db) - n_low) // 2]
    strays = (octaves_db - level_db) / tolerances_db
    return bool(level_db < max_db and strays.max() < 1 and strays[n_low:].min() > -1)


def _octaves_db(spectrum: FrameSpectrum, indices: Integers) -> list[float]:
    """Each octave's median, which tones do not move, as the level of white noise with that density."""
    sizes = np.abs(spectrum.bins[indices] @ _HANN)  # the window keeps loud hum out of the bins around it
    sizes.sort(axis=1)
    to_level_db = 10 * math.log10(spectrum.scale * len(spectrum.bins) / (1.5 * math.log(2)))
    return [20 * math.log10(size + 1e-30) + to_level_db for size in sizes[:, sizes.shape[1] // 2].tolist()]


def _is_steady(audio: Float32s, step: float, rate_hz: int) -> bool:
    """No click, and no tenth of a second that is louder than the others."""
    length = max(1, min(rate_hz // 10, len(audio)))  # whole cycles of either mains frequency
    blocks = rows(audio, len(audio) // length, length, length)
    power = np.einsum("ij,ij->i", blocks, blocks) / length
    usual = float(np.sort(power)[len(power) // 2])
    chance = 12 * np.sqrt(3 / length) * (usual + step * np.sqrt(usual)) + 40 * step**2 / length  # or bits that flip
    return bool(power.max() <= usual + chance and max(audio.max(), -audio.min()) <= 7 * np.sqrt(usual) + 2 * step)


@lru_cache(maxsize=8)
def _octaves(n_samples: int, rate_hz: int, n_bins: int) -> tuple[Integers, Floats, int]:
    """The bins that stand for each octave, with their neighbours, and how far their median may stray by chance.

    Last comes the number of low octaves that a high-pass may have lowered.
    """
    top, lowest = _TOP_SHARE * n_samples, max(_LOWEST_HZ * n_samples / rate_hz, _LOWEST_HZ * FRAME_S)
    firsts = lowest * 2.0 ** np.arange(max(0, np.ceil(np.log2(top / lowest) - 0.5)))
    ends = np.minimum(2 * firsts, top)
    indices = np.linspace(firsts, ends, n_bins, endpoint=False, axis=1).astype(np.int64)
    n_independent = np.minimum((ends - firsts) / 1.5, n_bins)
    tolerances_db = _CHANCE_SIGMAS * 10 / np.log(10) / np.log(2) / np.sqrt(n_independent)
    n_low = int((firsts < _HIGH_PASS_HZ * n_samples / rate_hz).sum())
    return (
        indices[..., np.newaxis] + (-1, 0, 1),
        tolerances_db,
        n_low if len(firsts) - n_low >= _MIN_OCTAVES_ABOVE else 0,
    )
