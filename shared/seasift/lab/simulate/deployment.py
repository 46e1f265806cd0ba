"""Writes long recordings of a quiet sea with plain events at known times, for the demo, tests and benchmarks."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
import soundfile
from scipy import fft

from seasift.core.arrays import Float32s, Floats

NOISE_RMS = 0.004  # of full scale: room for the events, and well above the last bit
BLOCK_S = 4

Sound = Callable[[Floats], Floats]  # seconds since the event began -> samples


@dataclass(frozen=True)
class Event:
    kind: Literal["tonal", "clicks", "vessel"]
    start_s: float
    duration_s: float


def write_recording(path: Path | str, *, duration_s: float, rate_hz: int, seed: int, events: Sequence[Event]) -> None:
    """Write 16-bit mono WAV or FLAC, by the path's suffix, a block at a time."""
    sea = _Sea(np.random.default_rng([seed, 0]), rate_hz)
    sounds = [
        _SOUNDS[event.kind](np.random.default_rng([seed, 1 + index]), rate_hz, event.duration_s)
        for index, event in enumerate(events)
    ]
    n_samples = round(duration_s * rate_hz)
    with soundfile.SoundFile(path, "w", rate_hz, 1, "PCM_16") as file:
        for first in range(0, n_samples, BLOCK_S * rate_hz):
            block = sea.next_block()[: n_samples - first]
            for event, sound in zip(events, sounds, strict=True):
                start = round(event.start_s * rate_hz) - first
                begin, end = max(start, 0), min(start + round(event.duration_s * rate_hz), len(block))
                if begin < end:
                    time_s = np.arange(begin - start, end - start) / rate_hz
                    fade = np.clip(np.minimum(time_s, event.duration_s - time_s) / 0.02, 0, 1)
                    block[begin:end] += NOISE_RMS * fade * sound(time_s)
            file.write(np.clip(block * 32768, -32768, 32767).round().astype(np.int16))


class _Sea:
    """Wind noise, falling 5 dB an octave above 500 Hz, in blocks that fade into each other."""

    def __init__(self, rng: np.random.Generator, rate_hz: int) -> None:
        self.rng = rng
        self.n_block, n_fade = BLOCK_S * rate_hz, max(1, rate_hz // 2)
        self.n_with_fade = self.n_block + n_fade
        frequency_hz = fft.rfftfreq(self.n_with_fade, 1 / rate_hz)
        gain = (1 + (frequency_hz / 500) ** 2) ** -0.42 * frequency_hz / (frequency_hz + 10)
        self.gain = (gain * NOISE_RMS * self.n_with_fade / np.sqrt(np.sum(gain**2) / 3)).astype(np.float32)
        self.fade = np.sin(np.pi / 2 * (np.arange(n_fade, dtype=np.float32) + 0.5) / n_fade)
        self.overlap = self._noise()[self.n_block :]

    def _noise(self) -> Float32s:
        # Uniform bins are quicker to draw than normal ones, and their sum is as Gaussian.
        bins = (self.rng.random(2 * len(self.gain), np.float32) - 0.5).view(np.complex64)
        return np.asarray(fft.irfft(bins * self.gain, self.n_with_fade), np.float32)

    def next_block(self) -> Float32s:
        noise = self._noise()
        n_fade = len(self.fade)
        noise[:n_fade] = noise[:n_fade] * self.fade + self.overlap * self.fade[::-1]
        self.overlap = noise[self.n_block :]
        return noise[: self.n_block]


def _whistles(rng: np.random.Generator, rate_hz: int, duration_s: float) -> Sound:
    """One dolphin repeating its looped whistle, about once a second."""
    loop_s = duration_s / max(1, round(duration_s / rng.uniform(0.8, 1.1)))
    centre_hz = min(rng.uniform(9000, 13_000), 0.3 * rate_hz)
    swing_hz = centre_hz * rng.uniform(0.2, 0.35)
    turn, offset = rng.uniform(4, 7) / loop_s, rng.uniform(3, 5)

    def sound(time_s: Floats) -> Floats:
        within_s = time_s % loop_s
        cycles = centre_hz * within_s - swing_hz / turn * np.cos(turn * within_s + offset)
        return np.asarray(0.7 * np.sin(np.pi * within_s / loop_s) ** 0.8 * np.sin(2 * np.pi * cycles))

    return sound


def _clicks(rng: np.random.Generator, rate_hz: int, duration_s: float) -> Sound:
    """An echolocating dolphin, its interval and loudness drifting as it scans."""
    per_s, offset = rng.uniform(11, 18), rng.uniform(0, 6)
    count = np.arange(int(duration_s * per_s * 1.2) + 2)
    times_s = 0.03 + np.cumsum(1 + 0.2 * np.sin(count / 7 + offset)) / per_s - 1 / per_s
    amplitudes = 35 * (1 + 0.4 * np.sin(count / 4 + offset))
    peak_hz = min(rng.uniform(30_000, 36_000), 0.42 * rate_hz)

    def sound(time_s: Floats) -> Floats:
        nearest = np.searchsorted((times_s[1:] + times_s[:-1]) / 2, time_s)
        cycles = np.clip((time_s - times_s[nearest]) * peak_hz, -6, 6)
        return np.asarray(amplitudes[nearest] * np.exp(-((cycles / 1.1) ** 2)) * np.sin(2 * np.pi * cycles))

    return sound


def _vessel(rng: np.random.Generator, rate_hz: int, duration_s: float) -> Sound:
    """A motor boat: its engine's harmonics, and cavitation that beats with the blades, on a 10 s loop."""
    loop_s = 10
    n = loop_s * rate_hz
    frequency_hz = fft.rfftfreq(n, 1 / rate_hz)
    gain = frequency_hz / (frequency_hz + 60) * (1 + (frequency_hz / 300) ** 2) ** -0.55
    for spacing_hz in (rng.uniform(60, 110), rng.uniform(300, 700)):  # echoes from bottom and surface
        gain *= 1 + 0.5 * np.sin(2 * np.pi * frequency_hz / spacing_hz)
    hiss = fft.irfft(gain * np.exp(2j * np.pi * rng.random(len(gain))), n)
    hiss *= (1 + 0.5 * np.sin(2 * np.pi * rng.integers(100, 250) * np.arange(n) / n)) / hiss.std()
    lines = np.zeros(len(gain), complex)
    harmonics = np.append(rng.integers(150, 300) * np.arange(2, 30), rng.integers(1000, 30_000, 15))
    harmonics = harmonics[harmonics < len(lines)]
    lines[harmonics] = gain[harmonics] * rng.lognormal(0, 0.6, len(harmonics))
    engine = fft.irfft(lines * np.exp(2j * np.pi * rng.random(len(gain))), n)
    loop = (7 * hiss + 6 * engine / (engine.std() + 1e-30)).astype(np.float32)
    return lambda time_s: loop[np.round(time_s * rate_hz).astype(np.int64) % n].astype(np.float64)


_SOUNDS = {"tonal": _whistles, "clicks": _clicks, "vessel": _vessel}
