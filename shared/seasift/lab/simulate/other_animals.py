"""Animals that are none of the classes but resemble them: baleen whales, seals and fish."""

import numpy as np

from seasift.acoustics.frontends.filterbank import FRAME_S
from seasift.core.arrays import Float32s
from seasift.lab.simulate.scene import LOW_TONE, TONE, Scene, long_echoes, short_echoes
from seasift.lab.simulate.spectra import absorption, hump, low_pass, ripple
from seasift.lab.simulate.track import Track, overtones, swell


def humpbacks(scene: Scene) -> None:
    """One singer or a chorus: moans, cries, whoops and squeaks, whose harmonics may reach 20 kHz."""
    rng, track = scene.rng, scene.track(48_000)
    for _ in range(rng.pick(1, 1, 2, rng.count(3, 7))):
        amplitude, time_s = rng.lognormal(0, 0.7), rng.uniform(-1, 1.5)
        units = [_song_unit(track) for _ in range(2)]
        while time_s < FRAME_S:
            unit = rng.pick(*units)
            track.put(time_s, unit, amplitude * rng.lognormal(0, 0.2))
            time_s += len(unit) / track.rate_hz * rng.uniform(1.1, 2.5) + rng.uniform(0.05, 0.8)
    colour_db = low_pass(rng.log_uniform(700, 5500), rng.uniform(6, 12)) + ripple(rng, rng.uniform(2, 6), 2)
    colour_db += absorption(rng.log_uniform(0.1, 6))
    scene.add(track, LOW_TONE, rng.uniform(12, 62), colour_db=colour_db, path=long_echoes(track))


def _song_unit(track: Track) -> Float32s:
    rng, share = track.rng, np.linspace(0, 1, 300)
    squeak = rng.chance(0.22)
    if squeak:
        pitch_hz, length_s = rng.log_uniform(800, 2800), rng.log_uniform(0.15, 1.3)
    else:
        pitch_hz = rng.log_uniform(50, 900) if rng.chance(0.5) else rng.uniform(250, 900)
        length_s = rng.log_uniform(0.2, 3)
    octaves = rng.log_uniform(0.02, 0.35) * rng.wander(300, rng.log_uniform(1, 6))
    if rng.chance(0.6):
        octaves += rng.normal(0.15, 0.7) * share ** rng.log_uniform(0.5, 5)
    if rng.chance(0.5):
        octaves += rng.log_uniform(0.004, 0.06) * rng.wander(300, rng.log_uniform(10, 70))
    harmonics = overtones(rng, int(rng.integers(3, 45)), rng.uniform(8, 20) if squeak else rng.uniform(3, 13))
    contour_hz = np.minimum(pitch_hz * 2 ** (octaves - octaves.mean()), 4500)
    unit = track.tone(contour_hz, length_s, harmonics, swell(rng, 3, rng.log_uniform(2, 30)))
    if rng.chance(0.25):  # rasped
        rasp = rng.uniform(0.3, 1) * np.sin(np.arange(len(unit)) * rng.log_uniform(90, 600) / track.rate_hz)
        unit *= (1 + rasp).astype(np.float32)
    return unit


def low_whales(scene: Scene) -> None:
    """Blue, fin, sei and right whales: long moans, and sweeps of about a second."""
    rng, track = scene.rng, scene.track(6000)
    long = rng.chance(0.5)
    pitch_hz = rng.pick(rng.uniform(13, 28), rng.log_uniform(14, 90)) if long else rng.log_uniform(18, 250)
    for _ in range(1 if long else rng.count(1, 4)):
        length_s = rng.uniform(4, 20) if long else rng.log_uniform(0.4, 4)
        octaves = rng.normal(0, rng.log_uniform(0.01, 0.15) if long else 0.8) * np.linspace(-0.5, 0.5, 100)
        harmonics, loudness = overtones(rng, rng.count(3, 10), rng.uniform(0, 9), 8), swell(rng, 2)
        if long and rng.chance(0.4):  # a blue whale's B call
            harmonics[2] = 2 * harmonics.max()
        elif long and rng.chance(0.3):  # its A call comes in pulses
            loudness *= np.sin(np.linspace(0, np.pi * rng.uniform(1, 1.8) * length_s, len(loudness))) ** 4
        sound = track.tone(pitch_hz * 2**octaves, length_s, harmonics, loudness)
        track.put(rng.uniform(min(0, 2.5 - length_s), 1 if long else 2), sound)
    scene.add(track, LOW_TONE, rng.uniform(8, 52), path=long_echoes(track))


def boings(scene: Scene) -> None:
    """A minke whale's long buzz: a hundred pulses a second, which draw sidebands around 1.4 kHz."""
    rng, track = scene.rng, scene.track(24_000)
    rate_hz = rng.uniform(85, 120) * (1 + 0.01 * rng.wander(100, 3))
    loudness = swell(rng, 2) * np.exp(-np.linspace(0, rng.uniform(1, 3), 200))
    track.put(rng.uniform(-1.5, 1.5), track.tone(rate_hz, rng.uniform(2, 4), overtones(rng, 90, 0), loudness))
    colour_db = hump(rng.uniform(1300, 1500), rng.uniform(20, 50), rng.uniform(8, 30))
    scene.add(track, LOW_TONE, rng.uniform(10, 45), colour_db=colour_db, path=long_echoes(track))


def drumming(scene: Scene) -> None:
    """Fish knocks and grunts, and gray whales' bongs: short trains of low pulses."""
    rng, track = scene.rng, scene.track(12_000)
    pitch_hz, interval_s = rng.log_uniform(50, 1500), rng.log_uniform(0.006, 1)
    pulse = track.ring(pitch_hz * np.exp(rng.uniform(0, 1.2, 4)), min(rng.log_uniform(0.7, 6) / pitch_hz, 0.05))
    for _ in range(rng.count(1, 25)):
        times_s = rng.beats(interval_s, min(interval_s * rng.count(3, 60), 4), jitter=0.03, drift=0.15)
        amplitudes = rng.lognormal(0, 0.7) * np.sin(np.linspace(0.3, 2.8, len(times_s)))
        track.put_pulses(times_s + rng.uniform(-0.5, 2.8), amplitudes, pulse[None])
    scene.add(track, LOW_TONE, rng.uniform(6, 40), colour_db=low_pass(3000, 18), path=short_echoes(track))


def thumping(scene: Scene) -> None:
    """Minke whales and haddock repeat one pulse for many seconds, as evenly as a propeller turns."""
    rng, track = scene.rng, scene.track(6000)
    interval_s = rng.log_uniform(0.1, 0.8)
    pulse = track.burst(0.003, rng.log_uniform(0.005, 0.04))
    for time_s in rng.beats(interval_s, 4, jitter=rng.log_uniform(0.002, 0.03), drift=0.04) - rng.random():
        track.put(time_s, pulse, rng.lognormal(0, 0.15))
    colour_db = hump(rng.log_uniform(50, 400), 12, rng.uniform(8, 24))
    scene.add(track, LOW_TONE, rng.uniform(10, 42), colour_db=colour_db, path=long_echoes(track))


def humming_fish(scene: Scene) -> None:
    """Toadfish hoot and midshipmen hum for minutes: one series of harmonics, with no engine's hiss."""
    rng, track = scene.rng, scene.track(6000)
    pitch_hz, steady = rng.log_uniform(55, 330), rng.chance(0.5)
    harmonics = overtones(rng, rng.count(2, 12), rng.uniform(2, 10))
    for _ in range(rng.count(1, 4 if steady else 10)):
        length_s = 12 if steady else rng.log_uniform(0.15, 1.5)
        contour_hz = pitch_hz * rng.lognormal(0, 0.02) * (1 + rng.log_uniform(0.001, 0.02) * rng.wander(100, 5))
        sound = track.tone(contour_hz, length_s, harmonics, swell(rng, 1))
        track.put(-4 if steady else rng.uniform(-0.3, 2.8), sound, rng.lognormal(0, 0.8))
    scene.add(track, LOW_TONE, rng.uniform(6, 40))


def chorus(scene: Scene) -> None:
    """So many fish that they merge into a hump or two of noise."""
    rng = scene.rng
    for _ in range(rng.count(1, 2)):
        shape_db = hump(rng.log_uniform(80, 2500), rng.uniform(8, 30), rng.uniform(10, 36))
        shape_db += ripple(rng, rng.uniform(0, 3), rng.log_uniform(2, 8))
        scene.add_hiss(scene.over_background(shape_db, rng.uniform(4, 30), 60, 3000))


def seals(scene: Scene) -> None:
    """Sea lions' barks, harbour seals' roars, and the long falling trills of ice seals."""
    rng, track = scene.rng, scene.track(24_000)
    kind = rng.pick("bark", "bark", "roar", "trill")
    peak_hz = rng.log_uniform(60 if kind == "roar" else 300, 1500)
    colour_db = hump(peak_hz, rng.uniform(3, 12), rng.uniform(5, 14)) + ripple(rng, 5, 3)
    if kind == "bark":
        pitch_hz, length_s = rng.log_uniform(120, 600), rng.uniform(0.1, 0.35)
        for time_s in rng.uniform(-0.3, 1) + rng.beats(length_s * rng.uniform(1.4, 4), 3, jitter=0.08):
            arch = 0.2 * np.sin(np.linspace(0, 3, 200)) + rng.log_uniform(0.01, 0.08) * rng.wander(200, 30)
            track.put(time_s, track.tone(pitch_hz * np.exp(arch), length_s, overtones(rng, 40, 2), swell(rng, 3)))
    elif kind == "roar":
        track.put(rng.uniform(-1, 1.5), track.burst(rng.uniform(0.3, 1), rng.uniform(0.3, 1.5)))
    else:
        share = np.linspace(0, 1, 1500)
        octaves = -rng.uniform(0.3, 2) * share + rng.uniform(0.02, 0.15) * np.sin(share * rng.uniform(80, 400))
        trill = track.tone(rng.log_uniform(600, 3500) * 2**octaves, 5, overtones(rng, 2, 20), swell(rng, 2))
        track.put(rng.uniform(-2, 0), trill)
    scene.add(track, TONE, rng.uniform(6, 42), colour_db=colour_db, path=long_echoes(track))
