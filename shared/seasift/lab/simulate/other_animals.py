"""Animals that are none of the classes but resemble them: baleen whales, seals and fish."""

import numpy as np

from seasift.acoustics.frontends.filterbank import FRAME_S
from seasift.lab.simulate.rng import Audio
from seasift.lab.simulate.scene import LOW_TONE, TONE, Scene, long_echoes, short_echoes
from seasift.lab.simulate.spectra import absorption, hump, low_pass, ripple
from seasift.lab.simulate.track import Track, overtones, swell


def humpbacks(scene: Scene) -> None:
    """One singer or a chorus: moans, cries, whoops and squeaks, whose harmonics may reach 20 kHz."""
    dice, track = scene.dice, scene.track(48_000)
    for _ in range(dice.pick(1, 1, 2, dice.count(3, 7))):
        size, time_s = dice.lognormal(0, 0.7), dice.uniform(-1, 1.5)
        units = [_song_unit(track) for _ in range(2)]
        while time_s < FRAME_S:
            unit = dice.pick(*units)
            track.put(time_s, unit, size * dice.lognormal(0, 0.2))
            time_s += len(unit) / track.rate_hz * dice.uniform(1.1, 2.5) + dice.uniform(0.05, 0.8)
    colour_db = low_pass(dice.log(700, 5500), dice.uniform(6, 12)) + ripple(dice, dice.uniform(2, 6), 2)
    colour_db += absorption(dice.log(0.1, 6))
    scene.add(track, LOW_TONE, dice.uniform(12, 62), colour_db=colour_db, path=long_echoes(track))


def _song_unit(track: Track) -> Audio:
    dice, share = track.dice, np.linspace(0, 1, 300)
    squeak = dice.chance(0.22)
    pitch_hz = dice.log(800, 2800) if squeak else dice.log(50, 900) if dice.chance(0.5) else dice.uniform(250, 900)
    length_s = dice.log(0.15, 1.3) if squeak else dice.log(0.2, 3)
    octaves = dice.log(0.02, 0.35) * dice.wander(300, dice.log(1, 6))
    if dice.chance(0.6):
        octaves += dice.normal(0.15, 0.7) * share ** dice.log(0.5, 5)
    if dice.chance(0.5):
        octaves += dice.log(0.004, 0.06) * dice.wander(300, dice.log(10, 70))
    harmonics = overtones(dice, int(dice.integers(3, 45)), dice.uniform(8, 20) if squeak else dice.uniform(3, 13))
    contour_hz = np.minimum(pitch_hz * 2 ** (octaves - octaves.mean()), 4500)
    unit = track.voice(contour_hz, length_s, harmonics, swell(dice, 3, dice.log(2, 30)))
    if dice.chance(0.25):  # rasped
        unit *= (1 + dice.uniform(0.3, 1) * np.sin(np.arange(len(unit)) * dice.log(90, 600) / track.rate_hz)).astype(
            np.float32
        )
    return unit


def low_whales(scene: Scene) -> None:
    """Blue, fin, sei and right whales: long moans, and sweeps of about a second."""
    dice, track = scene.dice, scene.track(6000)
    long = dice.chance(0.5)
    pitch_hz = dice.pick(dice.uniform(13, 28), dice.log(14, 90)) if long else dice.log(18, 250)
    for _ in range(1 if long else dice.count(1, 4)):
        length_s = dice.uniform(4, 20) if long else dice.log(0.4, 4)
        octaves = dice.normal(0, dice.log(0.01, 0.15) if long else 0.8) * np.linspace(-0.5, 0.5, 100)
        harmonics, loudness = overtones(dice, dice.count(3, 10), dice.uniform(0, 9), 8), swell(dice, 2)
        if long and dice.chance(0.4):  # a blue whale's B call
            harmonics[2] = 2 * harmonics.max()
        elif long and dice.chance(0.3):  # its A call comes in pulses
            loudness *= np.sin(np.linspace(0, np.pi * dice.uniform(1, 1.8) * length_s, len(loudness))) ** 4
        sound = track.voice(pitch_hz * 2**octaves, length_s, harmonics, loudness)
        track.put(dice.uniform(min(0, 2.5 - length_s), 1 if long else 2), sound)
    scene.add(track, LOW_TONE, dice.uniform(8, 52), path=long_echoes(track))


def boings(scene: Scene) -> None:
    """A minke whale's long buzz: a hundred pulses a second, which draw sidebands around 1.4 kHz."""
    dice, track = scene.dice, scene.track(24_000)
    rate_hz = dice.uniform(85, 120) * (1 + 0.01 * dice.wander(100, 3))
    loudness = swell(dice, 2) * np.exp(-np.linspace(0, dice.uniform(1, 3), 200))
    track.put(dice.uniform(-1.5, 1.5), track.voice(rate_hz, dice.uniform(2, 4), overtones(dice, 90, 0), loudness))
    colour_db = hump(dice.uniform(1300, 1500), dice.uniform(20, 50), dice.uniform(8, 30))
    scene.add(track, LOW_TONE, dice.uniform(10, 45), colour_db=colour_db, path=long_echoes(track))


def drumming(scene: Scene) -> None:
    """Fish knocks and grunts, and gray whales' bongs: short trains of low pulses."""
    dice, track = scene.dice, scene.track(12_000)
    pitch_hz, interval_s = dice.log(50, 1500), dice.log(0.006, 1)
    pulse = track.ring(pitch_hz * np.exp(dice.uniform(0, 1.2, 4)), min(dice.log(0.7, 6) / pitch_hz, 0.05))
    for _ in range(dice.count(1, 25)):
        times_s = dice.beats(interval_s, min(interval_s * dice.count(3, 60), 4), jitter=0.03, drift=0.15)
        sizes = dice.lognormal(0, 0.7) * np.sin(np.linspace(0.3, 2.8, len(times_s)))
        track.put_pulses(times_s + dice.uniform(-0.5, 2.8), sizes, pulse[None], np.zeros(len(sizes), np.int64))
    scene.add(track, LOW_TONE, dice.uniform(6, 40), colour_db=low_pass(3000, 18), path=short_echoes(track))


def thumping(scene: Scene) -> None:
    """Minke whales and haddock repeat one pulse for many seconds, as evenly as a propeller turns."""
    dice, track = scene.dice, scene.track(6000)
    interval_s = dice.log(0.1, 0.8)
    pulse = track.burst(0.003, dice.log(0.005, 0.04))
    for time_s in dice.beats(interval_s, 4, jitter=dice.log(0.002, 0.03), drift=0.04) - dice.random():
        track.put(time_s, pulse, dice.lognormal(0, 0.15))
    colour_db = hump(dice.log(50, 400), 12, dice.uniform(8, 24))
    scene.add(track, LOW_TONE, dice.uniform(10, 42), colour_db=colour_db, path=long_echoes(track))


def humming_fish(scene: Scene) -> None:
    """Toadfish hoot and midshipmen hum for minutes: one series of harmonics, with no engine's hiss."""
    dice, track = scene.dice, scene.track(6000)
    pitch_hz, steady = dice.log(55, 330), dice.chance(0.5)
    harmonics = overtones(dice, dice.count(2, 12), dice.uniform(2, 10))
    for _ in range(dice.count(1, 4 if steady else 10)):
        length_s = 12 if steady else dice.log(0.15, 1.5)
        contour_hz = pitch_hz * dice.lognormal(0, 0.02) * (1 + dice.log(0.001, 0.02) * dice.wander(100, 5))
        sound = track.voice(contour_hz, length_s, harmonics, swell(dice, 1))
        track.put(-4 if steady else dice.uniform(-0.3, 2.8), sound, dice.lognormal(0, 0.8))
    scene.add(track, LOW_TONE, dice.uniform(6, 40))


def chorus(scene: Scene) -> None:
    """So many fish that they merge into a hump or two of noise."""
    dice = scene.dice
    for _ in range(dice.count(1, 2)):
        shape_db = hump(dice.log(80, 2500), dice.uniform(8, 30), dice.uniform(10, 36))
        shape_db += ripple(dice, dice.uniform(0, 3), dice.log(2, 8))
        scene.add_hiss(scene.over_background(shape_db, dice.uniform(4, 30), 60, 3000))


def seals(scene: Scene) -> None:
    """Sea lions' barks, harbour seals' roars, and the long falling trills of ice seals."""
    dice, track = scene.dice, scene.track(24_000)
    kind = dice.pick("bark", "bark", "roar", "trill")
    peak_hz = dice.log(60 if kind == "roar" else 300, 1500)
    colour_db = hump(peak_hz, dice.uniform(3, 12), dice.uniform(5, 14)) + ripple(dice, 5, 3)
    if kind == "bark":
        pitch_hz, length_s = dice.log(120, 600), dice.uniform(0.1, 0.35)
        for time_s in dice.uniform(-0.3, 1) + dice.beats(length_s * dice.uniform(1.4, 4), 3, jitter=0.08):
            arch = 0.2 * np.sin(np.linspace(0, 3, 200)) + dice.log(0.01, 0.08) * dice.wander(200, 30)
            track.put(time_s, track.voice(pitch_hz * np.exp(arch), length_s, overtones(dice, 40, 2), swell(dice, 3)))
    elif kind == "roar":
        track.put(dice.uniform(-1, 1.5), track.burst(dice.uniform(0.3, 1), dice.uniform(0.3, 1.5)))
    else:
        share = np.linspace(0, 1, 1500)
        octaves = -dice.uniform(0.3, 2) * share + dice.uniform(0.02, 0.15) * np.sin(share * dice.uniform(80, 400))
        trill = track.voice(dice.log(600, 3500) * 2**octaves, 5, overtones(dice, 2, 20), swell(dice, 2))
        track.put(dice.uniform(-2, 0), trill)
    scene.add(track, TONE, dice.uniform(6, 42), colour_db=colour_db, path=long_echoes(track))
