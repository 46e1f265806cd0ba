"""Say which times and bands of a deployment are unusable. No I/O."""

from collections.abc import Sequence

import numpy as np

from seasift.core.arrays import Floats, Mask
from seasift.core.spans import Spans, Times, to_us
from seasift.schemas.deployments import DeploymentSettings
from seasift.schemas.unusable import UnusablePart

FOREVER_US = 2**60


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
        for band, spans in self._bands.items():
            if (during := _overlap(spans, starts_us, ends_us)).any():
                cells[during] |= _touched(edges_hz, *band)
        return cells

    def throughout(self, start_us: int, end_us: int, edges_hz: Floats) -> Mask:
        """The bands that are marked for all of this time."""
        marked = np.zeros(len(edges_hz) - 1, bool)
        for band, spans in self._bands.items():
            if ((spans.starts <= start_us) & (spans.ends >= end_us)).any():
                marked |= _touched(edges_hz, *band)
        return marked


_latest: tuple[Sequence[UnusablePart], Unusable] | None = None


def unusable_of(settings: DeploymentSettings) -> Unusable:
    """The latest is kept, since each of a deployment's files asks in turn, and there may be thousands of both."""
    global _latest
    if (latest := _latest) is None or latest[0] is not settings.unusable:
        latest = _latest = settings.unusable, Unusable(settings.unusable)
    return latest[1]


def overlapping(parts: Sequence[UnusablePart], start_us: int, end_us: int) -> list[UnusablePart]:
    return [part for part in parts if (bounds := bounds_us(part))[0] < end_us and bounds[1] > start_us]


def bounds_us(part: UnusablePart) -> tuple[int, int]:
    return to_us(part.start) if part.start else -FOREVER_US, to_us(part.end) if part.end else FOREVER_US


def _union(parts: list[UnusablePart]) -> Spans:
    return Spans.union_of(*np.array([bounds_us(part) for part in parts], np.int64).reshape(-1, 2).T)


def _touched(edges_hz: Floats, low_hz: float, high_hz: float) -> Mask:
    return (edges_hz[:-1] <= high_hz) & (edges_hz[1:] > low_hz)


def _overlap(spans: Spans, starts_us: Times, ends_us: Times) -> Mask:
    return np.searchsorted(spans.starts, ends_us) > np.searchsorted(spans.ends, starts_us, "right")
