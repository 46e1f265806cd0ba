"""A 3 s scene under construction: the sum of its sources, its steady background, and what it holds."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from seasift.acoustics.frontends.filterbank import FRAME_S, Bank, Spectrum
from seasift.core.arrays import Float32s, Floats
from seasift.lab.simulate.rng import Rng
from seasift.lab.simulate.spectra import GRID_HZ, add_db, gains
from seasift.lab.simulate.track import Track, spectrum_of

CLASSES = ("tonal", "clicks", "vessel")
VESSEL_KINDS = ENGINE, PINGS = ("vessel: engine", "vessel: pings")  # labelled apart, as they sound nothing alike
Range = tuple[float, float]


@dataclass(frozen=True)
class SnrMeasure:
    """How a sound's signal-to-noise ratio is read: in its best band, in its `rank`-th loudest `step_s`."""

    low_hz: int
    high_hz: int
    band_hz: int
    step_s: float
    rank: int
    faint_db: float = 0  # under this, a sound is too faint to be required, and too real to be forbidden

    def read(self, ratio: Float32s) -> Float32s:
        """The best band's ratio in each step, sorted."""
        return np.sort(ratio.max(axis=0).reshape(round(FRAME_S / self.step_s), -1).max(axis=1))


# A tone is read at the level that it keeps for 0.15 s, and clicks at the third loudest. In a buzz, faint ones add up.
TONE = SnrMeasure(low_hz=300, high_hz=22_000, band_hz=100, step_s=0.005, rank=30, faint_db=6)
LOW_TONE = SnrMeasure(low_hz=6, high_hz=3000, band_hz=12, step_s=1 / 24, rank=3)
CLICK = SnrMeasure(low_hz=1000, high_hz=47_000, band_hz=1000, step_s=0.02, rank=3, faint_db=12)
BUZZ = replace(CLICK, rank=5, faint_db=6)
PING = replace(CLICK, rank=1, faint_db=15)


@dataclass(frozen=True)
class SimulatedEvent:
    """A passing sound of one of the classes, with its signal-to-noise ratio by band and time."""

    name: str
    measure: SnrMeasure
    ratio: Float32s


class Scene:
    """The sum of a frame's sources. Steady ones come first, because each later one's level is set against them."""

    def __init__(self, rng: Rng, band_hz: float) -> None:
        self.rng = rng
        self.band_hz = band_hz  # the highest frequency that the recorder will keep
        self.rate_hz = 96_000 if band_hz > 24_000 else 48_000
        self.spectrum = np.zeros(FRAME_S * self.rate_hz // 2 + 1, np.complex64)
        self.background_db = np.full(len(GRID_HZ), -200.0)
        self.hiss_db = self.background_db.copy()  # its Gaussian part, which the recorder draws in one go
        self.events: list[SimulatedEvent] = []
        self.doubtful: set[str] = set()  # classes that the scene neither plainly holds nor plainly lacks
        self.clip_verdicts: Mapping[str, float] | None = None  # what the labels say of its real clip, if it has one
        self.vessel_db = np.full(len(GRID_HZ), -200.0)  # how far an engine stands over the background
        self.fixed_snr_db: float | None = None  # for measuring recall against it

    def track(self, rate_hz: int = 96_000) -> Track:
        return Track(self.rng, min(rate_hz, self.rate_hz))

    def over_background(self, shape_db: Floats, snr_db: float, low_hz: float, high_hz: float) -> Floats:
        """The shape, moved so that it tops the background by `snr_db` at best between two frequencies."""
        within = (low_hz <= GRID_HZ) & (high_hz >= GRID_HZ)
        return np.asarray(shape_db + snr_db - (shape_db - self.background_db)[within].max())

    def add_hiss(self, level_db: Floats) -> None:
        self.hiss_db = add_db(self.hiss_db, level_db)
        self.background_db = add_db(self.background_db, level_db)

    def add_steady(self, audio: Float32s, level_db: Floats, path: Spectrum | Float32s | None = None) -> None:
        """Add a continuous source: roughly white `audio`, coloured to `level_db`."""
        bins = spectrum_of(audio)
        if path is not None:
            bins *= path
        bins *= gains(level_db, len(bins)) / np.float32(np.sqrt(np.mean(np.abs(bins) ** 2)) + 1e-20)
        self.spectrum[: len(bins)] += bins
        in_band = len(audio) / FRAME_S / 2 >= GRID_HZ
        self.background_db = add_db(self.background_db, np.where(in_band, level_db, -200))

    def add(
        self,
        track: Track,
        measure: SnrMeasure,
        snr_db: float,
        *,
        colour_db: Floats | None = None,
        path: Spectrum | None = None,
        name: str | None = None,
    ) -> None:
        """Add a passing sound at `snr_db`. With a `name`, it is an example of that class."""
        bins = track.faded_spectrum()
        if colour_db is not None:
            bins *= gains(colour_db, len(bins))
        if path is not None:
            bins *= path
        ratio = self._ratio(bins, measure)
        readings = measure.read(ratio)
        reading = max(readings[-measure.rank], readings[-1] / 100)
        if reading < 1e-12:
            return
        if name and self.fixed_snr_db is not None:
            snr_db = self.fixed_snr_db
        gain = np.float32(10 ** (snr_db / 10) / reading)
        self.spectrum[: len(bins)] += bins * np.sqrt(gain)
        # Echoes must not pass for further clicks, or lengthen a scrap of a whistle.
        dry = np.sort(np.abs(track.audio).reshape(len(readings), -1).max(axis=1))
        if name and dry[-measure.rank] > dry[-1] / 20:
            self.events.append(SimulatedEvent(name, measure, ratio * gain))
        elif name:
            self.doubtful.add(name)

    def unmasked(self, event: SimulatedEvent, loss_db: Floats) -> Float32s:
        """What is left of a sound's ratios after the recorder's `loss_db`, where no other sound drowns it."""
        centres_hz = _bank(event.measure, self.band_hz, len(self.spectrum)).centres_hz[: len(event.ratio)]
        gains_left = 10 ** (-np.interp(centres_hz, GRID_HZ, loss_db) / 10)
        mixture = self._ratio(self.spectrum, event.measure)[: len(event.ratio)]
        return np.asarray(event.ratio * (event.ratio > 0.4 * mixture) * gains_left[:, None].astype(np.float32))

    def _ratio(self, bins: Spectrum, measure: SnrMeasure) -> Float32s:
        return _bank(measure, self.band_hz, len(bins)).power(bins * gains(-self.background_db, len(bins)))


@cache
def _bank(measure: SnrMeasure, band_hz: float, n_bins: int) -> Bank:
    top_hz = int(min(0.94 * band_hz, n_bins / FRAME_S, measure.high_hz))
    return Bank(measure.low_hz, measure.band_hz, 2 * measure.band_hz, (top_hz - measure.low_hz) // measure.band_hz - 1)


def echoes(track: Track, *, spread_s: Range, tail_s: Range, tail_db: Range) -> Spectrum:
    """Draw a multipath channel: the direct path, a few echoes within `spread_s`, and a dying diffuse tail."""
    rng, path = track.rng, Track(track.rng, track.rate_hz)
    longest_s, decay_s, level_db = rng.log_uniform(*spread_s), rng.log_uniform(*tail_s), rng.uniform(*tail_db)
    tail = path.burst(rng.log_uniform(0.02, 0.5) * decay_s, decay_s)[: len(path.audio)]
    path.put(0, tail, 10 ** (level_db / 20) / float(np.linalg.norm(tail)))
    path.audio[0] += 1
    for order in range(rng.integers(0, 5)):
        delay = int(rng.uniform(0.03, 1) * longest_s * track.rate_hz)
        path.audio[1 + delay] += rng.uniform(-0.9, 0.9) * 0.7**order
    return spectrum_of(path.audio)


def long_echoes(track: Track) -> Spectrum:
    """The channel for calls, which carry for kilometres."""
    return echoes(track, spread_s=(0.002, 0.3), tail_s=(0.01, 0.5), tail_db=(-25, 8))


def short_echoes(track: Track) -> Spectrum:
    """The channel for clicks and knocks, which come from nearer."""
    return echoes(track, spread_s=(5e-4, 0.04), tail_s=(3e-4, 0.02), tail_db=(-25, 6))
