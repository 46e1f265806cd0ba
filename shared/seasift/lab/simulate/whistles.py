"""The class `tonal`: dolphins' whistles, and the pulsed calls of killer and pilot whales."""

import numpy as np

from seasift.core.arrays import Floats
from seasift.lab.simulate.rng import Rng
from seasift.lab.simulate.scene import TONE, Scene, long_echoes
from seasift.lab.simulate.spectra import absorption, hump, ripple
from seasift.lab.simulate.track import overtones, swell

_POINTS = 300


def whistles(scene: Scene) -> None:
    """From one short chirp to a school whose whistles merge into a band."""
    rng, track = scene.rng, scene.track()
    top_hz = min(21_000, 0.85 * scene.band_hz)
    centre_hz = min(rng.log_uniform(3000, 9000) if rng.chance(0.3) else rng.uniform(7000, 17_000), 0.8 * top_hz)
    n = rng.pick(1, 1, rng.count(2, 5), rng.count(2, 8), rng.count(6, 45))
    spread = rng.uniform(0.2, 1.1)
    pitch_hz, length_s = _contour(rng, centre_hz)
    repeats = rng.chance(0.25)  # a signature whistle
    bright = rng.chance(0.25)  # facing the hydrophone, or a pilot or killer whale: harmonics fill the band
    for _ in range(n):
        if not repeats:
            pitch_hz, length_s = _contour(rng, centre_hz * rng.lognormal(0, 0.2))
        harmonics = overtones(rng, *((8, rng.uniform(-1, 8)) if bright else (rng.count(1, 6), rng.uniform(2, 25))))
        loudness = swell(rng, rng.uniform(1, 7), rng.log_uniform(2, 30))
        if rng.chance(0.1):  # broken into beads
            loudness *= np.sin(np.linspace(0, length_s * rng.uniform(15, 70), len(loudness))) ** 2
        sound = track.tone(np.minimum(pitch_hz, 0.487 * track.rate_hz), length_s, harmonics, loudness)
        track.put(rng.uniform(0.2 - length_s, 2.8), sound, rng.lognormal(0, spread))
    colour_db = absorption(rng.uniform(0, 3)) + ripple(rng, rng.uniform(0, 3), 3)
    scene.add(track, TONE, _snr_db(rng, 8, 42), colour_db=colour_db, path=long_echoes(track), name="tonal")


def calls(scene: Scene) -> None:
    """Stacks of harmonics that glide and jump, loudest above 1 kHz, at times with a second, higher voice."""
    rng, track = scene.rng, scene.track()
    centre_hz = rng.log_uniform(450, 3000) if rng.chance(0.75) else rng.log_uniform(2500, 6000)
    variety = rng.pick(1, 1, 0.15)  # a pod repeats one level call, until its harmonics never leave the background
    for _ in range(rng.pick(1, rng.count(1, 5), rng.count(3, 14)) + 4 * (variety < 1) * rng.pick(0, 1)):
        length_s = rng.log_uniform(0.3, 3)
        start_s, amplitude = rng.uniform(0.3 - length_s, 2.7), rng.lognormal(0, 0.6)
        octaves = rng.log_uniform(0.04, 0.4) * rng.wander(_POINTS, rng.log_uniform(1, 5))
        if rng.chance(0.3):  # a quaver
            octaves += rng.log_uniform(0.005, 0.04) * rng.wander(_POINTS, 30)
        for _ in range(rng.integers(0, 4)):
            octaves += rng.normal(0, 0.4) * _step(rng)
        octaves = variety**0.5 * (octaves - octaves.mean()) + rng.normal(0, 0.3 * variety)
        pitch_hz = np.clip(centre_hz * 2**octaves, 300, 9000)
        harmonics = overtones(rng, rng.count(6, 40), rng.uniform(-3, 4))
        track.put(start_s, track.tone(pitch_hz, length_s, harmonics, swell(rng, 4, 6)), amplitude)
        if rng.chance(0.35):
            upper_hz = rng.uniform(4000, 11_000) * 2 ** (0.15 * rng.wander(_POINTS, 2))
            upper = track.tone(upper_hz, length_s * rng.uniform(0.5, 1), overtones(rng, 4, 6), swell(rng, 3))
            track.put(start_s, upper, amplitude * rng.log_uniform(0.2, 1.5))
    colour_db = hump(rng.log_uniform(1500, 9000), rng.uniform(4, 14), rng.uniform(1, 8))
    colour_db += absorption(rng.log_uniform(0.1, 4))
    scene.add(track, TONE, _snr_db(rng, 9, 45), colour_db=colour_db, path=long_echoes(track), name="tonal")


def _snr_db(rng: Rng, low_db: float, high_db: float) -> float:
    """Mostly faint, but an animal beside the hydrophone must not pass for a machine by its loudness."""
    return rng.uniform(high_db - 7, high_db + 20) if rng.chance(0.12) else rng.skewed(low_db, high_db)


def _contour(rng: Rng, centre_hz: float) -> tuple[Floats, float]:
    """A whistle's pitch and its length: a rise, a fall, an arch or loops, perhaps with steps or a trill."""
    length_s = float(np.clip(rng.lognormal(np.log(0.6), 0.65), 0.05, 4))
    share = np.linspace(-0.5, 0.5, _POINTS)
    octaves = rng.log_uniform(0.04, 0.4) * rng.wander(_POINTS, rng.log_uniform(0.8, 5) * (0.5 + length_s))
    octaves += rng.normal(0, 0.45) * share
    if rng.chance(0.25):
        octaves += rng.uniform(0.1, 0.45) * np.sin(share * length_s * rng.log_uniform(5, 25) + rng.uniform(0, 7))
    if rng.chance(0.25):  # a quick hook at one end
        octaves += rng.normal(0, 0.4) * np.exp(-(0.5 + rng.pick(-1, 1) * share) * rng.uniform(6, 20))
    if rng.chance(0.15):
        octaves += sum(rng.normal(0, 0.12) * _step(rng) for _ in range(rng.count(1, 4)))
    if rng.chance(0.12):
        octaves += rng.log_uniform(0.005, 0.05) * np.sin(share * length_s * rng.log_uniform(50, 250))
    if rng.chance(0.12):  # nearly level, yet never as exact as a machine
        octaves *= rng.uniform(0.15, 0.5)
    return np.maximum(centre_hz * 2 ** (octaves - octaves.mean()), 2000), length_s


def _step(rng: Rng) -> Floats:
    return np.asarray(np.tanh((np.linspace(0, 1, _POINTS) - rng.uniform(0.1, 0.9)) * rng.log_uniform(15, 300)) / 2)
