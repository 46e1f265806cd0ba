"""Real labelled clips as sources of the simulator, so that a few minutes of sound appear in many conditions.

Animals, lookalikes and empty water are all treated alike, or a network would learn that real means animal.
"""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import soxr
from scipy import fft, ndimage, signal

from seasift.acoustics.models.framing import mirror_out
from seasift.core.arrays import Float32s, Floats
from seasift.lab.simulate.rng import Rng
from seasift.lab.simulate.scene import ENGINE, PINGS, Scene, long_echoes, short_echoes
from seasift.lab.simulate.spectra import GRID_HZ, gains, ripple
from seasift.lab.simulate.track import spectrum_of

MAX_RATE_HZ = 128_000  # enough to fill the model's band when a clip is slowed
SPEEDS = (0.78, 1.28)

_FLOOR_PERCENTILE = 30
_EMPTY_BAND_DB = 50  # a band this far under the clip's middle holds only rounding error, which must not be raised
_MAX_QUIETER_DB, _MAX_LOUDER_DB = 25, 15
# What a labelled sound must keep over the noise, as `_headroom_db` measures each.
_MIN_TONE_SNR_DB, _MIN_PULSE_SNR_DB = 13, 22
_MAX_PULSE_HEADROOM_DB = 10  # the loudest pulses may be shrimp, and not the clicks that are labelled


@dataclass(frozen=True, eq=False)
class RealClip:
    """Up to a frame of real sound."""

    white: Float32s  # divided by its own noise floor, which then has unit power
    rate_hz: int
    floor_db: Floats  # on GRID_HZ
    headroom_db: float  # how far it may sink under other noise, and its labels still be true
    verdicts: Mapping[str, float]  # 1 or 0 by class; any other class is unknown
    kind: str  # clips of one kind share their chance of being drawn

    @classmethod
    def of(cls, audio: Float32s, rate_hz: int, verdicts: Mapping[str, float], kind: str = "") -> "RealClip":
        if rate_hz > MAX_RATE_HZ:
            audio, rate_hz = soxr.resample(audio, rate_hz, MAX_RATE_HZ), MAX_RATE_HZ
        audio = audio - audio.mean()
        floor_db = _floor_db(audio, rate_hz)
        # Mirrored, so that the filter meets no step at the ends.
        bins = fft.rfft(np.concatenate([audio, audio[::-1]]))
        bins *= 10 ** (-np.interp(fft.rfftfreq(2 * len(audio), 1 / rate_hz), GRID_HZ, floor_db) / 20)
        white = fft.irfft(bins)[: len(audio)].astype(np.float32)
        known = {name: verdict for name, verdict in verdicts.items() if not math.isnan(verdict)}
        present = sorted(name for name, verdict in known.items() if verdict)
        return cls(white, rate_hz, floor_db, _headroom_db(white, rate_hz, present), known, f"{kind} {present}")


def chances(clips: Sequence[RealClip]) -> Floats:
    """Each clip's chance of being drawn. A kind counts as the square root of its size, so rare ones still appear."""
    counts = Counter(clip.kind for clip in clips)
    weights = np.array([counts[clip.kind] ** -0.5 for clip in clips])
    return np.asarray(weights / weights.sum())


def as_background(scene: Scene, clip: RealClip) -> None:
    """Add the clip with its own noise, in place of the simulated sea's. Only so does a steady sound survive."""
    rng, speed = scene.rng, scene.rng.log_uniform(*SPEEDS)
    audio = _fit_to_length(rng, _resampled(scene, clip, speed), scene.track().audio.size)
    level_db = np.interp(GRID_HZ / speed, GRID_HZ, clip.floor_db) + ripple(rng, rng.uniform(0, 3), 0.7)
    level_db -= level_db.max()
    bins = spectrum_of(audio) / np.float32(np.sqrt(len(audio)))
    scene.spectrum += bins * gains(level_db, len(bins))
    scene.add_hiss(level_db - rng.uniform(12, 30))  # which also fills the band over the clip's own
    in_band = 0.5 * clip.rate_hz * speed > GRID_HZ
    scene.background_db = np.where(in_band, level_db, scene.background_db)
    scene.clip_verdicts = {**clip.verdicts, **_vessel_kinds(clip)}


def as_source(scene: Scene, clip: RealClip) -> None:
    """Add the clip's sounds to the scene's noise. They take its spectrum, a little louder or far quieter."""
    rng, track = scene.rng, scene.track()
    audio, n = _resampled(scene, clip, rng.log_uniform(*SPEEDS)), len(track.audio)
    if 1 not in clip.verdicts.values() and rng.chance(0.3):  # as short as the clips that hold single calls
        first = rng.integers(len(audio) // 2)
        audio = audio[first : first + int(n * rng.uniform(0.25, 0.7))]
    quietest_db = float(np.clip(-clip.headroom_db, -_MAX_QUIETER_DB, 8))
    if len(audio) > 0.75 * n or quietest_db > 0 or rng.chance(0.25):
        track.audio[:] = _fit_to_length(rng, audio, n)
        level_db = rng.uniform(quietest_db, _MAX_LOUDER_DB)
    else:
        track.put(rng.integers(n - len(audio)) / track.rate_hz, audio * signal.windows.tukey(len(audio), 0.08))
        level_db = rng.uniform(quietest_db, 0)
    bins = track.faded_spectrum() / np.float32(np.sqrt(n))
    if rng.chance(0.35):
        path = short_echoes(track) if clip.verdicts.get("clicks") or rng.chance(0.3) else long_echoes(track)
        bins *= path / np.float32(np.sqrt(np.mean(np.abs(path) ** 2)))
    colour_db = scene.background_db + level_db + ripple(rng, rng.uniform(0, 3), 1)
    scene.spectrum += bins * gains(colour_db, len(bins))
    # An engine's roar went with the clip's own floor, though its lines may be left.
    vessel = 0 if clip.verdicts.get("vessel") == 0 else math.nan
    scene.clip_verdicts = {**clip.verdicts, **_vessel_kinds(clip), "vessel": vessel}


def _vessel_kinds(clip: RealClip) -> dict[str, float]:
    """A clip that leaves `vessel` open often has an engine behind it, but hardly ever an echo-sounder."""
    vessel = clip.verdicts.get("vessel")
    return {ENGINE: 0 if vessel == 0 else math.nan, PINGS: math.nan if vessel == 1 else 0}


def _resampled(scene: Scene, clip: RealClip, speed: float) -> Float32s:
    """The clip at the scene's rate, its floor still of unit power in each bin."""
    audio = soxr.resample(clip.white, clip.rate_hz * speed, scene.rate_hz, "MQ")
    return np.asarray(audio * np.float32(np.sqrt(clip.rate_hz * speed / scene.rate_hz)))


def _fit_to_length(rng: Rng, audio: Float32s, n: int) -> Float32s:
    first = int(max(0, len(audio) - n) * rng.random())
    return mirror_out(audio[first : first + n], n)


def _power(audio: Float32s, rate_hz: int, window_s: float) -> tuple[Floats, Floats]:
    """Frequencies, and (bins, times) in which white noise of unit power reads 1."""
    n = min(len(audio), max(16, round(window_s * rate_hz)))
    frequencies_hz, _, density = signal.spectrogram(audio, rate_hz, "hann", n, n // 2, detrend=False)
    return frequencies_hz, density * rate_hz / 2


def _floor_db(audio: Float32s, rate_hz: int) -> Floats:
    """From long windows at low frequencies and short ones above. Smoothed, so that a call's harmonics stand out."""
    floors_db = []
    for window_s, n_smoothed in ((0.2, 5), (0.01, 13)):
        frequencies_hz, power = _power(audio, rate_hz, window_s)
        quiet = np.percentile(power, _FLOOR_PERCENTILE, axis=1) / -math.log(1 - _FLOOR_PERCENTILE / 100)
        level_db = ndimage.median_filter(10 * np.log10(quiet + 1e-30), n_smoothed, mode="nearest")
        floors_db.append(np.interp(GRID_HZ, frequencies_hz, ndimage.uniform_filter1d(level_db, 3)))
    high = np.clip(np.log2(GRID_HZ / 400), 0, 1)
    floor_db = floors_db[0] * (1 - high) + floors_db[1] * high
    middle = (min(500, rate_hz / 16) < GRID_HZ) & (min(5000, rate_hz / 4) > GRID_HZ)
    return np.asarray(np.maximum(floor_db, np.median(floor_db[middle]) - _EMPTY_BAND_DB))


def _headroom_db(white: Float32s, rate_hz: int, present: Sequence[str]) -> float:
    frequencies_hz, power = _power(white, rate_hz, 0.01)
    band = power[frequencies_hz > 400] if "tonal" in present and rate_hz > 2000 else power
    sustained = np.sort(ndimage.median_filter(ndimage.maximum_filter1d(band, 3, axis=0), (1, 9)).max(axis=0))
    tone_db = 10 * np.log10(sustained[-min(30, len(sustained))] + 1e-9) - _MIN_TONE_SNR_DB
    if "clicks" in present:
        peaks = np.sort(ndimage.uniform_filter1d(power, 20, axis=0).max(axis=0))
        pulse_db = 10 * np.log10(5 * peaks[-min(6, len(peaks))] + 1e-9) - _MIN_PULSE_SNR_DB
        return float(min(pulse_db, _MAX_PULSE_HEADROOM_DB, tone_db if "tonal" in present else math.inf))
    return float(tone_db if present else max(tone_db, 6))
