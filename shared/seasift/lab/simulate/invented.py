"""Sounds of no animal or device in particular. Each has a fixed design, and differs a little every time it is made."""

from collections.abc import Callable

import numpy as np

from seasift.acoustics.frontends.filterbank import FRAME_S
from seasift.core.arrays import Float32s
from seasift.lab.simulate.rng import Rng
from seasift.lab.simulate.scene import LOW_TONE, PING, TONE, Scene, long_echoes, short_echoes
from seasift.lab.simulate.spectra import hump, ripple
from seasift.lab.simulate.track import Track, gate, overtones, swell

_SNR_DB = (15, 45)


def invented_sound(seed: int) -> Callable[[Scene], None]:
    """A source that adds this one sound: a call, a pulse or a burst, alone or on a beat."""

    def source(scene: Scene) -> None:
        design, rng = Rng(seed), scene.rng
        pitch_hz = design.log_uniform(20, 20_000) if design.chance(0.3) else design.log_uniform(70, 12_000)
        pitch_hz *= rng.lognormal(0, 0.05)
        track, is_tonal = scene.track(12_000 if pitch_hz < 300 else 48_000), design.chance(0.6)
        stretch = rng.lognormal(0, 0.1)
        if is_tonal:
            unit, colour_db = _call(design, track, pitch_hz, stretch), ripple(rng, 3, 2)
        else:
            decay_s = max(design.log_uniform(1e-4, 0.3), 0.5 / pitch_hz)
            unit = track.burst(decay_s * design.log_uniform(0.05, 1), decay_s)
            colour_db = hump(pitch_hz, design.uniform(8, 30), design.uniform(8, 30)) + ripple(rng, 2, 2)
        unit_s = len(unit) / track.rate_hz
        times_s = np.zeros(1)
        if unit_s < 0.08 or (unit_s < 1 and design.chance(0.5)):
            interval_s = design.log_uniform(max(0.006, unit_s / stretch), 1.2)
            length_s = design.log_uniform(max(0.2, 2.5 * interval_s), 4)
            times_s = rng.beats(stretch * interval_s, length_s, jitter=design.pick(0, 0.02, 0.1))
        times_s += rng.uniform(*sorted((0, FRAME_S - times_s[-1] - unit_s)))
        for time_s in times_s:
            track.put(time_s, unit, rng.lognormal(0, 0.15))
        measure = LOW_TONE if pitch_hz < 1500 else TONE if is_tonal and unit_s > 0.15 else PING
        path = rng.pick(long_echoes, long_echoes, short_echoes)(track)
        scene.add(track, measure, rng.skewed(*_SNR_DB), colour_db=colour_db, path=path)

    return source


def _call(design: Rng, track: Track, pitch_hz: float, stretch: float) -> Float32s:
    share = np.linspace(-0.5, 0.5, 300)
    length_s = design.log_uniform(0.2, 3) if design.chance(0.65) else design.log_uniform(0.002, 0.2)
    octaves = design.pick(0, 1, 1) * design.normal(0, 0.6) * share
    if design.chance(0.5):
        octaves += design.log_uniform(0.03, 0.4) * design.wander(300, design.log_uniform(1, 12))
    if design.chance(0.15):
        octaves += design.log_uniform(0.02, 0.25) * np.sin(share * design.uniform(15, 100))
    harmonics = overtones(track.rng, design.count(1, 20), design.uniform(0, 12), 3)
    contour_hz = np.minimum(pitch_hz * 2**octaves, 0.45 * track.rate_hz)
    loudness = gate(0.1) if design.chance(0.25) else swell(track.rng, 2)
    return track.tone(contour_hz, stretch * max(length_s, 4 / pitch_hz), harmonics, loudness)
