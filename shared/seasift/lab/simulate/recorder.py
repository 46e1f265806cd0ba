"""What a recorder adds to a scene and takes from it: its own noises, response, band and clipping."""

import io

import numpy as np
import soundfile
from scipy import fft

from seasift.acoustics.frontends.filterbank import FRAME_S
from seasift.acoustics.models.framing import mirror_out
from seasift.core.arrays import Float32s, Floats
from seasift.lab.simulate.rng import Rng
from seasift.lab.simulate.scene import LOW_TONE, PING, TONE, Scene
from seasift.lab.simulate.spectra import GRID_HZ, add_db, gains, high_pass, hump, low_pass, ripple
from seasift.lab.simulate.track import gate, overtones

_MP3_RATES_HZ = (32_000, 44_100, 48_000)


def electronics(scene: Scene) -> None:
    """Steady tones of converters and clocks, or the mains' hum on a cabled station."""
    rng, track = scene.rng, scene.track()
    if rng.chance(0.5):
        _hum(scene)
        if rng.chance(0.7):
            return
    for _ in range(rng.count(1, 4)):
        pitch_hz = rng.log_uniform(700, 30_000) * (1 + rng.log_uniform(1e-5, 2e-3) * rng.wander(50, 3))
        track.put(0, track.tone(pitch_hz, FRAME_S, overtones(rng, rng.count(1, 8), 3), np.ones(2)))
    scene.add(track, PING, rng.uniform(-8, 18))


def _hum(scene: Scene) -> None:
    """Rectifiers and ground loops give dozens of harmonics, often the odd ones. Only their pitch is not an engine's."""
    rng, track = scene.rng, scene.track(12_000)
    harmonics = overtones(rng, rng.count(2, 60), rng.uniform(-1, 7), rng.uniform(2, 7))
    if rng.chance(0.6):
        harmonics[rng.pick(1, 1, 1, 0) :: 2] *= 10 ** (-rng.uniform(5, 35) / 20)
    mains_hz = rng.pick(50, 60) * (1 + rng.uniform(-0.001, 0.001))
    track.put(0, track.tone(np.full(2, mains_hz), FRAME_S, harmonics, np.ones(2)))
    scene.add(track, LOW_TONE, rng.uniform(0, 40), colour_db=rng.uniform(0, 1) * scene.background_db)


def storage(scene: Scene) -> None:
    """Writing to a card ticks on an exact beat, with no echo; a disk spins up and whines."""
    rng, track = scene.rng, scene.track()
    if rng.chance(0.25):
        final_hz = rng.log_uniform(90, 1200)
        pitch_hz = final_hz * (1 - rng.uniform(0, 0.8) * np.exp(-np.linspace(0, rng.uniform(1, 5), 99)))
        track.put(rng.uniform(-1, 1), track.tone(pitch_hz, 4, overtones(rng, 12, 5, 8), gate()))
        scene.add(track, TONE, rng.uniform(5, 25))
        return
    tick = track.burst(1e-5, rng.log_uniform(2e-5, 0.001))
    times_s = rng.uniform(0, 0.5) + rng.beats(rng.log_uniform(0.02, 0.3), rng.pick(3, rng.uniform(0.3, 2)))
    track.put_pulses(times_s, np.ones(len(times_s)), tick[None])
    scene.add(track, PING, rng.uniform(8, 25), colour_db=low_pass(rng.log_uniform(300, 8000), 6))


def calibration(scene: Scene) -> None:
    """The loud, exact tones with which some recorders open each file."""
    rng, track = scene.rng, scene.track()
    time_s = rng.uniform(-1, 0.1)
    pitch_hz = rng.pick(1000, rng.log_uniform(250, 20_000))
    length_s = rng.log_uniform(0.15, 3)
    for step in range(rng.count(1, 8)):
        contour_hz = np.full(2, pitch_hz * rng.pick(1, 1 + step, 2 ** (step / 2)))
        track.put(time_s, track.tone(contour_hz, length_s, overtones(rng, 3, 50), gate(0.002)))
        time_s += length_s * rng.pick(1, 1, 1.5)
    scene.add(track, PING, rng.uniform(15, 60))


def record(scene: Scene, rate_hz: int) -> tuple[Float32s, Floats]:
    """The scene's samples, and how many decibels of signal-to-noise ratio the recorder cost at each frequency."""
    rng = scene.rng
    response_db = _response(rng) + low_pass(scene.band_hz * rng.uniform(0.85, 1), rng.log_uniform(40, 200))
    response_db[scene.band_hz < GRID_HZ] = -200
    sea_db = scene.background_db + response_db
    mid_db = float(np.interp(min(8000, 0.5 * scene.band_hz), GRID_HZ, sea_db))
    flat_noise_db = mid_db + rng.uniform(-35, 3 if scene.clip_verdicts is None else -12)
    self_noise_db = flat_noise_db + add_db(0 * GRID_HZ, low_pass(rng.log_uniform(10, 300), 4) + 12)
    # Filtered afterwards, by whoever made the clip. Nothing would tell whether a real clip's sound survived that.
    if edited := scene.fixed_snr_db is None and scene.clip_verdicts is None and rng.chance(0.15):
        edit_db = _editing_filter_db(rng)
        response_db, sea_db = response_db + edit_db, sea_db + edit_db
        self_noise_db -= rng.uniform(0, 40)
    n_bins = FRAME_S * rate_hz // 2 + 1
    hiss_db = add_db(scene.hiss_db + response_db, self_noise_db)
    hiss = rng.white(2 * n_bins).view(np.complex64) * gains(hiss_db - 3, n_bins)
    sounds = scene.spectrum[:n_bins]
    hiss[: len(sounds)] += sounds * gains(response_db, len(sounds))
    audio = fft.irfft(hiss, FRAME_S * rate_hz)
    peak = float(np.abs(audio).max())
    audio /= peak
    if rng.chance(0.06):
        limit = max(rng.log_uniform(0.05, 0.7), 2.5 * float(audio.std()))
        audio = np.clip(audio, -limit, limit)
    if rng.chance(0.5 if edited else 0.04) and scene.clip_verdicts is None:
        # Rounding to a few bits. Under a slow, smooth signal its error comes in buzzing bursts.
        step = float(audio.std()) * rng.log_uniform(0.003, 0.5)
        step = min(step, 2 * float(np.diff(audio).std()) * rng.log_uniform(0.3, 10))
        audio = np.round(audio / step + rng.random()) * step
        rounding_db = 10 * np.log10((step * peak) ** 2 / 12 * len(audio))
        self_noise_db = add_db(self_noise_db, np.full_like(self_noise_db, rounding_db))
    if rng.chance(0.04):  # a fade, or an amplifier settling
        ramp = np.clip(np.arange(len(audio), dtype=np.float32) / (rate_hz * rng.log_uniform(0.05, 3)), 0.01, 1)
        audio *= ramp[:: rng.pick(1, -1)]
    if rate_hz in _MP3_RATES_HZ and scene.fixed_snr_db is None and rng.chance(0.08):
        audio = _through_mp3(rng, audio, rate_hz)
    return np.asarray(audio, np.float32), add_db(sea_db, self_noise_db) - sea_db


def _through_mp3(rng: Rng, audio: Float32s, rate_hz: int) -> Float32s:
    """Live streams and published clips are compressed with loss, which leaves holes, and smears clicks."""
    encoded = io.BytesIO()
    quality = {"compression_level": rng.uniform(0.4, 0.8), "bitrate_mode": "CONSTANT"}
    soundfile.write(encoded, 0.7 * audio / np.abs(audio).max(), rate_hz, format="MP3", **quality)
    encoded.seek(0)
    return mirror_out(soundfile.read(encoded, len(audio), dtype="float32")[0], len(audio))


def _response(rng: Rng) -> Floats:
    response_db = high_pass(rng.log_uniform(2, 300), rng.pick(6, 6, 12))
    response_db += ripple(rng, rng.uniform(0, 2), rng.log_uniform(0.5, 3))
    if rng.chance(0.2):  # a preamplifier that whitens the sea's slope
        response_db = add_db(response_db, response_db + hump(rng.log_uniform(5000, 40_000), 6, 0) + rng.uniform(5, 25))
    if rng.chance(0.3):  # resonances of the housing
        response_db += ripple(rng, rng.uniform(0.5, 2.5), rng.log_uniform(3, 10)) * (GRID_HZ / (GRID_HZ + 3000))
    return response_db


def _editing_filter_db(rng: Rng) -> Floats:
    steep = rng.log_uniform(12, 90)
    low_cut_db = high_pass(rng.log_uniform(200, 10_000), steep)
    high_cut_db = low_pass(rng.log_uniform(150, 8000), steep)
    band_db = low_cut_db + low_pass(rng.log_uniform(12_000, 20_000), steep)
    return rng.pick(high_cut_db, low_cut_db, band_db)
