"""Human-made sounds that are none of the classes: sonar, deterrents, modems, pile driving, explosions."""

import numpy as np

from seasift.acoustics.frontends.filterbank import FRAME_S
from seasift.lab.simulate.scene import LOW_TONE, PING, TONE, Scene, long_echoes, short_echoes
from seasift.lab.simulate.spectra import hump, ripple
from seasift.lab.simulate.track import gate, overtones


def sonar(scene: Scene) -> None:
    """Naval pings: exact tones and sweeps of even loudness, often in a sequence, with long reverberation."""
    rng, track = scene.rng, scene.track()
    if rng.chance(0.8):
        centre_hz = rng.log_uniform(900, 8000)
    else:
        centre_hz = rng.pick(rng.log_uniform(160, 900), rng.log_uniform(20_000, 28_000))
    time_s, widest = rng.uniform(-0.8, 2), 0.7 if centre_hz < 2000 else 0.2
    harmonics = overtones(rng, rng.count(1, 6), rng.uniform(15, 45))
    for _ in range(rng.count(1, 5)):
        length_s, width = rng.log_uniform(0.1, 2), rng.pick(0, rng.uniform(-widest, widest))
        if rng.chance(0.15):  # a profiler's quick, wide chirp
            length_s, width = rng.log_uniform(0.04, 0.15), rng.uniform(-0.9, 0.9)
        ramp = 1 + width * np.linspace(-0.5, 0.5, 100)
        contour_hz = centre_hz * rng.uniform(0.92, 1.08) * rng.pick(ramp, 1 / ramp)
        track.put(time_s, track.tone(contour_hz, length_s, harmonics, gate(rng.log_uniform(0.01, 0.2))))
        time_s += length_s + rng.pick(0, rng.uniform(0, 0.8))
    scene.doubtful.add("vessel")  # a ship carries it
    scene.add(track, TONE, rng.uniform(10, 50), path=long_echoes(track))


def pinger(scene: Scene) -> None:
    """Net pingers, long-toned seal scarers and modems: exact tones, alone, in volleys or hopping."""
    rng, track = scene.rng, scene.track()
    pitch_hz = rng.pick(10_000, rng.log_uniform(2500, 20_000), rng.log_uniform(8000, 40_000)) * rng.uniform(0.95, 1.05)
    kind = rng.pick("beep", "beep", "volley", "hops")
    harmonics = overtones(rng, rng.count(1, 5), rng.uniform(5, 25))
    length_s = rng.log_uniform(0.05, 2) if kind == "beep" else rng.log_uniform(0.0015, 0.05)
    interval_s = length_s + (rng.log_uniform(0.2, 5) if kind == "beep" else rng.log_uniform(0.01, 0.09))
    start_s, hop = rng.uniform(-0.05, 2), rng.uniform(0.05, 0.3) * (kind == "hops")
    sweep = np.array([1, rng.pick(1, rng.log_uniform(0.8, 2)) if pitch_hz > 20_000 else 1])
    for time_s in start_s + rng.beats(interval_s, rng.uniform(0.8, 3), jitter=rng.pick(0, 0, 0.3)):
        contour_hz = sweep * pitch_hz * (1 + hop * rng.integers(-4, 5) / 4)
        track.put(time_s, track.tone(contour_hz, length_s, harmonics, gate(0.03 if kind == "beep" else 0.15)))
    scene.add(track, PING, rng.uniform(5, 45), path=long_echoes(track))


def deterrent(scene: Scene) -> None:
    """Seal scarers at fish farms: volleys of very short tones on a machine's beat, from several units, near or far."""
    rng, track = scene.rng, scene.track()
    pitch_hz = rng.pick(rng.uniform(9500, 10_800), rng.log_uniform(4500, 20_000))
    any_timing_s = rng.log_uniform(0.001, 0.015), rng.log_uniform(0.015, 0.12)
    length_s, interval_s = rng.pick((0.0014, 0.04), (0.002, 0.022), any_timing_s)
    harmonics = overtones(rng, rng.count(1, 4), rng.uniform(8, 40))
    hop, edge = rng.pick(0, 0, rng.uniform(0.05, 0.5)), rng.pick(0.002, rng.uniform(0.05, 0.5))
    length_s *= rng.uniform(0.8, 1.25)
    pulses = [
        track.tone(np.full(2, pitch_hz * 2 ** (hop * step)), length_s, harmonics, gate(edge))
        for step in (np.linspace(-1, 1, 8) if hop else [0])
    ]
    for _ in range(rng.pick(1, 1, 1, rng.count(2, 4))):
        volley_s = rng.pick(2.25, 5, rng.log_uniform(0.3, 3))
        times_s = rng.beats(interval_s * rng.uniform(0.9, 1.1), volley_s, jitter=rng.pick(0, 0, 0, 0.3))
        times_s += (FRAME_S - volley_s) * rng.random()
        amplitudes = np.full(len(times_s), rng.lognormal(0, 0.7))
        track.put_pulses(times_s, amplitudes, np.array(pulses), rng.integers(len(pulses), size=len(times_s)))
    path = rng.pick(None, short_echoes(track), long_echoes(track))
    scene.add(track, PING, rng.uniform(8, 62), path=path)


def impacts(scene: Scene) -> None:
    """Pile strikes and air guns on a beat, or one explosion with its bubble's pulses."""
    rng, track = scene.rng, scene.track()
    blow = track.burst(rng.log_uniform(1e-4, 0.01), rng.log_uniform(0.002, 0.15))
    if rng.chance(0.15):  # far off in shallow water, its lowest notes arrive last
        chirp_hz = np.geomspace(rng.log_uniform(200, 500), rng.log_uniform(30, 100), 50)
        blow = track.tone(chirp_hz, rng.uniform(0.25, 0.75), np.ones(1), gate(0.3))
    times_s = rng.beats(rng.log_uniform(0.6, 2.5), FRAME_S, jitter=0.01)
    if rng.chance(0.5):
        times_s = rng.log_uniform(0.01, 0.15) * np.arange(rng.count(1, 3)) + rng.uniform(0, 2)
    for time_s in times_s + rng.uniform(0, 0.7):
        track.put(time_s, blow, rng.uniform(0.6, 1))
    colour_db = hump(rng.log_uniform(40, 600), rng.uniform(4, 9), rng.uniform(6, 14)) + ripple(rng, 3, 3)
    scene.add(track, LOW_TONE, rng.uniform(12, 55), colour_db=colour_db, path=long_echoes(track))


def breathing(scene: Scene) -> None:
    """A diver's regulator: a hiss of about a second, with resonances."""
    rng, track = scene.rng, scene.track(48_000)
    sound = rng.white(int(rng.uniform(0.4, 1.8) * track.rate_hz))
    track.put(rng.uniform(-0.3, 2.3), sound * np.hanning(len(sound)) ** rng.uniform(0.2, 1))
    colour_db = hump(rng.log_uniform(1500, 12_000), 9, 9) + ripple(rng, rng.uniform(2, 8), rng.log_uniform(2, 15))
    scene.add(track, TONE, rng.uniform(8, 35), colour_db=colour_db)
