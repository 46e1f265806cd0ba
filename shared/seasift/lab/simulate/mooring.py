"""Noise of the mooring itself: flow, strum, knocks, chain and rope."""

import numpy as np

from seasift.acoustics.frontends.filterbank import FRAME_S
from seasift.lab.simulate.scene import LOW_TONE, PING, TONE, Scene, short_echoes
from seasift.lab.simulate.spectra import hump, low_pass, ripple
from seasift.lab.simulate.track import overtones, swell


def flow(scene: Scene) -> None:
    """Eddies on the hydrophone, and sometimes the cable's strum."""
    rng, track = scene.rng, scene.track(12_000)
    gusts = np.exp(rng.uniform(0.1, 1) * rng.wander(600, rng.log_uniform(1, 30)))
    audio = rng.gusts(len(track.audio), gusts)
    shape_db = low_pass(rng.log_uniform(4, 50), rng.uniform(7, 18)) + low_pass(2000, 30) + ripple(rng, 2, 2)
    scene.add_steady(audio, scene.over_background(shape_db, rng.uniform(5, 60), 8, 200))
    if rng.chance(0.35):
        pitch_hz = rng.log_uniform(4, 45) * (1 + rng.log_uniform(0.005, 0.08) * rng.wander(200, 4))
        harmonics = overtones(rng, rng.count(1, 10), rng.uniform(5, 15))
        track.put(0, track.tone(pitch_hz, FRAME_S, harmonics, np.exp(0.5 * rng.wander(200, 4))))
        scene.add(track, LOW_TONE, rng.uniform(3, 25))


def knocks(scene: Scene) -> None:
    """Something bumps the frame, by chance or in time with the strum, and may bounce."""
    rng, track = scene.rng, scene.track()
    # What swings on a beat is heavy, and thuds. A sharp, high, even train is a sperm whale.
    on_a_beat = rng.chance(0.4)
    lowest_hz = rng.log_uniform(40, 500 if on_a_beat else 2500)
    modes_hz = lowest_hz * np.exp(rng.uniform(0, rng.uniform(1, 4), rng.count(3, 12)))
    knock = track.ring(modes_hz, min(rng.log_uniform(1.5, 30) / lowest_hz, 0.1))
    crack = track.burst(5e-5, rng.log_uniform(2e-4, 0.004))[: len(knock)]
    knock[: len(crack)] += rng.log_uniform(0.01, 0.2 if on_a_beat else 1) * crack
    regular = rng.beats(rng.log_uniform(0.06, 1.5), FRAME_S, jitter=rng.log_uniform(0.03, 0.3)) + rng.uniform(0, 0.5)
    for time_s in regular if on_a_beat else rng.arrivals(rng.log_uniform(0.5, 8), FRAME_S):
        amplitude = rng.lognormal(0, 0.6)
        for bounce in range(rng.count(1, 3)):
            track.put(time_s + bounce * rng.uniform(0.01, 0.05), knock, amplitude * 0.5**bounce)
    colour_db = low_pass(rng.log_uniform(500, 4000 if on_a_beat else 30_000), rng.uniform(3, 12))
    if on_a_beat:
        scene.add(track, LOW_TONE, rng.uniform(12, 50), colour_db=colour_db)
    else:
        scene.add(track, PING, rng.uniform(8, 45), colour_db=colour_db)


def chain(scene: Scene) -> None:
    """Links and shackles that ring for tens of milliseconds, and bounce. Those by the hydrophone have no echo."""
    rng = scene.rng
    track = scene.track(rng.pick(48_000, 96_000))
    lowest_hz = rng.log_uniform(1000, 9000)
    decay_s = rng.log_uniform(rng.pick(0.0015, 0.008), 0.04)
    span = rng.uniform(0.7, 2.2)
    links = [
        track.ring(lowest_hz * np.exp(rng.uniform(0, span, rng.integers(2, 10))), decay_s, rng.uniform(0, 0.5))
        for _ in range(rng.count(1, 3))
    ]
    gap_s, evenness = rng.log_uniform(0.02, 0.12), rng.log_uniform(1, 100)
    for start_s in rng.uniform(-0.1, FRAME_S, rng.count(1, 9)):
        gaps_s = rng.gamma(evenness, gap_s / evenness, rng.count(1, 10))
        for bounce, time_s in enumerate(start_s + np.cumsum(gaps_s)):
            track.put(time_s, rng.pick(*links), rng.lognormal(-0.2 * bounce, 0.5))
    snr_db = rng.uniform(5, 28) if rng.chance(0.55) else rng.uniform(8, 60)
    scene.add(track, PING, snr_db, path=short_echoes(track) if rng.chance(0.4) else None)


def rope(scene: Scene) -> None:
    """Stick and slip: a creak is a run of knocks, a squeak the same so fast that it has a rough pitch."""
    rng, track = scene.rng, scene.track(48_000)
    body_db = hump(rng.log_uniform(200, 2500), rng.uniform(2, 9), rng.uniform(5, 14)) + ripple(rng, 7, 4)
    squeaks = rng.chance(0.4)
    for start_s in rng.uniform(-0.2, 2.7, rng.count(1, 4)):
        if squeaks:
            wobble = 0.08 * rng.wander(400, 2) + rng.uniform(0.015, 0.05) * rng.wander(400, 40)
            harmonics = overtones(rng, 30, rng.uniform(0, 6))
            pitch_hz = rng.log_uniform(150, 1800) * np.exp(wobble)
            track.put(start_s, track.tone(pitch_hz, rng.log_uniform(0.05, 0.6), harmonics, swell(rng, 6, 25)))
        else:
            interval_s, length_s = rng.log_uniform(0.004, 0.08), rng.log_uniform(0.1, 1.2)
            times_s = start_s + rng.beats(interval_s, length_s, jitter=0.1, drift=0.4)
            amplitudes = rng.lognormal(0, 0.4, len(times_s))
            track.put_pulses(times_s, amplitudes, track.burst(1e-4, rng.log_uniform(3e-4, 0.002))[None])
    scene.add(track, TONE, rng.uniform(5, 30), colour_db=body_db)
