"""The class `clicks`: echolocation, buzzes and codas of toothed whales."""

import numpy as np

from seasift.acoustics.frontends.filterbank import FRAME_S
from seasift.lab.simulate.rng import Curve, Dice
from seasift.lab.simulate.scene import BUZZ, CLICK, Scene, echoes, short_echoes
from seasift.lab.simulate.spectra import GRID_HZ, absorption, add_db, high_pass, hump, ripple
from seasift.lab.simulate.track import Track

_ANGLES = 8  # shapes of one animal's click, from on its beam to well off it


def dolphins(scene: Scene) -> None:
    """One animal or a school, from dolphins that peak far above the band to distant pilot whales at 4 kHz."""
    dice, track = scene.dice, scene.track()
    peak_hz = dice.log(22_000, 90_000) if dice.chance(0.6) else dice.log(4000, 28_000)
    species_db = hump(peak_hz, dice.log(7, 36), dice.uniform(4, 20))
    if dice.chance(0.2):  # close by, or off the beam, a click is nearly as loud in every band as the sea is
        species_db = scene.background_db + hump(peak_hz, dice.uniform(2, 8), dice.uniform(0, 4))
        species_db += high_pass(dice.log(500, 3000), 18)
        species_db -= species_db.max()
    if dice.chance(0.4):  # near animals are heard down to a kilohertz
        species_db = add_db(species_db, hump(dice.log(3000, 15_000), 8, 3) - dice.uniform(8, 35))
    species_db += _banding(dice)
    spread = dice.uniform(0.2, 0.9)
    for _ in range(dice.pick(1, 1, dice.count(2, 4), dice.count(3, 16))):
        _animal(track, _train(dice), species_db + absorption(dice.log(0.02, 1.5)), dice.lognormal(0, spread))
    path = short_echoes(track)
    if dice.chance(0.5 if peak_hz < 28_000 else 0.2):  # low clicks carry far, and ring on over a shelf
        path = echoes(track, spread_s=dice.log(0.003, 0.2), tail_s=dice.log(0.003, 0.06), tail_db=dice.uniform(-8, 8))
    scene.add(track, CLICK, dice.skewed(13, 52), path=path, name="clicks")


def school(scene: Scene) -> None:
    """Many animals, each heard only while its narrow beam sweeps past: scraps of trains, with no common beat."""
    dice, track = scene.dice, scene.track()
    species_db = hump(dice.log(22_000, 70_000), dice.log(10, 40), dice.uniform(4, 16))
    species_db += _banding(dice) + absorption(dice.log(0.05, 1))
    for _ in range(dice.count(4, 30)):
        interval_s = dice.log(0.015, 0.25)
        times_s = dice.beats(interval_s, interval_s * dice.count(2, 14), jitter=dice.log(0.02, 0.2), drift=0.15)
        _animal(track, dice.uniform(-0.3, FRAME_S) + times_s, species_db, dice.lognormal(0, 0.5))
    scene.add(track, CLICK, dice.skewed(14, 36), path=short_echoes(track), name="clicks")


def buzzes(scene: Scene) -> None:
    """The last approach to prey, and social burst pulses: hundreds of clicks a second."""
    dice, track = scene.dice, scene.track()
    shape_db = hump(dice.log(12_000, 70_000), dice.log(7, 36), 10) + ripple(dice, 2, 3)
    for _ in range(dice.count(1, 5)):
        interval_s, length_s = dice.log(0.0009, 0.012), dice.log(0.08, 1.5)
        times_s = dice.beats(interval_s, length_s, jitter=dice.log(0.002, 0.03), drift=dice.uniform(0.05, 0.5))
        _animal(track, dice.uniform(0, 2.8) + times_s, shape_db, dice.lognormal(0, 0.5))
        if interval_s < 0.005:
            scene.doubtful.add("tonal")  # this fast, the clicks merge into a call with harmonics
    scene.add(track, BUZZ, dice.skewed(8, 36), path=short_echoes(track), name="clicks")


def beaked_whales(scene: Scene) -> None:
    """Long, upswept clicks with a steep lower edge, a few a second."""
    dice, track = scene.dice, scene.track()
    shape_db = hump(dice.uniform(16_000, 46_000), dice.uniform(30, 60), 15)
    for _ in range(dice.count(1, 3)):
        times_s = dice.uniform(0, 0.4) + dice.beats(dice.uniform(0.1, 0.55), FRAME_S, jitter=0.05, drift=0.1)
        _animal(track, times_s, shape_db, dice.lognormal(0, 0.5), sweep_s=4e-4)
    scene.add(track, CLICK, dice.skewed(16, 42), path=short_echoes(track), name="clicks")


def sperm_whales(scene: Scene) -> None:
    """Slow, low clicks of several pulses, with echoes from surface and bottom; also codas and creaks."""
    dice, track = scene.dice, scene.track()
    range_km, peak_hz = dice.log(0.2, 10), dice.log(1200, 14_000)
    for _ in range(dice.pick(1, 1, dice.count(2, 4), dice.count(2, 9), dice.count(5, 20))):
        shape_db = hump(peak_hz * dice.lognormal(0, 0.25), dice.uniform(5, 18), dice.uniform(3, 14))
        shape_db += absorption(range_km * dice.uniform(0.6, 1.4)) + ripple(dice, 3, 3)
        shapes = track.pulse_shapes(shape_db[None], echo=0.9)
        times_s = _sperm_train(dice)
        sizes = dice.lognormal(0, 0.5) * np.exp(0.3 * dice.wander(len(times_s), 2))
        sizes *= dice.lognormal(0, dice.log(0.03, 0.3), len(times_s))
        pulse_gap_s, fading = dice.uniform(0.002, 0.008), dice.uniform(0.03, 0.6)
        for echo_s, echo in ((0, 1), (dice.log(0.005, 0.6), dice.uniform(0, 0.8))):
            for pulse in range(4):
                at_s = times_s + echo_s + pulse * pulse_gap_s
                track.put_pulses(at_s, sizes * echo * fading**pulse, shapes, np.zeros(len(at_s), np.int64))
    path = echoes(track, spread_s=dice.log(0.003, 0.2), tail_s=dice.log(0.001, 0.12), tail_db=dice.uniform(-15, 15))
    scene.add(track, CLICK, dice.skewed(15, 58), path=path, name="clicks")


def _banding(dice: Dice) -> Curve:
    """Risso's and white-sided dolphins have fixed peaks a few kilohertz apart, from 22 to 39 kHz."""
    peaks_db = dice.pick(0, 0, dice.uniform(1, 4)) * np.cos(2 * np.pi * GRID_HZ / dice.uniform(3000, 6500))
    return np.asarray(peaks_db * (GRID_HZ > 20_000) + ripple(dice, dice.uniform(0, 3), 4))


def _sperm_train(dice: Dice) -> Curve:
    if dice.chance(0.15):  # a coda
        gaps_s = dice.log(0.06, 0.35) * dice.lognormal(0, 0.25, dice.count(3, 20))
        return np.asarray(dice.uniform(0, 1.5) + np.cumsum(gaps_s))
    if dice.chance(0.08):  # a creak
        return dice.beats(dice.log(0.011, 0.1), FRAME_S, jitter=0.02, drift=0.3)
    interval_s = dice.log(0.3, 1.2)
    return dice.uniform(0, interval_s) + dice.beats(interval_s, FRAME_S, jitter=dice.log(0.005, 0.06), drift=0.05)


def _train(dice: Dice) -> Curve:
    interval_s = dice.log(0.012, 0.3) if dice.chance(0.7) else dice.log(0.15, 0.6)
    length_s = max(dice.pick(dice.log(0.3, 3), 4), 6 * interval_s)
    times_s = dice.beats(interval_s, length_s, jitter=dice.log(0.005, 0.4), drift=dice.log(0.03, 0.7))
    kept = dice.random(len(times_s)) > dice.pick(0, 0, dice.uniform(0, 0.3))
    return np.asarray(times_s[kept] + (FRAME_S - length_s) * dice.random())


def _animal(track: Track, times_s: Curve, shape_db: Curve, size: float, sweep_s: float = 0) -> None:
    """Its clicks are alike, but grow dull and faint together as its beam turns away."""
    dice, n = track.dice, len(times_s)
    if not n:
        return
    dulling_db = hump(8000, 0, dice.uniform(1, 8)) + ripple(dice, 3, 2)
    shapes_db = shape_db + ripple(dice, 1.5, 2) + np.linspace(0, 1, _ANGLES)[:, None] * dulling_db
    shapes = track.pulse_shapes(shapes_db, echo=dice.uniform(0, 0.7), sweep_s=sweep_s)
    turn = dice.wander(n, dice.log(1, 8))
    angles = np.clip((turn + 2) * _ANGLES / 4, 0, _ANGLES - 1).astype(np.int64)
    sizes = size * np.exp(-dice.uniform(0.1, 0.8) * turn + dice.normal(0, dice.log(0.05, 0.5), n))
    track.put_pulses(times_s, sizes, shapes, angles)
    if dice.chance(0.5):  # a rough surface returns each click a little differently
        delays_s = dice.log(0.0005, 0.03) * (1 + 0.1 * dice.wander(n, 2))
        track.put_pulses(times_s + delays_s, -sizes * dice.uniform(0.1, 0.9, n), shapes, angles)
