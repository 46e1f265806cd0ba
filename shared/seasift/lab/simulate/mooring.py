"""Noise of the mooring itself: flow, strum, knocks, chain and rope."""

import numpy as np

from seasift.acoustics.frontends.filterbank import FRAME_S
from seasift.lab.simulate.scene import LOW_TONE, PING, TONE, Scene, short_echoes
from seasift.lab.simulate.spectra import hump, low_pass, ripple
from seasift.lab.simulate.track import overtones, swell


def flow(scene: Scene) -> None:
    """Eddies on the hydrophone, and sometimes the cable's strum."""
    dice, track = scene.dice, scene.track(12_000)
    gusts = np.exp(dice.uniform(0.1, 1) * dice.wander(600, dice.log(1, 30)))
    audio = dice.gusts(len(track.audio), gusts)
    shape_db = low_pass(dice.log(4, 50), dice.uniform(7, 18)) + low_pass(2000, 30) + ripple(dice, 2, 2)
    scene.add_steady(audio, scene.over_background(shape_db, dice.uniform(5, 60), 8, 200))
    if dice.chance(0.35):
        pitch_hz = dice.log(4, 45) * (1 + dice.log(0.005, 0.08) * dice.wander(200, 4))
        harmonics = overtones(dice, dice.count(1, 10), dice.uniform(5, 15))
        track.put(0, track.voice(pitch_hz, FRAME_S, harmonics, np.exp(0.5 * dice.wander(200, 4))))
        scene.add(track, LOW_TONE, dice.uniform(3, 25))


def knocks(scene: Scene) -> None:
    """Something bumps the frame, by chance or in time with the strum, and may bounce."""
    dice, track = scene.dice, scene.track()
    # What swings on a beat is heavy, and thuds. A sharp, high, even train is a sperm whale.
    on_a_beat = dice.chance(0.4)
    lowest_hz = dice.log(40, 500 if on_a_beat else 2500)
    modes_hz = lowest_hz * np.exp(dice.uniform(0, dice.uniform(1, 4), dice.count(3, 12)))
    knock = track.ring(modes_hz, min(dice.log(1.5, 30) / lowest_hz, 0.1))
    crack = track.burst(5e-5, dice.log(2e-4, 0.004))[: len(knock)]
    knock[: len(crack)] += dice.log(0.01, 0.2 if on_a_beat else 1) * crack
    regular = dice.beats(dice.log(0.06, 1.5), FRAME_S, jitter=dice.log(0.03, 0.3)) + dice.uniform(0, 0.5)
    for time_s in regular if on_a_beat else dice.arrivals(dice.log(0.5, 8), FRAME_S):
        size = dice.lognormal(0, 0.6)
        for bounce in range(dice.count(1, 3)):
            track.put(time_s + bounce * dice.uniform(0.01, 0.05), knock, size * 0.5**bounce)
    colour_db = low_pass(dice.log(500, 4000 if on_a_beat else 30_000), dice.uniform(3, 12))
    if on_a_beat:
        scene.add(track, LOW_TONE, dice.uniform(12, 50), colour_db=colour_db)
    else:
        scene.add(track, PING, dice.uniform(8, 45), colour_db=colour_db)


def chain(scene: Scene) -> None:
    """Links and shackles that ring for tens of milliseconds, and bounce. Those by the hydrophone have no echo."""
    dice = scene.dice
    track = scene.track(dice.pick(48_000, 96_000))
    lowest_hz, decay_s, span = dice.log(1000, 9000), dice.log(dice.pick(0.0015, 0.008), 0.04), dice.uniform(0.7, 2.2)
    links = [
        track.ring(lowest_hz * np.exp(dice.uniform(0, span, dice.integers(2, 10))), decay_s, dice.uniform(0, 0.5))
        for _ in range(dice.count(1, 3))
    ]
    gap_s, evenness = dice.log(0.02, 0.12), dice.log(1, 100)
    for start_s in dice.uniform(-0.1, FRAME_S, dice.count(1, 9)):
        gaps_s = dice.gamma(evenness, gap_s / evenness, dice.count(1, 10))
        for bounce, time_s in enumerate(start_s + np.cumsum(gaps_s)):
            track.put(time_s, dice.pick(*links), dice.lognormal(-0.2 * bounce, 0.5))
    snr_db = dice.uniform(5, 28) if dice.chance(0.55) else dice.uniform(8, 60)
    scene.add(track, PING, snr_db, path=short_echoes(track) if dice.chance(0.4) else None)


def rope(scene: Scene) -> None:
    """Stick and slip: a creak is a run of knocks, a squeak the same so fast that it has a rough pitch."""
    dice, track = scene.dice, scene.track(48_000)
    body_db = hump(dice.log(200, 2500), dice.uniform(2, 9), dice.uniform(5, 14)) + ripple(dice, 7, 4)
    squeaks = dice.chance(0.4)
    for start_s in dice.uniform(-0.2, 2.7, dice.count(1, 4)):
        if squeaks:
            wobble = 0.08 * dice.wander(400, 2) + dice.uniform(0.015, 0.05) * dice.wander(400, 40)
            harmonics = overtones(dice, 30, dice.uniform(0, 6))
            squeak = track.voice(
                dice.log(150, 1800) * np.exp(wobble), dice.log(0.05, 0.6), harmonics, swell(dice, 6, 25)
            )
            track.put(start_s, squeak)
        else:
            times_s = start_s + dice.beats(dice.log(0.004, 0.08), dice.log(0.1, 1.2), jitter=0.1, drift=0.4)
            sizes = dice.lognormal(0, 0.4, len(times_s))
            track.put_pulses(times_s, sizes, track.burst(1e-4, dice.log(3e-4, 0.002))[None], 0 * times_s.astype(int))
    scene.add(track, TONE, dice.uniform(5, 30), colour_db=body_db)
