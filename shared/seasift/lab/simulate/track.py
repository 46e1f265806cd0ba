"""One source's waveform over a frame, and the tones and pulses that it is made of."""

import numpy as np
from scipy import fft

from seasift.acoustics.frontends.filterbank import FRAME_S, Spectrum, first_bins
from seasift.core.arrays import Float32s, Floats, Integers
from seasift.lab.simulate.rng import Rng, interpolate
from seasift.lab.simulate.spectra import GRID_HZ

PULSE_S = 0.002  # room for one click with its nearest echoes
_PERIOD_POINTS = 16_384  # points in one period of a tone


class Track:
    """One source's waveform: three seconds, at the lowest rate that holds it. What falls outside is dropped."""

    def __init__(self, rng: Rng, rate_hz: int) -> None:
        self.rng, self.rate_hz = rng, rate_hz
        self.audio = np.zeros(FRAME_S * rate_hz, np.float32)

    def put(self, start_s: float, sound: Float32s | Floats, amplitude: float = 1) -> None:
        start = round(start_s * self.rate_hz)
        begin, end = max(start, 0), min(start + len(sound), len(self.audio))
        if begin < end:
            self.audio[begin:end] += amplitude * sound[begin - start : end - start]

    def put_pulses(self, times_s: Floats, amplitudes: Floats, shapes: Float32s, which: Integers | None = None) -> None:
        """Add a scaled pulse at each time. `which` gives each one's row of `shapes`; by default the first."""
        starts = np.round(times_s * self.rate_hz).astype(np.int64)
        inside = (starts >= 0) & (starts < len(self.audio) - shapes.shape[1])
        indices = starts[inside, None] + np.arange(shapes.shape[1])
        values = shapes[0 if which is None else which[inside]] * amplitudes[inside, None].astype(np.float32)
        np.add.at(self.audio, indices.ravel(), values.ravel())

    def faded_spectrum(self) -> Spectrum:
        """Fade both ends in place, or echoes of the cut would click, and return the spectrum."""
        fade = np.linspace(0, 1, self.rate_hz // 100, dtype=np.float32)
        self.audio[: len(fade)] *= fade
        self.audio[-len(fade) :] *= fade[::-1]
        return spectrum_of(self.audio)

    def tone(self, pitch_hz: Floats, duration_s: float, harmonics: Floats, loudness: Floats) -> Float32s:
        """A tone that follows `pitch_hz` and `loudness`, with the given amplitude for each harmonic."""
        n = max(8, round(duration_s * self.rate_hz))
        harmonics = harmonics[: int(0.49 * self.rate_hz / pitch_hz.max())]
        bins = np.append(0, harmonics * np.exp(2j * np.pi * self.rng.random(len(harmonics))))
        period = fft.irfft(bins.astype(np.complex64), _PERIOD_POINTS) * (_PERIOD_POINTS / 2)
        index = np.cumsum(interpolate(pitch_hz * (_PERIOD_POINTS / self.rate_hz), n)).astype(np.int64)
        return np.asarray(period[index & (_PERIOD_POINTS - 1)] * interpolate(loudness, n), np.float32)

    def ring(self, modes_hz: Floats, decay_s: float, damping_exponent: float = 0.5) -> Float32s:
        """A struck object: modes that die away. Their damping grows as frequency to the power `damping_exponent`."""
        modes_hz = modes_hz[modes_hz < 0.47 * self.rate_hz, None].astype(np.float32)
        time_s = np.arange(max(8, int(min(6 * decay_s, 1) * self.rate_hz)), dtype=np.float32) / self.rate_hz
        damping = (modes_hz / modes_hz.min(initial=1e6)) ** damping_exponent / np.float32(decay_s)
        modes = np.sin(2 * np.pi * modes_hz * time_s) * np.exp(-np.minimum(damping * time_s, 40))
        return np.asarray(self.rng.lognormal(0, 0.7, len(modes)) @ modes, np.float32)

    def burst(self, rise_s: float, decay_s: float) -> Float32s:
        """Noise that swells and dies away."""
        time_s = np.arange(int(min(2 * rise_s + 6 * decay_s, 4) * self.rate_hz) + 8, dtype=np.float32)
        time_s /= self.rate_hz
        envelope = (1 - np.exp(-np.minimum(time_s / rise_s, 40))) * np.exp(-time_s / decay_s)
        return np.asarray(self.rng.white(len(time_s)) * envelope, np.float32)

    def pulse_shapes(self, shapes_db: Floats, *, echo: float, sweep_s: float = 0) -> Float32s:
        """A short pulse for each row of `shapes_db`, with close echoes of up to `echo` times its size."""
        n = round(PULSE_S * self.rate_hz)
        frequency_hz = fft.rfftfreq(n, 1 / self.rate_hz)
        points = np.minimum(np.searchsorted(GRID_HZ, frequency_hz), len(GRID_HZ) - 1)
        delays_s = self.rng.uniform(0.02, 1, (2, len(shapes_db), 1)) ** 2 * 0.6 * PULSE_S
        amplitudes = self.rng.uniform(-echo, echo, delays_s.shape)
        paths = 1 + (amplitudes * np.exp(-2j * np.pi * frequency_hz * delays_s)).sum(axis=0)
        phase = frequency_hz * (0.2 * PULSE_S + sweep_s * frequency_hz / 96_000)
        pulses = fft.irfft(10 ** (shapes_db[:, points] / 20) * paths * np.exp(-2j * np.pi * phase), n)
        return np.asarray(pulses * np.minimum(1, 4 * np.hanning(n)), np.float32)


def spectrum_of(audio: Float32s) -> Spectrum:
    return first_bins(audio, len(audio) // 2 + 1)


def swell(rng: Rng, flutter_db: float = 0, turns: float = 4) -> Floats:
    """The loudness of one call from its start to its end."""
    share = np.linspace(0, 1, 200)
    edges = np.minimum(1, np.minimum(share / rng.log_uniform(0.02, 0.5), (1 - share) / rng.log_uniform(0.02, 0.5)))
    return np.asarray(np.sin(np.pi / 2 * edges) ** 2 * 10 ** (flutter_db * rng.wander(200, turns) / 20))


def gate(edge: float = 0.02) -> Floats:
    """The loudness of a machine's tone: on, level, off."""
    share = np.linspace(0, 1, 400)
    return np.asarray(np.minimum(1, np.minimum(share, 1 - share) / edge))


def overtones(rng: Rng, n: int, fall_db_per_octave: float, spread_db: float = 4) -> Floats:
    """The amplitudes of `n` harmonics, which fall with frequency and scatter by `spread_db`."""
    levels_db = -fall_db_per_octave * np.log2(np.arange(1, n + 1)) + rng.normal(0, spread_db, n)
    return np.asarray(10 ** (levels_db / 20))
