"""Nur Korkmaz et al.'s checks on labelled whistles: their length, their band, and how steady they are."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from seasift.acoustics.frontends.pictures import scaled
from seasift.acoustics.frontends.whistle import SHOWN_HZ, spectrogram
from seasift.inputs.labels.frames import LabelledFrame, samples_of
from seasift.inputs.labels.marks import PRESENT, Extent, Mark
from seasift.inputs.labels.recordings import LabelledRecording

CLASS = "tonal"
_LONGEST_MEASURED_S = 10


def tukey_fences(values: Sequence[float]) -> tuple[float, float]:
    if not len(values):
        return -np.inf, np.inf
    lower, upper = np.percentile(values, [25, 75])
    reach = 1.5 * (upper - lower) + 1e-6  # labels of one length differ by rounding
    return float(lower - reach), float(upper + reach)


def without_outliers(frames: Sequence[LabelledFrame]) -> tuple[list[LabelledFrame], list[str]]:
    """Drop the frames whose only whistles fail a check, with a note on why. They never become noise."""
    whistles = {
        recording: [mark for mark in recording.marks if mark.verdicts.get(CLASS) == PRESENT]
        for recording in dict.fromkeys(frame.recording for frame in frames)
    }
    boxes = [
        (recording, mark) for recording, marks in whistles.items() for mark in marks if mark.extent == Extent.SOUND
    ]
    spreads_db = {key: db for recording, marks in whistles.items() for key, db in _spreads_db(recording, marks).items()}
    shortest_s, longest_s = tukey_fences([mark.end_s - mark.start_s for _, mark in boxes])
    _, widest_db = tukey_fences(list(spreads_db.values()))
    faults = {}
    for recording, mark in boxes:
        if not shortest_s <= mark.end_s - mark.start_s <= longest_s:
            faults[id(mark)] = f"not {max(shortest_s, 0):.2f} to {longest_s:.2f} s long"
        elif (band := _band_hz(recording, mark)) and not SHOWN_HZ[0] <= band[0] <= band[1] <= SHOWN_HZ[1]:
            faults[id(mark)] = "outside 3 to 20 kHz"
        elif spreads_db.get(id(mark), 0) > widest_db:
            faults[id(mark)] = "unsteady"
    valid_spans = {}
    for recording, marks in whistles.items():
        spans = [samples_of(mark, recording.rate_hz) for mark in marks if id(mark) not in faults]
        valid_spans[recording] = np.array(spans).reshape(-1, 2)

    def is_kept(frame: LabelledFrame) -> bool:
        firsts, lasts = valid_spans[frame.recording].T
        return frame.verdicts.get(CLASS) != PRESENT or bool(((firsts < frame.end) & (lasts > frame.start)).any())

    causes = ", ".join(f"{count:,} {cause}" for cause, count in Counter(faults.values()).items())
    notes = [f"{len(faults):,} of {len(boxes):,} labelled whistles failed the checks: {causes}."] if faults else []
    return list(filter(is_kept, frames)), notes


def _band_hz(recording: LabelledRecording, mark: Mark) -> tuple[float, float] | None:
    """A box over the whole band says nothing of frequency."""
    band = mark.band_hz
    return None if band is None or (band[0] == 0 and band[1] >= 0.49 * recording.rate_hz) else band


def _spreads_db(recording: LabelledRecording, marks: list[Mark]) -> dict[int, float]:
    """For each box, the standard deviation of the level along its loudest line."""
    rate_hz, spreads_db = recording.rate_hz, {}
    boxes = sorted((mark for mark in marks if _band_hz(recording, mark)), key=lambda mark: mark.start_s)
    spans = [samples_of(mark, rate_hz) for mark in boxes]
    spans = [(first, min(last, first + _LONGEST_MEASURED_S * rate_hz, recording.n_samples)) for first, last in spans]
    for mark, audio in zip(boxes, recording.read(spans), strict=True):
        if mark.band_hz and len(audio) >= 3 * scaled(2048, rate_hz):
            level_db, frequencies_hz = spectrogram(audio, rate_hz)
            inside = (frequencies_hz >= mark.band_hz[0]) & (frequencies_hz <= mark.band_hz[1])
            if inside.any() and np.isfinite(level_db).all():
                spreads_db[id(mark)] = float(level_db[:, inside].max(axis=1).std())
    return spreads_db
