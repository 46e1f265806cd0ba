"""Gives the frames of a segment their true times, and says which of them count. No I/O."""

from datetime import datetime, timedelta

import numpy as np

from seasift.core.arrays import Float32s, Integers, Mask
from seasift.core.spans import SECOND_US, Times, to_us
from seasift.derive.timeline import clock_span
from seasift.derive.unusable import unusable_of
from seasift.schemas.deployments import DeploymentSettings


class TimedWindows:
    """Windows of a segment, in samples and in true time, and which of them the settings let count."""

    def __init__(
        self,
        bounds: tuple[Integers, Integers],
        *,
        first_sample: int,
        offset_s: float,
        file_start: datetime,
        rate_hz: int,
        settings: DeploymentSettings,
    ) -> None:
        self.starts, self.ends = bounds
        self._origin = file_start + clock_span(offset_s, settings)
        self._rate_hz = rate_hz
        # One counts only if all of it does: a splash at its edge is enough to be detected, or to be loud.
        self.counted = first_sample + self.starts >= round(settings.skip_s * rate_hz)
        if settings.in_water_start:
            self.counted &= self.starts >= self._sample_at(settings.in_water_start)
        if settings.in_water_end:
            self.counted &= self.ends <= self._sample_at(settings.in_water_end)
        self.is_unusable: Mask = np.zeros(len(self.starts), bool)
        if settings.unusable:
            self.is_unusable = unusable_of(settings).times(self.times_us(self.starts), self.times_us(self.ends))
            self.counted &= ~self.is_unusable

    def time_of(self, sample: int) -> datetime:
        return self._origin + timedelta(seconds=int(sample) / self._rate_hz)

    def times_of(self, samples: Integers) -> Times:
        """`time_of` for many samples, to the same microsecond. `times_us` is quicker, and may be one off."""
        fractions_s, wholes_s = np.modf(samples / self._rate_hz)
        return np.asarray(
            to_us(self._origin) + (wholes_s * SECOND_US + np.rint(fractions_s * SECOND_US)).astype(np.int64)
        )

    def times_us(self, samples: Integers) -> Times:
        return np.asarray(to_us(self._origin) + np.rint(samples * (SECOND_US / self._rate_hz)).astype(np.int64))

    def union(self, chosen: Mask) -> list[tuple[int, int]]:
        """The samples that the chosen ones cover, each once even where they overlap."""
        starts, ends = self.starts[chosen], self.ends[chosen]
        if not len(starts):
            return []
        # Both are in order already, which makes this several times as quick as `Spans.union_of`.
        breaks = starts[1:] > ends[:-1]
        firsts, lasts = [int(starts[0]), *starts[1:][breaks].tolist()], [*ends[:-1][breaks].tolist(), int(ends[-1])]
        return list(zip(firsts, lasts, strict=True))

    def _sample_at(self, instant: datetime) -> int:
        return round((instant - self._origin).total_seconds() * self._rate_hz)


def is_detected(scores: Float32s, threshold: float) -> Mask:
    """Which scores reach the threshold. In float32, as stored, so that a threshold set to a score includes it."""
    return scores >= np.float32(threshold)
