"""Made sounds that are none of the classes: sonar, deterrents, modems, pile driving, explosions."""

import numpy as np

from seasift.acoustics.frontends.filterbank import FRAME_S
from seasift.lab.simulate.scene import LOW_TONE, PING, TONE, Scene, long_echoes, short_echoes
from seasift.lab.simulate.spectra import hump, ripple
from seasift.lab.simulate.track import gate, overtones


def sonar(scene: Scene) -> None:
    """Naval pings: exact tones and sweeps of even loudness, often in a sequence, with long reverberation."""
    dice, track = scene.dice, scene.track()
    centre_hz = dice.log(900, 8000) if dice.chance(0.8) else dice.pick(dice.log(160, 900), dice.log(20_000, 28_000))
    time_s, widest = dice.uniform(-0.8, 2), 0.7 if centre_hz < 2000 else 0.2
    harmonics = overtones(dice, dice.count(1, 6), dice.uniform(15, 45))
    for _ in range(dice.count(1, 5)):
        length_s, width = dice.log(0.1, 2), dice.pick(0, dice.uniform(-widest, widest))
        if dice.chance(0.15):  # a profiler's quick, wide chirp
            length_s, width = dice.log(0.04, 0.15), dice.uniform(-0.9, 0.9)
        ramp = 1 + width * np.linspace(-0.5, 0.5, 100)
        contour_hz = centre_hz * dice.uniform(0.92, 1.08) * dice.pick(ramp, 1 / ramp)
        track.put(time_s, track.voice(contour_hz, length_s, harmonics, gate(dice.log(0.01, 0.2))))
        time_s += length_s + dice.pick(0, dice.uniform(0, 0.8))
    scene.doubtful.add("vessel")  # a ship carries it
    scene.add(track, TONE, dice.uniform(10, 50), path=long_echoes(track))


def pinger(scene: Scene) -> None:
    """Net pingers, long-toned seal scarers and modems: exact tones, alone, in volleys or hopping."""
    dice, track = scene.dice, scene.track()
    pitch_hz = dice.pick(10_000, dice.log(2500, 20_000), dice.log(8000, 40_000)) * dice.uniform(0.95, 1.05)
    kind = dice.pick("beep", "beep", "volley", "hops")
    harmonics = overtones(dice, dice.count(1, 5), dice.uniform(5, 25))
    length_s = dice.log(0.05, 2) if kind == "beep" else dice.log(0.0015, 0.05)
    interval_s = length_s + (dice.log(0.2, 5) if kind == "beep" else dice.log(0.01, 0.09))
    start_s, hop = dice.uniform(-0.05, 2), dice.uniform(0.05, 0.3) * (kind == "hops")
    sweep = np.array([1, dice.pick(1, dice.log(0.8, 2)) if pitch_hz > 20_000 else 1])
    for time_s in start_s + dice.beats(interval_s, dice.uniform(0.8, 3), jitter=dice.pick(0, 0, 0.3)):
        contour_hz = sweep * pitch_hz * (1 + hop * dice.integers(-4, 5) / 4)
        track.put(time_s, track.voice(contour_hz, length_s, harmonics, gate(0.03 if kind == "beep" else 0.15)))
    scene.add(track, PING, dice.uniform(5, 45), path=long_echoes(track))


def deterrent(scene: Scene) -> None:
    """Seal scarers at fish farms: volleys of very short tones on a machine's beat, from several units, near or far."""
    dice, track = scene.dice, scene.track()
    pitch_hz = dice.pick(dice.uniform(9500, 10_800), dice.log(4500, 20_000))
    length_s, interval_s = dice.pick((0.0014, 0.04), (0.002, 0.022), (dice.log(0.001, 0.015), dice.log(0.015, 0.12)))
    harmonics = overtones(dice, dice.count(1, 4), dice.uniform(8, 40))
    hop, edge = dice.pick(0, 0, dice.uniform(0.05, 0.5)), dice.pick(0.002, dice.uniform(0.05, 0.5))
    length_s *= dice.uniform(0.8, 1.25)
    pulses = [
        track.voice(np.full(2, pitch_hz * 2 ** (hop * step)), length_s, harmonics, gate(edge))
        for step in (np.linspace(-1, 1, 8) if hop else [0])
    ]
    for _ in range(dice.pick(1, 1, 1, dice.count(2, 4))):
        volley_s = dice.pick(2.25, 5, dice.log(0.3, 3))
        times_s = dice.beats(interval_s * dice.uniform(0.9, 1.1), volley_s, jitter=dice.pick(0, 0, 0, 0.3))
        times_s += (FRAME_S - volley_s) * dice.random()
        sizes = np.full(len(times_s), dice.lognormal(0, 0.7))
        track.put_pulses(times_s, sizes, np.array(pulses), dice.integers(len(pulses), size=len(times_s)))
    path = dice.pick(None, short_echoes(track), long_echoes(track))
    scene.add(track, PING, dice.uniform(8, 62), path=path)


def impacts(scene: Scene) -> None:
    """Pile strikes and air guns on a beat, or one explosion with its bubble's pulses."""
    dice, track = scene.dice, scene.track()
    blow = track.burst(dice.log(1e-4, 0.01), dice.log(0.002, 0.15))
    if dice.chance(0.15):  # far off in shallow water, its lowest notes arrive last
        chirp_hz = np.geomspace(dice.log(200, 500), dice.log(30, 100), 50)
        blow = track.voice(chirp_hz, dice.uniform(0.25, 0.75), np.ones(1), gate(0.3))
    times_s = dice.beats(dice.log(0.6, 2.5), FRAME_S, jitter=0.01)
    if dice.chance(0.5):
        times_s = dice.log(0.01, 0.15) * np.arange(dice.count(1, 3)) + dice.uniform(0, 2)
    for time_s in times_s + dice.uniform(0, 0.7):
        track.put(time_s, blow, dice.uniform(0.6, 1))
    colour_db = hump(dice.log(40, 600), dice.uniform(4, 9), dice.uniform(6, 14)) + ripple(dice, 3, 3)
    scene.add(track, LOW_TONE, dice.uniform(12, 55), colour_db=colour_db, path=long_echoes(track))


def breathing(scene: Scene) -> None:
    """A diver's regulator: a hiss of about a second, with resonances."""
    dice, track = scene.dice, scene.track(48_000)
    sound = dice.white(int(dice.uniform(0.4, 1.8) * track.rate_hz))
    track.put(dice.uniform(-0.3, 2.3), sound * np.hanning(len(sound)) ** dice.uniform(0.2, 1))
    colour_db = hump(dice.log(1500, 12_000), 9, 9) + ripple(dice, dice.uniform(2, 8), dice.log(2, 15))
    scene.add(track, TONE, dice.uniform(8, 35), colour_db=colour_db)
