"""Cuts labelled recordings into frames, and works out what the labels say of each. No I/O but `with_audio`."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from seasift.acoustics.models.framing import MIN_TAIL_S, Framing
from seasift.core.arrays import Float32s
from seasift.core.spans import Spans, Times
from seasift.inputs.labels.marks import ABSENT, DOUBTFUL, PRESENT, Extent, Mark
from seasift.inputs.labels.reading import LabelSet
from seasift.inputs.labels.recordings import LabelledRecording
from seasift.schemas.cards import AMBIENT

_NEARLY_ALL = 0.9
_GOLDEN = 0.618034  # multiples of it spread evenly


@dataclass(frozen=True, eq=False)
class LabelledFrame:
    recording: LabelledRecording
    start: int
    end: int
    verdicts: Mapping[str, float]  # present, absent or doubtful; a class that nobody spoke of is left out
    columns: Mapping[str, str]

    def single_label(self, classes: Sequence[str]) -> str | None:
        """The first class that is present, or ambient if all are absent. None if the labels leave it open."""
        for name in classes:
            if (verdict := self.verdicts.get(name, ABSENT)) != ABSENT:
                return name if verdict == PRESENT else None
        return AMBIENT if all(name in self.verdicts for name in classes) else None


def cut(labels: LabelSet, frame_s: float, hop_s: float) -> list[LabelledFrame]:
    """Cut the recordings into frames, in order of time. Those with no certain label are left out."""
    return [frame for recording in labels.recordings for frame in _cut(recording, labels, frame_s, hop_s)]


def with_audio(frames: Sequence[LabelledFrame]) -> Iterator[tuple[LabelledFrame, Float32s]]:
    """Each frame with its samples, with no gain added. `frames` must be in the order that `cut` gives."""
    for recording, group in groupby(frames, lambda frame: frame.recording):
        of_recording = list(group)
        yield from zip(of_recording, recording.read([(frame.start, frame.end) for frame in of_recording]), strict=True)


def _cut(recording: LabelledRecording, labels: LabelSet, frame_s: float, hop_s: float) -> Iterator[LabelledFrame]:
    rate_hz = recording.rate_hz
    framing = Framing(*(max(1, round(each * rate_hz)) for each in (frame_s, hop_s, min(MIN_TAIL_S, frame_s))))
    spans = sorted(set(_frame_bounds(recording, framing, whole=bool(labels.absent_elsewhere))))
    starts, ends = np.array(spans, np.int64).reshape(-1, 2).T
    verdicts: list[dict[str, float]] = [{} for _ in spans]
    columns: list[Mapping[str, str]] = [recording.columns] * len(spans)
    for name in labels.classes:
        absent = _union([mark for mark in recording.marks if mark.verdicts.get(name) == ABSENT], rate_hz)
        covered = absent.covered_before(ends) - absent.covered_before(starts) >= _NEARLY_ALL * (ends - starts)
        for index in np.flatnonzero(covered | (name in labels.absent_elsewhere)).tolist():
            verdicts[index][name] = ABSENT
    for mark in recording.marks:
        first, last = samples_of(mark, rate_hz)
        for index in range(*np.searchsorted(starts, [first - framing.frame_samples + 1, last])):
            overlap = min(last, ends[index]) - max(first, starts[index])
            share = overlap / min(last - first, ends[index] - starts[index])
            fills = share >= (0.5 if mark.extent == Extent.SOUND else _NEARLY_ALL)
            if fills and mark.columns:
                columns[index] = mark.columns
            for name, verdict in mark.verdicts.items() if overlap > 0 else ():
                # A row for this very frame outranks a neighbour that only reaches into it.
                is_neighbour = not fills and mark.extent == Extent.INTERVAL and not labels.absent_elsewhere
                stays_absent = is_neighbour and verdicts[index].get(name) == ABSENT
                if verdict != ABSENT and verdicts[index].get(name) != PRESENT and not stays_absent:
                    verdicts[index][name] = verdict if fills else DOUBTFUL
    for (start, end), by_class, cells in zip(spans, verdicts, columns, strict=True):
        if not all(map(math.isnan, by_class.values())):
            yield LabelledFrame(recording, start, end, by_class, cells)


def _frame_bounds(recording: LabelledRecording, framing: Framing, *, whole: bool) -> Iterator[tuple[int, int]]:
    size, n_samples = framing.frame_samples, recording.n_samples

    def tiles(first: int, last: int) -> Iterator[tuple[int, int]]:
        starts, ends = framing.bounds(last - first)
        if not len(starts) and last > first:
            yield first, last
        yield from zip((first + starts).tolist(), (first + ends).tolist(), strict=True)

    if whole:
        yield from tiles(0, n_samples)
        return
    certain = [mark for mark in recording.marks if not all(map(math.isnan, mark.verdicts.values()))]
    for mark in certain:
        if mark.extent != Extent.SOUND:
            first, last = samples_of(mark, recording.rate_hz)
            yield from tiles(first, min(last, n_samples))
    sounds, reached = _union([mark for mark in certain if mark.extent == Extent.SOUND], recording.rate_hz), 0
    for number, (first, last) in enumerate(zip(sounds.starts.tolist(), sounds.ends.tolist(), strict=True), 1):
        if last <= reached:
            continue  # it lies in the frame of the sound before
        if last - first < size:
            # A short sound takes any position in its frame, as it will at sea.
            first = max(0, min(first - int((size - last + first) * (number * _GOLDEN % 1)), n_samples - size))
            last = first + size
        for start, end in tiles(first, min(last, n_samples)):
            reached = end
            yield max(0, end - size) if end - start < size else start, end


def samples_of(mark: Mark, rate_hz: int) -> tuple[int, int]:
    first = round(mark.start_s * rate_hz)
    return first, max(first + 1, round(mark.end_s * rate_hz))  # a point is one sample


def _union(marks: list[Mark], rate_hz: int) -> Spans:
    bounds: Times = np.array([samples_of(mark, rate_hz) for mark in marks], np.int64).reshape(-1, 2)
    return Spans.union_of(bounds[:, 0], bounds[:, 1])
