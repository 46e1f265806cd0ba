"""The class `vessel`: engines, propellers and echo-sounders. Also traffic too far off to count."""

import numpy as np
from scipy import fft

from seasift.acoustics.frontends.filterbank import FRAME_S, Floats
from seasift.lab.simulate.rng import Audio, Curve, Dice, stretch
from seasift.lab.simulate.scene import PING, TONE, Scene, echoes, short_echoes
from seasift.lab.simulate.spectra import GRID_HZ, absorption, add_db, gains, hump, low_pass, ripple
from seasift.lab.simulate.track import gate

_LINES_RATE_HZ = 12_000


def vessel(scene: Scene) -> None:
    """A ship or a boat that stands over the background: cavitation, its beat, and machinery's lines."""
    dice, track = scene.dice, scene.track()
    boat = dice.chance(0.5)
    peak_hz = dice.log(120, 2500) if boat else dice.log(25, 400)
    shape_db = hump(peak_hz, dice.uniform(3, 15), dice.uniform(3, 9)) + absorption(dice.log(0.1, 8))
    shape_db += ripple(dice, dice.uniform(0, 4), dice.log(1, 4)) + ripple(dice, dice.uniform(0, 3), dice.log(5, 25))
    snr_db = dice.skewed(10, 40) if scene.fixed_snr_db is None else scene.fixed_snr_db
    level_db = scene.over_background(shape_db, snr_db, 150, 3000)
    within = (GRID_HZ > 150) & (GRID_HZ < 3000)
    scene.vessel_db[within] = (level_db - scene.background_db)[within]

    hiss_db = scene.background_db
    shaft_hz = dice.log(6, 50) if boat else dice.log(1, 6)
    beat = _blade_beat(dice, shaft_hz)
    n = len(track.audio)
    audio = dice.gusts(n, beat)
    if dice.chance(0.5):
        audio = _under_way(dice, audio, track.rate_hz)
    scene.add_steady(audio, level_db, _interference(dice, len(scene.spectrum)))
    if dice.chance(0.95):
        firing_hz = dice.log(12, 120) if boat else dice.log(4, 35)
        lines_hz = [firing_hz * np.arange(1, dice.count(8, 80)) / dice.pick(1, 1, 2)]
        lines_hz.append(shaft_hz * dice.integers(3, 6) * np.arange(1, dice.count(3, 12)))
        lines_hz.append(np.exp(dice.uniform(np.log(40), np.log(5500), dice.count(1, 40))))
        # Engines and blades are loudest in their first harmonics; gears may sing anywhere.
        over_db = dice.uniform(0, 18) + add_db(
            ripple(dice, 4, 1), low_pass(dice.log(80, 600), 12) + dice.uniform(0, 16)
        )
        wobble = dice.log(5e-5, 0.015 if boat else 0.005)
        _add_lines(scene, np.concatenate(lines_hz), add_db(level_db, hiss_db - 6) + over_db, wobble)
    if dice.chance(0.45):
        _cavitation(scene, beat)
    if dice.chance(0.15):
        _whine(scene)


def far_traffic(scene: Scene) -> None:
    """Shipping beyond the horizon is in nearly every recording: a low hump and faint lines, with little hiss above."""
    dice = scene.dice
    shape_db = hump(dice.log(30, 120), dice.uniform(4, 12), dice.uniform(6, 14))
    shape_db += ripple(dice, dice.uniform(1, 5), dice.log(3, 25)) / (1 + GRID_HZ / 600)
    scene.add_hiss(scene.over_background(shape_db, dice.uniform(0, 25), 30, 150))
    lines_hz = np.exp(dice.uniform(np.log(15), np.log(dice.log(100, 1800)), dice.count(1, 30)))
    if dice.chance(0.4):  # the first harmonics of an engine carry furthest
        firing_hz = dice.log(6, 60)
        lines_hz = np.append(lines_hz, np.arange(firing_hz, dice.log(120, 500), firing_hz))
    _add_lines(
        scene,
        lines_hz,
        scene.background_db + dice.uniform(0, 8) + add_db(0 * GRID_HZ, low_pass(120, 12) + dice.uniform(-5, 10)),
        dice.log(3e-4, 0.004),
    )


def echo_sounder(scene: Scene) -> None:
    """Short pings of one frequency, or a short sweep, evenly spaced and followed by the bottom's return."""
    dice, track = scene.dice, scene.track()
    usual_hz = [
        hz for hz in (3500, 12_000, 12_000, 18_000, 24_000, 28_000, 33_000, 38_000, 38_000) if hz < 0.9 * scene.band_hz
    ]
    pitch_hz = dice.pick(*usual_hz) if dice.chance(0.6) else dice.uniform(0.35, 0.88) * scene.band_hz
    sweep = dice.pick(0, 0, dice.uniform(-0.15, 0.15), dice.uniform(-0.3, 0.8))
    contour_hz = np.minimum(pitch_hz * (1 + sweep * np.linspace(-0.5, 0.5, 50)), 0.48 * track.rate_hz)
    length_s = dice.log(0.005 if abs(sweep) > 0.15 else 5e-4, 0.04)
    sectors = [1] if dice.chance(0.88) else np.linspace(0.9, 1, dice.count(2, 8))  # a multibeam sounds each in turn
    edges = gate(dice.log(0.05, 0.5))
    ping = np.concatenate([track.voice(contour_hz * each, length_s, np.ones(1), edges) for each in sectors])
    interval_s = dice.log(0.2, 10)
    for time_s in dice.uniform(0.02, min(interval_s, 2.8)) + dice.beats(interval_s, FRAME_S):
        track.put(time_s, ping, dice.lognormal(0, 0.25))
    path = echoes(track, spread_s=dice.log(0.01, 0.5), tail_s=dice.log(0.005, 0.5), tail_db=dice.uniform(-12, 22))
    scene.add(track, PING, dice.skewed(18, 52), path=path, name="vessel")


def _blade_beat(dice: Dice, shaft_hz: float) -> Curve:
    """Cavitation's loudness: each blade peaks once a turn, and no two blades are alike."""
    n_blades = dice.integers(3, 6)
    turns = shaft_hz * (np.linspace(0, FRAME_S, 6000) + 0.004 * dice.wander(6000, 4)) + dice.random()
    blades = dice.lognormal(0, 0.4, n_blades)[(turns * n_blades).astype(int) % n_blades]
    peaks = blades * np.sin(np.pi * turns * n_blades) ** (2 * dice.count(1, 5))
    return np.asarray((1 + dice.log(0.05, 3) * peaks) * np.exp(dice.uniform(0, 0.2) * dice.wander(6000, 8)))


def _under_way(dice: Dice, audio: Audio, rate_hz: int) -> Audio:
    """As it moves its echoes slide, and their fringes draw slanting stripes that could pass for whistles."""
    mixed, now = audio.copy(), np.arange(len(audio), dtype=np.int32)
    for _ in range(2):
        delays_s = dice.log(2e-4, 0.004) * np.exp(dice.log(0.02, 0.3) * dice.wander(600, dice.log(0.5, 5)))
        delays = np.repeat(np.round(delays_s * rate_hz).astype(np.int32), len(audio) // 600)
        mixed += np.float32(dice.uniform(-0.9, 0.9)) * audio[now - delays]
    return mixed


def _interference(dice: Dice, n_bins: int) -> Floats:
    """One source heard by several paths has fringes in its spectrum, which noise from all round lacks."""
    frequency_hz = np.arange(n_bins, dtype=np.float32) / FRAME_S
    fringes = np.zeros(n_bins, np.float32)
    for _ in range(3):
        fringes += dice.uniform(0, 0.4) * np.cos(2 * np.pi * dice.log(2e-4, 0.03) * frequency_hz + dice.uniform(0, 7))
    return np.asarray(np.exp(fringes / (1 + frequency_hz / dice.log(1000, 20_000))), np.float32)


def _add_lines(scene: Scene, lines_hz: Curve, level_db: Curve, wobble: float) -> None:
    """Tones that stand at about `level_db` in a 2 Hz band, and waver together with the engine's speed."""
    dice, n = scene.dice, FRAME_S * _LINES_RATE_HZ
    places = np.round(lines_hz[lines_hz < 5500] * FRAME_S).astype(int)
    bins = np.zeros(n // 2 + 1, np.complex64)
    bins[places] = dice.lognormal(-0.4, 0.8, len(places)) * np.exp(2j * np.pi * dice.random(len(places)))
    steady = fft.irfft(bins * gains(level_db + 8, len(bins)), 4 * n) * 4
    clock = 4 * np.cumsum(1 + wobble * dice.wander(n, dice.log(1, 8)))
    audio = np.interp(clock % (4 * n), np.arange(4 * n), steady) * np.exp(0.15 * dice.wander(n, 6))
    scene.spectrum[: len(bins)] += fft.rfft((audio * stretch(gate(0.003), n)).astype(np.float32))


def _cavitation(scene: Scene, beat: Curve) -> None:
    """Collapsing cavities crack like clicks, in clusters at each blade, loudest at low frequencies."""
    dice, track = scene.dice, scene.track()
    times_s = dice.arrivals(dice.log(100, 3000), FRAME_S)
    share = (beat / beat.max())[(times_s / FRAME_S * len(beat)).astype(int)] ** dice.uniform(2, 6)
    times_s = times_s[dice.random(len(times_s)) < share]
    peak_hz = dice.log(500, 10_000)
    shapes_db = np.stack([hump(peak_hz * dice.lognormal(0, 0.5), 6, dice.uniform(2, 8)) for _ in range(16)])
    sizes = dice.lognormal(0, 0.7, len(times_s))
    track.put_pulses(times_s, sizes, track.pulse_shapes(shapes_db, echo=0.8), dice.integers(16, size=len(sizes)))
    scene.add(track, PING, dice.skewed(10, 32), path=short_echoes(track))


def _whine(scene: Scene) -> None:
    """Gears, turbochargers and singing propellers: high tones that waver but never stop."""
    dice, track = scene.dice, scene.track(48_000)
    waver = 1 + dice.log(3e-4, 0.015) * dice.wander(300, dice.log(1, 15))
    for _ in range(dice.count(1, 4)):
        loudness = np.exp(dice.uniform(0.1, 0.8) * dice.wander(300, dice.log(3, 30)))
        track.put(0, track.voice(dice.log(600, 12_000) * waver, FRAME_S, np.array([1, 0.3, 0.2]), loudness))
    scene.add(track, TONE, dice.uniform(4, 25))
