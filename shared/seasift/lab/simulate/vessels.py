"""The class `vessel`: engines, propellers and echo-sounders. Also traffic too far off to count."""

import numpy as np
from scipy import fft

from seasift.acoustics.frontends.filterbank import FRAME_S
from seasift.core.arrays import Float32s, Floats
from seasift.lab.simulate.rng import Rng, interpolate
from seasift.lab.simulate.scene import PING, PINGS, TONE, Scene, echoes, short_echoes
from seasift.lab.simulate.spectra import GRID_HZ, absorption, add_db, gains, hump, low_pass, ripple
from seasift.lab.simulate.track import gate

_LINES_RATE_HZ = 12_000
_SOUNDERS_HZ = (3500, 12_000, 12_000, 18_000, 24_000, 28_000, 33_000, 38_000, 38_000)  # the commonest come twice


def vessel(scene: Scene) -> None:
    """A ship or a boat that stands over the background: cavitation, its beat, and machinery's lines."""
    rng, track = scene.rng, scene.track()
    boat = rng.chance(0.5)
    peak_hz = rng.log_uniform(120, 2500) if boat else rng.log_uniform(25, 400)
    shape_db = hump(peak_hz, rng.uniform(3, 15), rng.uniform(3, 9)) + absorption(rng.log_uniform(0.1, 8))
    coarse_db = ripple(rng, rng.uniform(0, 4), rng.log_uniform(1, 4))
    shape_db += coarse_db + ripple(rng, rng.uniform(0, 3), rng.log_uniform(5, 25))
    snr_db = rng.skewed(10, 40) if scene.fixed_snr_db is None else scene.fixed_snr_db
    level_db = scene.over_background(shape_db, snr_db, 150, 3000)
    within = (GRID_HZ > 150) & (GRID_HZ < 3000)
    scene.vessel_db[within] = (level_db - scene.background_db)[within]

    hiss_db = scene.background_db
    shaft_hz = rng.log_uniform(6, 50) if boat else rng.log_uniform(1, 6)
    beat = _blade_beat(rng, shaft_hz)
    n = len(track.audio)
    audio = rng.gusts(n, beat)
    if rng.chance(0.5):
        audio = _with_moving_echoes(rng, audio, track.rate_hz)
    scene.add_steady(audio, level_db, _interference(rng, len(scene.spectrum)))
    if rng.chance(0.95):
        firing_hz = rng.log_uniform(12, 120) if boat else rng.log_uniform(4, 35)
        lines_hz = [firing_hz * np.arange(1, rng.count(8, 80)) / rng.pick(1, 1, 2)]
        lines_hz.append(shaft_hz * rng.integers(3, 6) * np.arange(1, rng.count(3, 12)))
        lines_hz.append(np.exp(rng.uniform(np.log(40), np.log(5500), rng.count(1, 40))))
        # Engines and blades are loudest in their first harmonics; gears may sing anywhere.
        base_db, gears_db = rng.uniform(0, 18), ripple(rng, 4, 1)
        over_db = base_db + add_db(gears_db, low_pass(rng.log_uniform(80, 600), 12) + rng.uniform(0, 16))
        wobble = rng.log_uniform(5e-5, 0.015 if boat else 0.005)
        _add_lines(scene, np.concatenate(lines_hz), add_db(level_db, hiss_db - 6) + over_db, wobble)
    if rng.chance(0.45):
        _cavitation(scene, beat)
    if rng.chance(0.15):
        _whine(scene)


def far_traffic(scene: Scene) -> None:
    """Shipping beyond the horizon is in nearly every recording: a low hump and faint lines, with little hiss above."""
    rng = scene.rng
    shape_db = hump(rng.log_uniform(30, 120), rng.uniform(4, 12), rng.uniform(6, 14))
    shape_db += ripple(rng, rng.uniform(1, 5), rng.log_uniform(3, 25)) / (1 + GRID_HZ / 600)
    scene.add_hiss(scene.over_background(shape_db, rng.uniform(0, 25), 30, 150))
    lines_hz = np.exp(rng.uniform(np.log(15), np.log(rng.log_uniform(100, 1800)), rng.count(1, 30)))
    if rng.chance(0.4):  # the first harmonics of an engine carry furthest
        firing_hz = rng.log_uniform(6, 60)
        lines_hz = np.append(lines_hz, np.arange(firing_hz, rng.log_uniform(120, 500), firing_hz))
    level_db = scene.background_db + rng.uniform(0, 8) + add_db(0 * GRID_HZ, low_pass(120, 12) + rng.uniform(-5, 10))
    _add_lines(scene, lines_hz, level_db, wobble=rng.log_uniform(3e-4, 0.004))


def echo_sounder(scene: Scene) -> None:
    """Short pings of one frequency, or a short sweep, evenly spaced and followed by the bottom's return."""
    rng, track = scene.rng, scene.track()
    usual_hz = [hz for hz in _SOUNDERS_HZ if hz < 0.9 * scene.band_hz]
    pitch_hz = rng.pick(*usual_hz) if rng.chance(0.6) else rng.uniform(0.35, 0.88) * scene.band_hz
    sweep = rng.pick(0, 0, rng.uniform(-0.15, 0.15), rng.uniform(-0.3, 0.8))
    contour_hz = np.minimum(pitch_hz * (1 + sweep * np.linspace(-0.5, 0.5, 50)), 0.48 * track.rate_hz)
    length_s = rng.log_uniform(0.005 if abs(sweep) > 0.15 else 5e-4, 0.04)
    sectors = [1] if rng.chance(0.88) else np.linspace(0.9, 1, rng.count(2, 8))  # a multibeam sounds each in turn
    edges = gate(rng.log_uniform(0.05, 0.5))
    ping = np.concatenate([track.tone(contour_hz * each, length_s, np.ones(1), edges) for each in sectors])
    interval_s = rng.log_uniform(0.2, 10)
    for time_s in rng.uniform(0.02, min(interval_s, 2.8)) + rng.beats(interval_s, FRAME_S):
        track.put(time_s, ping, rng.lognormal(0, 0.25))
    path = echoes(track, spread_s=(0.01, 0.5), tail_s=(0.005, 0.5), tail_db=(-12, 22))
    scene.add(track, PING, rng.skewed(18, 52), path=path, name=PINGS)


def _blade_beat(rng: Rng, shaft_hz: float) -> Floats:
    """Cavitation's loudness: each blade peaks once a turn, and no two blades are alike."""
    n_blades = rng.integers(3, 6)
    turns = shaft_hz * (np.linspace(0, FRAME_S, 6000) + 0.004 * rng.wander(6000, 4)) + rng.random()
    blades = rng.lognormal(0, 0.4, n_blades)[(turns * n_blades).astype(int) % n_blades]
    peaks = blades * np.sin(np.pi * turns * n_blades) ** (2 * rng.count(1, 5))
    return np.asarray((1 + rng.log_uniform(0.05, 3) * peaks) * np.exp(rng.uniform(0, 0.2) * rng.wander(6000, 8)))


def _with_moving_echoes(rng: Rng, audio: Float32s, rate_hz: int) -> Float32s:
    """As it moves its echoes slide, and their fringes draw slanting stripes that could pass for whistles."""
    mixed, now = audio.copy(), np.arange(len(audio), dtype=np.int32)
    for _ in range(2):
        mean_delay_s = rng.log_uniform(2e-4, 0.004)
        delays_s = mean_delay_s * np.exp(rng.log_uniform(0.02, 0.3) * rng.wander(600, rng.log_uniform(0.5, 5)))
        delays = np.repeat(np.round(delays_s * rate_hz).astype(np.int32), len(audio) // 600)
        mixed += np.float32(rng.uniform(-0.9, 0.9)) * audio[now - delays]
    return mixed


def _interference(rng: Rng, n_bins: int) -> Float32s:
    """One source that arrives by several paths has fringes in its spectrum, which noise from all round lacks."""
    frequency_hz = np.arange(n_bins, dtype=np.float32) / FRAME_S
    fringes = np.zeros(n_bins, np.float32)
    for _ in range(3):
        depth, delay_s = rng.uniform(0, 0.4), rng.log_uniform(2e-4, 0.03)
        fringes += depth * np.cos(2 * np.pi * delay_s * frequency_hz + rng.uniform(0, 7))
    return np.asarray(np.exp(fringes / (1 + frequency_hz / rng.log_uniform(1000, 20_000))), np.float32)


def _add_lines(scene: Scene, lines_hz: Floats, level_db: Floats, wobble: float) -> None:
    """Tones that stand at about `level_db` in a 2 Hz band, and waver together with the engine's speed."""
    rng, n = scene.rng, FRAME_S * _LINES_RATE_HZ
    indices = np.round(lines_hz[lines_hz < 5500] * FRAME_S).astype(int)
    bins = np.zeros(n // 2 + 1, np.complex64)
    bins[indices] = rng.lognormal(-0.4, 0.8, len(indices)) * np.exp(2j * np.pi * rng.random(len(indices)))
    steady = fft.irfft(bins * gains(level_db + 8, len(bins)), 4 * n) * 4
    clock = 4 * np.cumsum(1 + wobble * rng.wander(n, rng.log_uniform(1, 8)))
    audio = np.interp(clock % (4 * n), np.arange(4 * n), steady) * np.exp(0.15 * rng.wander(n, 6))
    scene.spectrum[: len(bins)] += fft.rfft((audio * interpolate(gate(0.003), n)).astype(np.float32))


def _cavitation(scene: Scene, beat: Floats) -> None:
    """Collapsing cavities crack like clicks, in clusters at each blade, loudest at low frequencies."""
    rng, track = scene.rng, scene.track()
    times_s = rng.arrivals(rng.log_uniform(100, 3000), FRAME_S)
    share = (beat / beat.max())[(times_s / FRAME_S * len(beat)).astype(int)] ** rng.uniform(2, 6)
    times_s = times_s[rng.random(len(times_s)) < share]
    peak_hz = rng.log_uniform(500, 10_000)
    shapes_db = np.stack([hump(peak_hz * rng.lognormal(0, 0.5), 6, rng.uniform(2, 8)) for _ in range(16)])
    amplitudes = rng.lognormal(0, 0.7, len(times_s))
    shapes = track.pulse_shapes(shapes_db, echo=0.8)
    track.put_pulses(times_s, amplitudes, shapes, rng.integers(16, size=len(times_s)))
    scene.add(track, PING, rng.skewed(10, 32), path=short_echoes(track))


def _whine(scene: Scene) -> None:
    """Gears, turbochargers and singing propellers: high tones that waver but never stop."""
    rng, track = scene.rng, scene.track(48_000)
    waver = 1 + rng.log_uniform(3e-4, 0.015) * rng.wander(300, rng.log_uniform(1, 15))
    for _ in range(rng.count(1, 4)):
        loudness = np.exp(rng.uniform(0.1, 0.8) * rng.wander(300, rng.log_uniform(3, 30)))
        track.put(0, track.tone(rng.log_uniform(600, 12_000) * waver, FRAME_S, np.array([1, 0.3, 0.2]), loudness))
    scene.add(track, TONE, rng.uniform(4, 25))
