"""The sea's own noise: wind, waves, rain, far shipping, shrimp and moving sand or ice."""

import numpy as np

from seasift.acoustics.frontends.filterbank import FRAME_S
from seasift.lab.simulate.scene import PING, TONE, Scene, short_echoes
from seasift.lab.simulate.spectra import add_db, high_pass, hump, low_pass, ripple


def wind(scene: Scene) -> None:
    """Knudsen's slope of about 5 dB an octave, over the rumble of the whole basin."""
    rng = scene.rng
    shape_db = hump(rng.log_uniform(100, 900), rng.uniform(0, 5), rng.uniform(3, 8))
    scene.add_hiss(shape_db + ripple(rng, rng.uniform(0, 2), 1))
    if rng.chance(0.75):
        rumble_db = hump(rng.log_uniform(15, 150), rng.uniform(1, 12), rng.uniform(5, 15))
        scene.add_hiss(rumble_db + ripple(rng, rng.uniform(0, 3), rng.log_uniform(1, 6)) + rng.uniform(-5, 28))
    if rng.chance(0.3):  # the bubble layer of a gale soaks up the top octaves
        gale_db = hump(rng.log_uniform(300, 2000), 3, 5) + low_pass(rng.log_uniform(4000, 20_000), 10)
        scene.add_hiss(gale_db + rng.uniform(0, 15))


def waves(scene: Scene) -> None:
    """Gusts, breakers and surf."""
    rng, track = scene.rng, scene.track()
    loudness = np.exp(rng.uniform(0.1, 0.9) * rng.wander(600, rng.log_uniform(1, 25)))
    if rng.chance(0.5):  # a breaker overhead starts within a few hundredths of a second
        loudness **= rng.uniform(0.2, 1)
        for start_s in rng.uniform(-1, FRAME_S, rng.count(1, 3)):
            since_s = np.maximum(np.linspace(0, FRAME_S, 600) - start_s, 0)
            rise = 1 - np.exp(-since_s / rng.log_uniform(0.01, 0.4))
            loudness += rng.log_uniform(0.7, 10) * rise * np.exp(-since_s / rng.log_uniform(0.15, 2))
    audio = rng.gusts(len(track.audio), loudness)
    shape_db = hump(rng.log_uniform(150, 5000), rng.uniform(2, 10), rng.uniform(3, 9)) + ripple(rng, 1.5, 1.5)
    if rng.chance(0.4):  # the wind's own noise is that of far breakers, so a near one lifts every band alike
        shape_db = scene.background_db + high_pass(rng.log_uniform(200, 2000), 6) + ripple(rng, 1.5, 0.5)
    scene.add_steady(audio, scene.over_background(shape_db, rng.uniform(-3, 18), 200, 20_000))


def rain(scene: Scene) -> None:
    """Drizzle's peak near 15 kHz or a downpour's roar, and the ringing bubbles of the nearest drops."""
    rng, track = scene.rng, scene.track()
    peak_hz = rng.pick(rng.uniform(13_000, 18_000), rng.log_uniform(1500, 8000))
    shape_db = hump(peak_hz, rng.uniform(3, 30 if peak_hz > 10_000 else 10), rng.uniform(2, 10))
    if peak_hz < 10_000 and rng.chance(0.4):  # heavy rain has a second peak
        shape_db = add_db(shape_db, hump(30_000, 9, 9) - rng.uniform(5, 20))
    scene.add_hiss(scene.over_background(shape_db, rng.uniform(2, 25), 1000, 20_000))
    if rng.chance(0.8):
        times_s = rng.arrivals(rng.log_uniform(1.5, 30) if rng.chance(0.5) else rng.log_uniform(20, 400), FRAME_S)
        drops = np.zeros((min(1 + len(times_s), 64), track.rate_hz // 200), np.float32)
        large, impact = rng.uniform(0.1, 0.9), rng.pick(0.1, 1.5)  # large drops trap large, low bubbles
        for drop in drops:
            bubble_hz = rng.log_uniform(1500, 12_000) if rng.chance(large) else rng.log_uniform(12_000, 30_000)
            sound = track.ring(np.array([bubble_hz]), rng.uniform(3, 12) / bubble_hz)[: len(drop)]
            drop[: len(sound)] = sound
            drop[0] += rng.normal(0, impact)
        amplitudes = rng.lognormal(0, rng.uniform(0.3, 1), len(times_s))
        track.put_pulses(times_s, amplitudes, drops, np.arange(len(times_s)) % len(drops))
        scene.add(track, PING, rng.uniform(10, 36))


def shrimp(scene: Scene) -> None:
    """Snaps at random times from all round, each by its own path, over the crackle of the far ones."""
    rng, track = scene.rng, scene.track()
    peak_hz, rise, fall = rng.log_uniform(2000, 15_000), rng.uniform(4, 16), rng.uniform(0, 7)
    site_db = ripple(rng, rng.uniform(0, 3), 2)
    if rng.chance(0.7):
        crackle_db = hump(peak_hz, rise, fall + 2) + site_db
        scene.add_hiss(scene.over_background(crackle_db, rng.uniform(-5, 25), 2000, 20_000))
    variety = rng.uniform(0.2, 0.7)
    shapes_db = [hump(peak_hz * rng.lognormal(0, variety), rise, fall + rng.uniform(-1, 3)) for _ in range(24)]
    shapes = track.pulse_shapes(np.stack(shapes_db) + site_db, echo=rng.uniform(0.3, 1))
    times_s = rng.arrivals(rng.log_uniform(1, 30) if rng.chance(0.3) else rng.log_uniform(20, 500), FRAME_S)
    amplitudes = rng.lognormal(0, rng.uniform(0.5, 1.3), len(times_s))
    which = rng.integers(len(shapes), size=len(times_s))
    track.put_pulses(times_s, amplitudes, shapes, which)
    spread_s = rng.log_uniform(0.002, 0.04)
    for _ in range(rng.integers(0, 5)):  # between surface and bottom, each snap by its own paths
        delays_s = spread_s * rng.uniform(0.05, 1, len(times_s))
        track.put_pulses(times_s + delays_s, amplitudes * rng.uniform(-0.8, 0.8, len(times_s)), shapes, which)
    scene.add(track, PING, rng.skewed(14, 48), path=short_echoes(track) if rng.chance(0.6) else None)


def grit(scene: Scene) -> None:
    """Sand on the hydrophone, cracking ice or grazing urchins: ticks that come in flurries, with no beat."""
    rng, track = scene.rng, scene.track()
    peak_hz = rng.log_uniform(700, 25_000)
    shapes_db = np.stack([hump(peak_hz * rng.lognormal(0, 0.7), 9, 9) + ripple(rng, 5, 2) for _ in range(24)])
    times_s = rng.arrivals(rng.log_uniform(10, 900), FRAME_S)
    flurries = np.exp(rng.uniform(0.5, 2) * rng.wander(300, rng.log_uniform(2, 20)))
    share = flurries[(times_s * 100).astype(int)] / flurries.max()
    times_s = times_s[rng.random(len(times_s)) < share]
    amplitudes = rng.lognormal(0, rng.uniform(0.6, 1.2), len(times_s))
    shapes = track.pulse_shapes(shapes_db, echo=0.8)
    track.put_pulses(times_s, amplitudes, shapes, rng.integers(24, size=len(times_s)))
    scene.add(track, PING, rng.uniform(12, 40))


def bubbles(scene: Scene) -> None:
    """A diver's breath, a seep or a breaker: a gush of bubbles that each ring briefly, rising in pitch."""
    rng, track = scene.rng, scene.track(48_000)
    start_s, length_s, size_hz = rng.uniform(-0.5, 2.5), rng.uniform(0.4, 3), rng.log_uniform(200, 4000)
    for _ in range(rng.count(5, 80)):
        pitch_hz = min(size_hz * rng.lognormal(0, 0.6), 15_000)
        glide = pitch_hz * np.linspace(1, rng.uniform(1, 1.2), 50)
        sound = track.tone(glide, rng.uniform(20, 90) / pitch_hz, np.ones(1), np.exp(-np.linspace(0, 5, 50)))
        track.put(start_s + rng.uniform(0, length_s), sound, rng.lognormal(0, 0.7))
    if rng.chance(0.5):  # each bubble also cracks as it breaks free
        for _ in range(rng.count(15, 150)):
            time_s = start_s + rng.uniform(0, length_s)
            track.put(time_s, track.burst(1e-4, rng.log_uniform(2e-4, 0.004)), rng.lognormal(0, 0.8))
    scene.add(track, TONE, rng.uniform(5, 30), colour_db=hump(2 * size_hz, 3, rng.uniform(3, 9)))
