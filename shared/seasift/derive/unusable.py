"""Say which times and bands of a deployment are unusable. No I/O."""

from collections.abc import Sequence

import numpy as np

from seasift.core.arrays import Floats, Mask
from seasift.core.spans import Spans, Times, to_us
from seasift.schemas.unusable import UnusablePart

_FOREVER_US = 2**60


class Unusable:
    """Made once from `settings.unusable`. Whatever overlaps a part, however little, is unusable as a whole."""

    def __init__(self, parts: Sequence[UnusablePart]) -> None:
        by_band: dict[tuple[float, float], list[UnusablePart]] = {}
        for part in parts:
            if not part.is_period:
                by_band.setdefault((part.low_hz or 0, part.high_hz or np.inf), []).append(part)
        self.periods = _union([part for part in parts if part.is_period])
        self._bands = {band: _union(alike) for band, alike in by_band.items()}

    def times(self, starts_us: Times, ends_us: Times) -> Mask:
        """Which of these intervals of true time overlap an unusable period."""
        return _overlap(self.periods, starts_us, ends_us)

    def cells(self, starts_us: Times, ends_us: Times, edges_hz: Floats) -> Mask:
        """(intervals, bands): which are unusable, by a period or a band. The bands lie between consecutive edges."""
        cells = np.repeat(self.times(starts_us, ends_us)[:, None], len(edges_hz) - 1, axis=1)
        for (low_hz, high_hz), spans in self._bands.items():
            if (during := _overlap(spans, starts_us, ends_us)).any():
                cells[during] |= (edges_hz[:-1] <= high_hz) & (edges_hz[1:] > low_hz)
        return cells


def bounds_us(part: UnusablePart) -> tuple[int, int]:
    return to_us(part.start) if part.start else -_FOREVER_US, to_us(part.end) if part.end else _FOREVER_US


def _union(parts: list[UnusablePart]) -> Spans:
    return Spans.union_of(*np.array([bounds_us(part) for part in parts], np.int64).reshape(-1, 2).T)


def _overlap(spans: Spans, starts_us: Times, ends_us: Times) -> Mask:
    return np.searchsorted(spans.starts, ends_us) > np.searchsorted(spans.ends, starts_us, "right")
