"""The class `tonal`: dolphins' whistles, and the pulsed calls of killer and pilot whales."""

import numpy as np

from seasift.lab.simulate.rng import Curve, Dice
from seasift.lab.simulate.scene import TONE, Scene, long_echoes
from seasift.lab.simulate.spectra import absorption, hump, ripple
from seasift.lab.simulate.track import overtones, swell

_POINTS = 300


def whistles(scene: Scene) -> None:
    """From one short chirp to a school whose whistles merge into a band."""
    dice, track = scene.dice, scene.track()
    top_hz = min(21_000, 0.85 * scene.band_hz)
    voice_hz = min(dice.log(3000, 9000) if dice.chance(0.3) else dice.uniform(7000, 17_000), 0.8 * top_hz)
    n = dice.pick(1, 1, dice.count(2, 5), dice.count(2, 8), dice.count(6, 45))
    spread = dice.uniform(0.2, 1.1)
    pitch_hz, length_s = _contour(dice, voice_hz)
    repeats = dice.chance(0.25)  # a signature whistle
    bright = dice.chance(0.25)  # facing the hydrophone, or a pilot or killer whale: harmonics fill the band
    for _ in range(n):
        if not repeats:
            pitch_hz, length_s = _contour(dice, voice_hz * dice.lognormal(0, 0.2))
        harmonics = overtones(dice, *((8, dice.uniform(-1, 8)) if bright else (dice.count(1, 6), dice.uniform(2, 25))))
        loudness = swell(dice, dice.uniform(1, 7), dice.log(2, 30))
        if dice.chance(0.1):  # broken into beads
            loudness *= np.sin(np.linspace(0, length_s * dice.uniform(15, 70), len(loudness))) ** 2
        sound = track.voice(np.minimum(pitch_hz, 0.487 * track.rate_hz), length_s, harmonics, loudness)
        track.put(dice.uniform(0.2 - length_s, 2.8), sound, dice.lognormal(0, spread))
    colour_db = absorption(dice.uniform(0, 3)) + ripple(dice, dice.uniform(0, 3), 3)
    scene.add(track, TONE, _snr_db(dice, 8, 42), colour_db=colour_db, path=long_echoes(track), name="tonal")


def calls(scene: Scene) -> None:
    """Stacks of harmonics that glide and jump, loudest above 1 kHz, at times with a second, higher voice."""
    dice, track = scene.dice, scene.track()
    voice_hz = dice.log(450, 3000) if dice.chance(0.75) else dice.log(2500, 6000)
    variety = dice.pick(1, 1, 0.15)  # a pod repeats one level call, until its harmonics never leave the background
    for _ in range(dice.pick(1, dice.count(1, 5), dice.count(3, 14)) + 4 * (variety < 1) * dice.pick(0, 1)):
        length_s = dice.log(0.3, 3)
        start_s, size = dice.uniform(0.3 - length_s, 2.7), dice.lognormal(0, 0.6)
        octaves = dice.log(0.04, 0.4) * dice.wander(_POINTS, dice.log(1, 5))
        if dice.chance(0.3):  # a quaver
            octaves += dice.log(0.005, 0.04) * dice.wander(_POINTS, 30)
        for _ in range(dice.integers(0, 4)):
            octaves += dice.normal(0, 0.4) * _step(dice)
        octaves = variety**0.5 * (octaves - octaves.mean()) + dice.normal(0, 0.3 * variety)
        pitch_hz = np.clip(voice_hz * 2**octaves, 300, 9000)
        harmonics = overtones(dice, dice.count(6, 40), dice.uniform(-3, 4))
        track.put(start_s, track.voice(pitch_hz, length_s, harmonics, swell(dice, 4, 6)), size)
        if dice.chance(0.35):
            upper_hz = dice.uniform(4000, 11_000) * 2 ** (0.15 * dice.wander(_POINTS, 2))
            upper = track.voice(upper_hz, length_s * dice.uniform(0.5, 1), overtones(dice, 4, 6), swell(dice, 3))
            track.put(start_s, upper, size * dice.log(0.2, 1.5))
    colour_db = hump(dice.log(1500, 9000), dice.uniform(4, 14), dice.uniform(1, 8)) + absorption(dice.log(0.1, 4))
    scene.add(track, TONE, _snr_db(dice, 9, 45), colour_db=colour_db, path=long_echoes(track), name="tonal")


def _snr_db(dice: Dice, low_db: float, high_db: float) -> float:
    """Mostly faint, but an animal beside the hydrophone must not pass for a machine by its loudness."""
    return dice.uniform(high_db - 7, high_db + 20) if dice.chance(0.12) else dice.skewed(low_db, high_db)


def _contour(dice: Dice, centre_hz: float) -> tuple[Curve, float]:
    """A whistle's pitch and its length: a rise, a fall, an arch or loops, perhaps with steps or a trill."""
    length_s = float(np.clip(dice.lognormal(np.log(0.6), 0.65), 0.05, 4))
    share = np.linspace(-0.5, 0.5, _POINTS)
    octaves = dice.log(0.04, 0.4) * dice.wander(_POINTS, dice.log(0.8, 5) * (0.5 + length_s))
    octaves += dice.normal(0, 0.45) * share
    if dice.chance(0.25):
        octaves += dice.uniform(0.1, 0.45) * np.sin(share * length_s * dice.log(5, 25) + dice.uniform(0, 7))
    if dice.chance(0.25):  # a quick hook at one end
        octaves += dice.normal(0, 0.4) * np.exp(-(0.5 + dice.pick(-1, 1) * share) * dice.uniform(6, 20))
    if dice.chance(0.15):
        octaves += sum(dice.normal(0, 0.12) * _step(dice) for _ in range(dice.count(1, 4)))
    if dice.chance(0.12):
        octaves += dice.log(0.005, 0.05) * np.sin(share * length_s * dice.log(50, 250))
    if dice.chance(0.12):  # nearly level, yet never as exact as a machine
        octaves *= dice.uniform(0.15, 0.5)
    return np.maximum(centre_hz * 2 ** (octaves - octaves.mean()), 2000), length_s


def _step(dice: Dice) -> Curve:
    return np.asarray(np.tanh((np.linspace(0, 1, _POINTS) - dice.uniform(0.1, 0.9)) * dice.log(15, 300)) / 2)
