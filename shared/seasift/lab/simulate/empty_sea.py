"""The false-alarm set: storm, shrimp, humpback song and quiet sea, with tide and mooring, and none of the classes.

FROZEN. It shares no code with the training simulator, draws from numpy's frozen `RandomState`, and a test
checks its samples, so that figures stay comparable between models. Add another set rather than edit it.
"""

import numpy as np
from scipy import fft

from seasift.core.arrays import Float32s, Floats, Integers

CONDITIONS = ("storm", "shrimp", "humpback", "quiet")
PIECE_S = 12  # each piece is another site, weather and recorder


def empty_piece(condition: str, draw: int, index: int) -> tuple[Float32s, int]:
    """The samples and the rate of one piece. Different values of `draw` give independent sets."""
    piece = _Piece(np.random.RandomState([draw, CONDITIONS.index(condition), index]), (96_000, 48_000)[index % 2])
    piece.noise(piece.shape(400, 0.2, piece.uniform(0.7, 1)), 0)
    piece.noise(piece.shape(50, 1, 2), piece.uniform(0, 18))
    {"storm": _storm, "shrimp": _shrimp, "humpback": _humpback, "quiet": _quiet}[condition](piece)
    _tide(piece, 1 if condition == "storm" else 0.5)
    return piece.record(), piece.rate_hz


class _Piece:
    """Levels are in decibels over the calm sea's spectrum level at 400 Hz."""

    def __init__(self, rng: np.random.RandomState, rate_hz: int) -> None:
        self.rng, self.rate_hz, self.n = rng, rate_hz, PIECE_S * rate_hz
        self.hz = np.maximum(fft.rfftfreq(self.n, 1 / rate_hz), 0.5).astype(np.float32)
        self.bins = np.zeros(len(self.hz), np.complex64)
        self.steady = np.zeros(len(self.hz), np.float32)

    def uniform(self, low: float, high: float) -> float:
        return float(self.rng.uniform(low, high))

    def log_uniform(self, low: float, high: float) -> float:
        return float(np.exp(self.rng.uniform(np.log(low), np.log(high))))

    def shape(self, corner_hz: float, rise: float, fall: float) -> Float32s:
        """An amplitude that grows as f**rise below the corner and shrinks as f**-fall above it."""
        ratio = np.log(self.hz / corner_hz)
        return np.asarray(2 / (np.exp(-rise * ratio) + np.exp(fall * ratio)), np.float32)

    def drift(self, n: int, n_knots: int) -> Floats:
        return np.interp(np.linspace(0, n_knots, n), np.arange(n_knots + 1), self.rng.standard_normal(n_knots + 1))

    def white(self, n: int) -> Float32s:
        return ((self.rng.random_sample(n) - 0.5) * 12**0.5).astype(np.float32)

    def noise(self, shape: Float32s, level_db: float) -> None:
        self.steady += shape**2 * 10 ** (level_db / 10)

    def add(self, wave: Float32s, level_db: float, shape: Float32s | float = 1, echo_s: float = 0) -> None:
        """Add a wave, which may have a lower rate. White noise of unit power would come out at `level_db`."""
        bins = fft.rfft(wave) * np.float32(10 ** (level_db / 20) / np.sqrt(len(wave)))
        if echo_s:
            n = int(6 * echo_s * len(wave) / PIECE_S)
            path = self.white(n) * np.exp(-6 * np.arange(n) / n).astype(np.float32)
            path *= self.log_uniform(0.2, 1.5) / np.linalg.norm(path)
            path[0] = 1
            bins *= fft.rfft(path, len(wave))
        self.bins[: len(bins)] += bins * (shape[: len(bins)] if isinstance(shape, np.ndarray) else shape)

    def times(self, per_s: float, rate_hz: int) -> Integers:
        return (self.rng.random_sample(self.rng.poisson(per_s * PIECE_S)) * PIECE_S * rate_hz).astype(np.int64)

    def record(self) -> Float32s:
        self.steady += 10 ** (self.uniform(-48, -32) / 10)
        bins = self.bins + self.white(2 * len(self.hz)).view(np.complex64) * np.sqrt(self.steady / 2)
        response = self.hz / (self.hz + self.log_uniform(5, 100)) / (1 + (self.hz / (0.47 * self.rate_hz)) ** 16)
        response *= np.exp(self.uniform(0, 0.25) * np.sin(self.hz / self.uniform(600, 4000)))
        wave = fft.irfft(bins * response, self.n)
        return np.asarray(np.round(wave * (self.uniform(10_000, 32_000) / np.abs(wave).max())) / 32768, np.float32)


def _add_at(wave: Float32s, start: int, sound: Float32s | Floats) -> None:
    wave[start : start + len(sound)] += sound[: max(0, len(wave) - start)]


def _storm(piece: _Piece) -> None:
    """A gale with breakers, and often rain whose nearest drops ring."""
    rng, level_db = piece.rng, piece.uniform(15, 28)
    piece.noise(piece.shape(500, 0.3, piece.uniform(0.8, 1.3)), level_db)
    surge = np.exp(0.4 * piece.drift(PIECE_S * 200, 10))
    for start in piece.times(piece.uniform(0.1, 0.7), 200):
        time_s = np.maximum(np.arange(len(surge)) - start, 0) / 200
        rise = piece.log_uniform(1, 6) * (1 - np.exp(-time_s / piece.log_uniform(0.03, 0.4)))
        surge += rise * np.exp(-time_s / piece.log_uniform(0.3, 1.5))
    breakers = piece.white(piece.n) * np.repeat(surge.astype(np.float32), piece.rate_hz // 200)
    piece.add(breakers, level_db - 3, piece.shape(piece.log_uniform(300, 2000), 1, 0.9))
    if rng.rand() < 0.6:
        piece.noise(piece.shape(piece.log_uniform(2000, 16_000), 1.5, 1), level_db - piece.uniform(3, 18))
        drops, time_s = np.zeros(piece.n, np.float32), np.arange(piece.rate_hz // 250) / piece.rate_hz
        for start in piece.times(piece.log_uniform(3, 40), piece.rate_hz):
            bubble_hz = piece.log_uniform(2000, 21_000)
            drop = rng.lognormal(0, 0.8) * np.sin(6.283 * bubble_hz * time_s) * np.exp(-time_s * bubble_hz / 7)
            _add_at(drops, start, drop)
        piece.add(drops, level_db - piece.uniform(0, 15))


def _shrimp(piece: _Piece) -> None:
    """Three rings of colonies, the nearest sparse and loud, each snap with its own echo; often fish too."""
    rng, level_db, per_s = piece.rng, piece.uniform(5, 25), piece.log_uniform(2, 40)
    for ring in range(3):
        snaps, starts = np.zeros(piece.n, np.float32), piece.times(per_s * 6**ring, piece.rate_hz)
        amplitudes = rng.lognormal(0, 0.9, len(starts))
        np.add.at(snaps, starts, amplitudes)
        for longest_s in (0.0004, 0.015):
            delays = (rng.uniform(0.1, 1, len(starts)) * longest_s * piece.rate_hz).astype(np.int64)
            np.add.at(snaps, (starts + delays) % piece.n, amplitudes * rng.uniform(-0.7, 0.4, len(starts)))
        shape = piece.shape(piece.log_uniform(2500, 9000), piece.uniform(1, 2.5), piece.uniform(0.1, 0.7) + 0.15 * ring)
        piece.add(snaps, level_db + 12 - 11 * ring, shape)
    if rng.rand() < 0.5:
        knocks = np.zeros(PIECE_S * 8000, np.float32)
        for start in piece.times(piece.log_uniform(0.2, 3), 8000):
            train = start + rng.randint(60, 900) * np.arange(rng.randint(3, 15))
            np.add.at(knocks, train % len(knocks), rng.lognormal())
        piece.add(knocks, piece.uniform(30, 45), piece.shape(piece.log_uniform(150, 700), 3, 4), 0.02)


def _humpback(piece: _Piece) -> None:
    """One to three singers, each repeating a phrase of three units, from low moans to high cries."""
    rng, song = piece.rng, np.zeros(PIECE_S * 32_000, np.float32)
    for singer in range(rng.randint(1, 4)):
        phrase = [_unit(piece) for _ in range(3)]
        start = int(piece.uniform(0, 1.5) * 32_000)
        while start < len(song):
            unit = phrase[rng.randint(3)]
            _add_at(song, start, unit * 0.4**singer)
            start += len(unit) + int(piece.uniform(0.2, 2) * 32_000)
    song[-320:] *= np.linspace(1, 0, 320, dtype=np.float32)
    level_db, shape = piece.uniform(-8, 25), piece.shape(piece.log_uniform(1000, 5000), 0, 1.5)
    piece.add(song, level_db, shape, echo_s=piece.log_uniform(0.03, 0.4))


def _unit(piece: _Piece) -> Float32s:
    rng = piece.rng
    pitch_hz = piece.log_uniform(80, 800) if rng.rand() < 0.85 else piece.log_uniform(800, 2500)
    n = int(piece.log_uniform(0.25, 2.5 if pitch_hz < 800 else 1) * 32_000)
    share = np.linspace(-1, 1, n)
    octaves = rng.normal(0, 0.3) * share + rng.normal(0, 0.2) * share**2
    octaves += piece.log_uniform(0.003, 0.04) * piece.drift(n, 25)
    contour_hz = pitch_hz * 2**octaves
    phase = (2 * np.pi * (np.cumsum(contour_hz / 32_000) % 1)).astype(np.float32)
    unit, fall = np.zeros(n, np.float32), piece.uniform(0.6, 2) + (pitch_hz > 800)
    for harmonic in range(1, min(25, int(15_500 / contour_hz.max()) + 1)):
        unit += np.float32(rng.lognormal(0, 0.5) / harmonic**fall) * np.sin(harmonic * phase)
    return np.asarray(unit * (1 - share**4), np.float32)


def _quiet(piece: _Piece) -> None:
    """So calm that the recorder's own tones show."""
    for _ in range(piece.rng.randint(0, 4)):
        line = int(piece.log_uniform(1000, 0.45 * piece.rate_hz) * PIECE_S)
        piece.bins[line] += np.sqrt(piece.steady[line]) * piece.log_uniform(10, 200)


def _tide(piece: _Piece, roughness: float) -> None:
    """Flow noise and strum that follow the current, and a mooring that knocks and clinks in it."""
    rng, current = piece.rng, piece.uniform(0, 1)
    n = PIECE_S * 4000
    eddies = piece.white(n) * np.exp(0.5 * piece.drift(n, 30)).astype(np.float32)
    piece.add(eddies, 15 + 40 * current, piece.shape(12, 0, piece.uniform(2, 3)))
    if current > 0.6:
        phase = 2 * np.pi * np.cumsum(piece.log_uniform(6, 30) * (1 + 0.03 * piece.drift(n, 12))) / 4000
        strum = sum(np.sin(harmonic * phase) / harmonic**2 for harmonic in range(1, 6))
        piece.add(np.asarray(strum, np.float32), 30 * current - piece.uniform(0, 10))
    for lowest_hz, decay_s in (
        (piece.log_uniform(80, 800), piece.log_uniform(0.004, 0.04)),
        (piece.log_uniform(1500, 6000), piece.log_uniform(0.002, 0.03)),
    ):
        if rng.rand() < roughness * (0.3 + 0.6 * current):
            time_s = np.arange(int(7 * decay_s * 48_000)) / 48_000
            modes_hz = lowest_hz * rng.uniform(1, 3.8, (6, 1))
            blow = rng.lognormal(0, 0.6, 6) @ np.sin(2 * np.pi * modes_hz * time_s) * np.exp(-time_s / decay_s)
            blows = np.zeros(PIECE_S * 48_000, np.float32)
            for start in piece.times(piece.log_uniform(0.2, 2), 48_000):
                for bounce in range(rng.randint(1, 6)):
                    delay = int(bounce * piece.uniform(0.04, 0.07) * 48_000)
                    _add_at(blows, start + delay, blow * rng.lognormal(-0.3 * bounce, 0.4))
            piece.add(blows, piece.uniform(-22, 0) + 15 * roughness)
