"""What a recorder adds to a scene and takes from it: its own noises, response, band and clipping."""

import io

import numpy as np
import soundfile
from scipy import fft

from seasift.acoustics.frontends.filterbank import FRAME_S
from seasift.acoustics.models.framing import mirror_out
from seasift.lab.simulate.rng import Audio, Curve, Dice
from seasift.lab.simulate.scene import LOW_TONE, PING, TONE, Scene
from seasift.lab.simulate.spectra import GRID_HZ, add_db, gains, high_pass, hump, low_pass, ripple
from seasift.lab.simulate.track import gate, overtones

_MP3_RATES_HZ = (32_000, 44_100, 48_000)


def electronics(scene: Scene) -> None:
    """Steady tones of converters and clocks, or the mains' hum on a cabled station."""
    dice, track = scene.dice, scene.track()
    if dice.chance(0.2):
        harmonics = overtones(dice, dice.count(2, 12), 7, 6)
        track.put(0, track.voice(np.full(2, dice.pick(50.0, 60.0)), FRAME_S, harmonics, np.ones(2)))
        scene.add(track, LOW_TONE, dice.uniform(0, 25))
        return
    for _ in range(dice.count(1, 4)):
        pitch_hz = dice.log(700, 30_000) * (1 + dice.log(1e-5, 2e-3) * dice.wander(50, 3))
        track.put(0, track.voice(pitch_hz, FRAME_S, overtones(dice, dice.count(1, 8), 3), np.ones(2)))
    scene.add(track, PING, dice.uniform(-8, 18))


def storage(scene: Scene) -> None:
    """Writing to a card ticks on an exact beat, with no echo; a disk spins up and whines."""
    dice, track = scene.dice, scene.track()
    if dice.chance(0.25):
        pitch_hz = dice.log(90, 1200) * (1 - dice.uniform(0, 0.8) * np.exp(-np.linspace(0, dice.uniform(1, 5), 99)))
        track.put(dice.uniform(-1, 1), track.voice(pitch_hz, 4, overtones(dice, 12, 5, 8), gate()))
        scene.add(track, TONE, dice.uniform(5, 25))
        return
    tick = track.burst(1e-5, dice.log(2e-5, 0.001))
    times_s = dice.uniform(0, 0.5) + dice.beats(dice.log(0.02, 0.3), dice.pick(3, dice.uniform(0.3, 2)))
    track.put_pulses(times_s, np.ones(len(times_s)), tick[None], np.zeros(len(times_s), np.int64))
    scene.add(track, PING, dice.uniform(8, 25), colour_db=low_pass(dice.log(300, 8000), 6))


def calibration(scene: Scene) -> None:
    """The loud, exact tones with which some recorders open each file."""
    dice, track = scene.dice, scene.track()
    time_s, pitch_hz, length_s = dice.uniform(-1, 0.1), dice.pick(1000, dice.log(250, 20_000)), dice.log(0.15, 3)
    for step in range(dice.count(1, 8)):
        contour_hz = np.full(2, pitch_hz * dice.pick(1, 1 + step, 2 ** (step / 2)))
        track.put(time_s, track.voice(contour_hz, length_s, overtones(dice, 3, 50), gate(0.002)))
        time_s += length_s * dice.pick(1, 1, 1.5)
    scene.add(track, PING, dice.uniform(15, 60))


def record(scene: Scene, rate_hz: int) -> tuple[Audio, Curve]:
    """The scene's samples, and how many decibels of signal-to-noise ratio the recorder cost at each frequency."""
    dice = scene.dice
    response_db = _response(dice) + low_pass(scene.band_hz * dice.uniform(0.85, 1), dice.log(40, 200))
    response_db[scene.band_hz < GRID_HZ] = -200
    sea_db = scene.background_db + response_db
    mid_db = float(np.interp(min(8000, 0.5 * scene.band_hz), GRID_HZ, sea_db))
    own_db = (
        mid_db
        + dice.uniform(-35, 3 if scene.real is None else -12)
        + add_db(0 * GRID_HZ, low_pass(dice.log(10, 300), 4) + 12)
    )
    # Filtered afterwards, by whoever made the clip. Nothing would tell whether a real clip's sound survived that.
    if edited := scene.fixed_snr_db is None and scene.real is None and dice.chance(0.15):
        edit_db = _edit(dice)
        response_db, sea_db = response_db + edit_db, sea_db + edit_db
        own_db -= dice.uniform(0, 40)
    n_bins = FRAME_S * rate_hz // 2 + 1
    hiss = dice.white(2 * n_bins).view(np.complex64) * gains(add_db(scene.hiss_db + response_db, own_db) - 3, n_bins)
    sounds = scene.spectrum[:n_bins]
    hiss[: len(sounds)] += sounds * gains(response_db, len(sounds))
    audio = fft.irfft(hiss, FRAME_S * rate_hz)
    peak = float(np.abs(audio).max())
    audio /= peak
    if dice.chance(0.06):
        limit = max(dice.log(0.05, 0.7), 2.5 * float(audio.std()))
        audio = np.clip(audio, -limit, limit)
    if dice.chance(0.5 if edited else 0.04) and scene.real is None:
        # Rounding to a few bits. Under a slow, smooth signal its error comes in buzzing bursts.
        step = min(float(audio.std()) * dice.log(0.003, 0.5), 2 * float(np.diff(audio).std()) * dice.log(0.3, 10))
        audio = np.round(audio / step + dice.random()) * step
        own_db = add_db(own_db, np.full_like(own_db, 10 * np.log10((step * peak) ** 2 / 12 * len(audio))))
    if dice.chance(0.04):  # a fade, or an amplifier settling
        ramp = np.clip(np.arange(len(audio), dtype=np.float32) / (rate_hz * dice.log(0.05, 3)), 0.01, 1)
        audio *= ramp[:: dice.pick(1, -1)]
    if rate_hz in _MP3_RATES_HZ and scene.fixed_snr_db is None and dice.chance(0.08):
        audio = _through_mp3(dice, audio, rate_hz)
    return np.asarray(audio, np.float32), add_db(sea_db, own_db) - sea_db


def _through_mp3(dice: Dice, audio: Audio, rate_hz: int) -> Audio:
    """Live streams and published clips are compressed with loss, which leaves holes, and smears clicks."""
    packed = io.BytesIO()
    quality = {"compression_level": dice.uniform(0.4, 0.8), "bitrate_mode": "CONSTANT"}
    soundfile.write(packed, 0.7 * audio / np.abs(audio).max(), rate_hz, format="MP3", **quality)
    packed.seek(0)
    return mirror_out(soundfile.read(packed, len(audio), dtype="float32")[0], len(audio))


def _response(dice: Dice) -> Curve:
    response_db = high_pass(dice.log(2, 300), dice.pick(6, 6, 12)) + ripple(dice, dice.uniform(0, 2), dice.log(0.5, 3))
    if dice.chance(0.2):  # a preamplifier that whitens the sea's slope
        response_db = add_db(response_db, response_db + hump(dice.log(5000, 40_000), 6, 0) + dice.uniform(5, 25))
    if dice.chance(0.3):  # resonances of the housing
        response_db += ripple(dice, dice.uniform(0.5, 2.5), dice.log(3, 10)) * (GRID_HZ / (GRID_HZ + 3000))
    return response_db


def _edit(dice: Dice) -> Curve:
    steep = dice.log(12, 90)
    low_cut_db = high_pass(dice.log(200, 10_000), steep)
    return dice.pick(
        low_pass(dice.log(150, 8000), steep), low_cut_db, low_cut_db + low_pass(dice.log(12_000, 20_000), steep)
    )
