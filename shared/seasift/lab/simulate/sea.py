"""The sea's own noise: wind, waves, rain, far shipping, shrimp and moving sand or ice."""

import numpy as np

from seasift.acoustics.frontends.filterbank import FRAME_S
from seasift.lab.simulate.scene import PING, TONE, Scene, short_echoes
from seasift.lab.simulate.spectra import add_db, high_pass, hump, low_pass, ripple


def wind(scene: Scene) -> None:
    """Knudsen's slope of about 5 dB an octave, over the rumble of the whole basin."""
    dice = scene.dice
    shape_db = hump(dice.log(100, 900), dice.uniform(0, 5), dice.uniform(3, 8))
    scene.add_hiss(shape_db + ripple(dice, dice.uniform(0, 2), 1))
    if dice.chance(0.75):
        rumble_db = hump(dice.log(15, 150), dice.uniform(1, 12), dice.uniform(5, 15))
        scene.add_hiss(rumble_db + ripple(dice, dice.uniform(0, 3), dice.log(1, 6)) + dice.uniform(-5, 28))
    if dice.chance(0.3):  # the bubble layer of a gale soaks up the top octaves
        scene.add_hiss(hump(dice.log(300, 2000), 3, 5) + low_pass(dice.log(4000, 20_000), 10) + dice.uniform(0, 15))


def waves(scene: Scene) -> None:
    """Gusts, breakers and surf."""
    dice, track = scene.dice, scene.track()
    loudness = np.exp(dice.uniform(0.1, 0.9) * dice.wander(600, dice.log(1, 25)))
    if dice.chance(0.5):  # a breaker overhead starts within a few hundredths of a second
        loudness **= dice.uniform(0.2, 1)
        for start_s in dice.uniform(-1, FRAME_S, dice.count(1, 3)):
            since_s = np.maximum(np.linspace(0, FRAME_S, 600) - start_s, 0)
            rise = 1 - np.exp(-since_s / dice.log(0.01, 0.4))
            loudness += dice.log(0.7, 10) * rise * np.exp(-since_s / dice.log(0.15, 2))
    audio = dice.gusts(len(track.audio), loudness)
    shape_db = hump(dice.log(150, 5000), dice.uniform(2, 10), dice.uniform(3, 9)) + ripple(dice, 1.5, 1.5)
    if dice.chance(0.4):  # the wind's own noise is that of far breakers, so a near one lifts every band alike
        shape_db = scene.background_db + high_pass(dice.log(200, 2000), 6) + ripple(dice, 1.5, 0.5)
    scene.add_steady(audio, scene.over_background(shape_db, dice.uniform(-3, 18), 200, 20_000))


def rain(scene: Scene) -> None:
    """Drizzle's peak near 15 kHz or a downpour's roar, and the ringing bubbles of the nearest drops."""
    dice, track = scene.dice, scene.track()
    peak_hz = dice.pick(dice.uniform(13_000, 18_000), dice.log(1500, 8000))
    shape_db = hump(peak_hz, dice.uniform(3, 30 if peak_hz > 10_000 else 10), dice.uniform(2, 10))
    if peak_hz < 10_000 and dice.chance(0.4):  # heavy rain has a second peak
        shape_db = add_db(shape_db, hump(30_000, 9, 9) - dice.uniform(5, 20))
    scene.add_hiss(scene.over_background(shape_db, dice.uniform(2, 25), 1000, 20_000))
    if dice.chance(0.8):
        times_s = dice.arrivals(dice.log(1.5, 30) if dice.chance(0.5) else dice.log(20, 400), FRAME_S)
        drops = np.zeros((min(1 + len(times_s), 64), track.rate_hz // 200), np.float32)
        large, impact = dice.uniform(0.1, 0.9), dice.pick(0.1, 1.5)  # large drops trap large, low bubbles
        for drop in drops:
            bubble_hz = dice.log(1500, 12_000) if dice.chance(large) else dice.log(12_000, 30_000)
            sound = track.ring(np.array([bubble_hz]), dice.uniform(3, 12) / bubble_hz)[: len(drop)]
            drop[: len(sound)] = sound
            drop[0] += dice.normal(0, impact)
        sizes = dice.lognormal(0, dice.uniform(0.3, 1), len(times_s))
        track.put_pulses(times_s, sizes, drops, np.arange(len(times_s)) % len(drops))
        scene.add(track, PING, dice.uniform(10, 36))


def shrimp(scene: Scene) -> None:
    """Snaps at random times from all round, each by its own path, over the crackle of the far ones."""
    dice, track = scene.dice, scene.track()
    peak_hz, rise, fall = dice.log(2000, 15_000), dice.uniform(4, 16), dice.uniform(0, 7)
    site_db = ripple(dice, dice.uniform(0, 3), 2)
    if dice.chance(0.7):
        crackle_db = hump(peak_hz, rise, fall + 2) + site_db
        scene.add_hiss(scene.over_background(crackle_db, dice.uniform(-5, 25), 2000, 20_000))
    variety = dice.uniform(0.2, 0.7)
    shapes_db = np.stack(
        [hump(peak_hz * dice.lognormal(0, variety), rise, fall + dice.uniform(-1, 3)) for _ in range(24)]
    )
    shapes = track.pulse_shapes(shapes_db + site_db, echo=dice.uniform(0.3, 1))
    times_s = dice.arrivals(dice.log(1, 30) if dice.chance(0.3) else dice.log(20, 500), FRAME_S)
    sizes = dice.lognormal(0, dice.uniform(0.5, 1.3), len(times_s))
    which = dice.integers(len(shapes), size=len(times_s))
    track.put_pulses(times_s, sizes, shapes, which)
    spread_s = dice.log(0.002, 0.04)
    for _ in range(dice.integers(0, 5)):  # between surface and bottom, each snap by its own paths
        delays_s = spread_s * dice.uniform(0.05, 1, len(times_s))
        track.put_pulses(times_s + delays_s, sizes * dice.uniform(-0.8, 0.8, len(times_s)), shapes, which)
    scene.add(track, PING, dice.skewed(14, 48), path=short_echoes(track) if dice.chance(0.6) else None)


def grit(scene: Scene) -> None:
    """Sand on the hydrophone, cracking ice or grazing urchins: ticks that come in flurries, with no beat."""
    dice, track = scene.dice, scene.track()
    peak_hz = dice.log(700, 25_000)
    shapes_db = np.stack([hump(peak_hz * dice.lognormal(0, 0.7), 9, 9) + ripple(dice, 5, 2) for _ in range(24)])
    times_s = dice.arrivals(dice.log(10, 900), FRAME_S)
    flurries = np.exp(dice.uniform(0.5, 2) * dice.wander(300, dice.log(2, 20)))
    share = flurries[(times_s * 100).astype(int)] / flurries.max()
    times_s = times_s[dice.random(len(times_s)) < share]
    sizes = dice.lognormal(0, dice.uniform(0.6, 1.2), len(times_s))
    track.put_pulses(times_s, sizes, track.pulse_shapes(shapes_db, echo=0.8), dice.integers(24, size=len(sizes)))
    scene.add(track, PING, dice.uniform(12, 40))


def bubbles(scene: Scene) -> None:
    """A diver's breath, a seep or a breaker: a gush of bubbles that each ring briefly, rising in pitch."""
    dice, track = scene.dice, scene.track(48_000)
    start_s, length_s, size_hz = dice.uniform(-0.5, 2.5), dice.uniform(0.4, 3), dice.log(200, 4000)
    for _ in range(dice.count(5, 80)):
        pitch_hz = min(size_hz * dice.lognormal(0, 0.6), 15_000)
        glide = pitch_hz * np.linspace(1, dice.uniform(1, 1.2), 50)
        sound = track.voice(glide, dice.uniform(20, 90) / pitch_hz, np.ones(1), np.exp(-np.linspace(0, 5, 50)))
        track.put(start_s + dice.uniform(0, length_s), sound, dice.lognormal(0, 0.7))
    if dice.chance(0.5):  # each bubble also cracks as it breaks free
        for _ in range(dice.count(15, 150)):
            track.put(
                start_s + dice.uniform(0, length_s), track.burst(1e-4, dice.log(2e-4, 0.004)), dice.lognormal(0, 0.8)
            )
    scene.add(track, TONE, dice.uniform(5, 30), colour_db=hump(2 * size_hz, 3, dice.uniform(3, 9)))
