"""The class `clicks`: echolocation, buzzes and codas of toothed whales."""

import numpy as np

from seasift.acoustics.frontends.filterbank import FRAME_S
from seasift.core.arrays import Floats
from seasift.lab.simulate.rng import Rng
from seasift.lab.simulate.scene import BUZZ, CLICK, Scene, echoes, short_echoes
from seasift.lab.simulate.spectra import GRID_HZ, absorption, add_db, high_pass, hump, ripple
from seasift.lab.simulate.track import Track

_ANGLES = 8  # shapes of one animal's click, from on its beam to well off it


def dolphins(scene: Scene) -> None:
    """One animal or a school, from dolphins that peak far above the band to distant pilot whales at 4 kHz."""
    rng, track = scene.rng, scene.track()
    peak_hz = rng.log_uniform(22_000, 90_000) if rng.chance(0.6) else rng.log_uniform(4000, 28_000)
    species_db = hump(peak_hz, rng.log_uniform(7, 36), rng.uniform(4, 20))
    if rng.chance(0.2):  # close by, or off the beam, a click is nearly as loud in every band as the sea is
        species_db = scene.background_db + hump(peak_hz, rng.uniform(2, 8), rng.uniform(0, 4))
        species_db += high_pass(rng.log_uniform(500, 3000), 18)
        species_db -= species_db.max()
    if rng.chance(0.4):  # near animals reach down to a kilohertz
        species_db = add_db(species_db, hump(rng.log_uniform(3000, 15_000), 8, 3) - rng.uniform(8, 35))
    species_db += _banding(rng)
    spread = rng.uniform(0.2, 0.9)
    for _ in range(rng.pick(1, 1, rng.count(2, 4), rng.count(3, 16))):
        times_s, loss_db = _dolphin_times(rng), absorption(rng.log_uniform(0.02, 1.5))
        _add_train(track, times_s, species_db + loss_db, rng.lognormal(0, spread))
    path = short_echoes(track)
    if rng.chance(0.5 if peak_hz < 28_000 else 0.2):  # low clicks carry far, and ring on over a shelf
        path = echoes(track, spread_s=(0.003, 0.2), tail_s=(0.003, 0.06), tail_db=(-8, 8))
    scene.add(track, CLICK, rng.skewed(13, 52), path=path, name="clicks")


def school(scene: Scene) -> None:
    """Many animals, each audible only while its narrow beam sweeps past: scraps of trains, with no common beat."""
    rng, track = scene.rng, scene.track()
    species_db = hump(rng.log_uniform(22_000, 70_000), rng.log_uniform(10, 40), rng.uniform(4, 16))
    species_db += _banding(rng) + absorption(rng.log_uniform(0.05, 1))
    for _ in range(rng.count(4, 30)):
        interval_s = rng.log_uniform(0.015, 0.25)
        times_s = rng.beats(interval_s, interval_s * rng.count(2, 14), jitter=rng.log_uniform(0.02, 0.2), drift=0.15)
        _add_train(track, rng.uniform(-0.3, FRAME_S) + times_s, species_db, rng.lognormal(0, 0.5))
    scene.add(track, CLICK, rng.skewed(14, 36), path=short_echoes(track), name="clicks")


def buzzes(scene: Scene) -> None:
    """The last approach to prey, and social burst pulses: hundreds of clicks a second."""
    rng, track = scene.rng, scene.track()
    shape_db = hump(rng.log_uniform(12_000, 70_000), rng.log_uniform(7, 36), 10) + ripple(rng, 2, 3)
    for _ in range(rng.count(1, 5)):
        interval_s, length_s = rng.log_uniform(0.0009, 0.012), rng.log_uniform(0.08, 1.5)
        times_s = rng.beats(interval_s, length_s, jitter=rng.log_uniform(0.002, 0.03), drift=rng.uniform(0.05, 0.5))
        _add_train(track, rng.uniform(0, 2.8) + times_s, shape_db, rng.lognormal(0, 0.5))
        if interval_s < 0.005:
            scene.doubtful.add("tonal")  # this fast, the clicks merge into a call with harmonics
    scene.add(track, BUZZ, rng.skewed(8, 36), path=short_echoes(track), name="clicks")


def beaked_whales(scene: Scene) -> None:
    """Long, upswept clicks with a steep lower edge, a few a second."""
    rng, track = scene.rng, scene.track()
    shape_db = hump(rng.uniform(16_000, 46_000), rng.uniform(30, 60), 15)
    for _ in range(rng.count(1, 3)):
        times_s = rng.uniform(0, 0.4) + rng.beats(rng.uniform(0.1, 0.55), FRAME_S, jitter=0.05, drift=0.1)
        _add_train(track, times_s, shape_db, rng.lognormal(0, 0.5), sweep_s=4e-4)
    scene.add(track, CLICK, rng.skewed(16, 42), path=short_echoes(track), name="clicks")


def sperm_whales(scene: Scene) -> None:
    """Slow, low clicks of several pulses, with echoes from surface and bottom; also codas and creaks."""
    rng, track = scene.rng, scene.track()
    range_km, peak_hz = rng.log_uniform(0.2, 10), rng.log_uniform(1200, 14_000)
    for _ in range(rng.pick(1, 1, rng.count(2, 4), rng.count(2, 9), rng.count(5, 20))):
        shape_db = hump(peak_hz * rng.lognormal(0, 0.25), rng.uniform(5, 18), rng.uniform(3, 14))
        shape_db += absorption(range_km * rng.uniform(0.6, 1.4)) + ripple(rng, 3, 3)
        shapes = track.pulse_shapes(shape_db[None], echo=0.9)
        times_s = _sperm_whale_times(rng)
        amplitudes = rng.lognormal(0, 0.5) * np.exp(0.3 * rng.wander(len(times_s), 2))
        amplitudes *= rng.lognormal(0, rng.log_uniform(0.03, 0.3), len(times_s))
        pulse_gap_s, fading = rng.uniform(0.002, 0.008), rng.uniform(0.03, 0.6)
        for echo_s, echo in ((0, 1), (rng.log_uniform(0.005, 0.6), rng.uniform(0, 0.8))):
            for pulse in range(4):
                at_s = times_s + echo_s + pulse * pulse_gap_s
                track.put_pulses(at_s, amplitudes * echo * fading**pulse, shapes)
    path = echoes(track, spread_s=(0.003, 0.2), tail_s=(0.001, 0.12), tail_db=(-15, 15))
    scene.add(track, CLICK, rng.skewed(15, 58), path=path, name="clicks")


def _banding(rng: Rng) -> Floats:
    """Risso's and white-sided dolphins have fixed peaks a few kilohertz apart, from 22 to 39 kHz."""
    peaks_db = rng.pick(0, 0, rng.uniform(1, 4)) * np.cos(2 * np.pi * GRID_HZ / rng.uniform(3000, 6500))
    return np.asarray(peaks_db * (GRID_HZ > 20_000) + ripple(rng, rng.uniform(0, 3), 4))


def _sperm_whale_times(rng: Rng) -> Floats:
    if rng.chance(0.15):  # a coda
        gaps_s = rng.log_uniform(0.06, 0.35) * rng.lognormal(0, 0.25, rng.count(3, 20))
        return np.asarray(rng.uniform(0, 1.5) + np.cumsum(gaps_s))
    if rng.chance(0.08):  # a creak
        return rng.beats(rng.log_uniform(0.011, 0.1), FRAME_S, jitter=0.02, drift=0.3)
    interval_s = rng.log_uniform(0.3, 1.2)
    return rng.uniform(0, interval_s) + rng.beats(interval_s, FRAME_S, jitter=rng.log_uniform(0.005, 0.06), drift=0.05)


def _dolphin_times(rng: Rng) -> Floats:
    interval_s = rng.log_uniform(0.012, 0.3) if rng.chance(0.7) else rng.log_uniform(0.15, 0.6)
    length_s = max(rng.pick(rng.log_uniform(0.3, 3), 4), 6 * interval_s)
    times_s = rng.beats(interval_s, length_s, jitter=rng.log_uniform(0.005, 0.4), drift=rng.log_uniform(0.03, 0.7))
    kept = rng.random(len(times_s)) > rng.pick(0, 0, rng.uniform(0, 0.3))
    return np.asarray(times_s[kept] + (FRAME_S - length_s) * rng.random())


def _add_train(track: Track, times_s: Floats, shape_db: Floats, amplitude: float, sweep_s: float = 0) -> None:
    """Its clicks are alike, but grow dull and faint together as its beam turns away."""
    rng, n = track.rng, len(times_s)
    if not n:
        return
    dulling_db = hump(8000, 0, rng.uniform(1, 8)) + ripple(rng, 3, 2)
    shapes_db = shape_db + ripple(rng, 1.5, 2) + np.linspace(0, 1, _ANGLES)[:, None] * dulling_db
    shapes = track.pulse_shapes(shapes_db, echo=rng.uniform(0, 0.7), sweep_s=sweep_s)
    turn = rng.wander(n, rng.log_uniform(1, 8))
    angles = np.clip((turn + 2) * _ANGLES / 4, 0, _ANGLES - 1).astype(np.int64)
    amplitudes = amplitude * np.exp(-rng.uniform(0.1, 0.8) * turn + rng.normal(0, rng.log_uniform(0.05, 0.5), n))
    track.put_pulses(times_s, amplitudes, shapes, angles)
    if rng.chance(0.5):  # a rough surface returns each click a little differently
        delays_s = rng.log_uniform(0.0005, 0.03) * (1 + 0.1 * rng.wander(n, 2))
        track.put_pulses(times_s + delays_s, -amplitudes * rng.uniform(0.1, 0.9, n), shapes, angles)
