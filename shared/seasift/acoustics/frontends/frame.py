"""A frame of audio, with what several analysers need of it. Each of those is worked out once, on first use."""

from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import scipy  # its parts load on first use

from seasift.acoustics.audio.dropouts import Gaps, fade_weights, find_gaps, patch
from seasift.acoustics.frontends.filterbank import FRAME_S, FrameSpectrum, extremes_of, whole_spectrum
from seasift.core.arrays import Float32s

_MIN_SPECTRUM_S, _MIN_SPECTRUM_SAMPLES = 0.05, 128


class Batch(NamedTuple):
    """What a front end makes of some frames. One that it cannot use is left out, and is no effort."""

    rows: list[int]  # the frames that it could use
    inputs: dict[str, Float32s]  # the graph's, by name, with a row for each of those


class Frame:
    """Its arrays are shared, so nobody may write to them. A float file's samples may be NaN or infinite."""

    def __init__(self, samples: Float32s, rate_hz: int) -> None:
        self.samples, self.rate_hz = samples, rate_hz

    @classmethod
    def intact(cls, samples: Float32s, rate_hz: int) -> Self:
        """A frame that is taken as it is, with no search for dropouts."""
        frame = cls(samples, rate_hz)
        frame.patched = samples
        return frame

    @cached_property
    def extremes(self) -> tuple[float, float]:
        """The lowest and the highest sample."""
        return extremes_of(self.samples)

    @cached_property
    @np.errstate(all="ignore")
    def gaps(self) -> Gaps:
        return find_gaps(self.samples, self.rate_hz)

    @cached_property
    @np.errstate(all="ignore")
    def patched(self) -> Float32s | None:
        """The samples with short dropouts patched, or None if too much is missing."""
        return patch(self.samples, self.gaps, self.rate_hz)

    @property
    def usable_samples(self) -> Float32s:
        """The patched samples, where it is known that there are some."""
        assert self.patched is not None
        return self.patched

    @cached_property
    def gap_weights(self) -> Float32s:
        """0 in the dropouts, rising smoothly to 1 beside them."""
        return fade_weights(len(self.samples), self.gaps, self.rate_hz)

    @cached_property
    @np.errstate(all="ignore")
    def spectrum(self) -> FrameSpectrum | None:
        """Of the patched samples, or else with the dropouts faded out. None if there is too little sound."""
        audio, share = self.patched, 1.0
        if audio is None:
            weights = self.gap_weights
            audio = (self.samples - self.samples @ weights / weights.sum()) * weights
            share = float(weights @ weights) / len(audio)
        if not share or len(audio) < max(_MIN_SPECTRUM_S * self.rate_hz, _MIN_SPECTRUM_SAMPLES):
            return None
        if len(audio) < FRAME_S * self.rate_hz:
            audio = audio[: scipy.fft.prev_fast_len(len(audio), real=True)]
        return whole_spectrum(audio, self.rate_hz, share, self.extremes if audio is self.samples else None)
