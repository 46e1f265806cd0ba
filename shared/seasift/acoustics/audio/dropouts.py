"""Finds gaps that were filled with zeros or one value, and patches short ones so that their edges do not click."""

import numpy as np
from numpy.typing import NDArray

from seasift.core.arrays import Float32s, Integers

Gaps = Integers  # (n_gaps, 2): each one's first sample and the one after its last

MAX_GAP_SHARE = 0.1  # a frame that lacks more than this is no effort; one that lacks less counts whole
_MAX_PATCHED_SHARE = 0.4  # with the fades, which many tiny gaps add up
_MIN_GAP_S = 0.0009
_MIN_GAP_SAMPLES = 16
_FADE_S = 0.004
_MAX_CLIPPED_S = 0.05  # half a wave of 10 Hz
# Audio that uses few bits stays constant of itself. A gap is this many times as long as 99% of its runs of one value.
_OVER_USUAL_RUN = 20
_SURE_GAP_S = 0.25
_SIDE_SAMPLES = 64
_MIN_SIDE_CHANGES = 16
_SHORT_RUN, _MIN_SHORT_RUNS = 12, 3  # so many runs of this length show audio that stays constant of itself
_NONE: Gaps = np.empty((0, 2), np.int64)


def find_gaps(audio: Float32s, rate_hz: int) -> Gaps:
    """Runs of one value that neither clipping nor the rounding of faint audio explains."""
    shortest = max(_MIN_GAP_SAMPLES, round(_MIN_GAP_S * rate_hz))
    if not _may_have_constant_run(audio, shortest):
        return _NONE
    edges = np.concatenate([[0], np.flatnonzero(audio[1:] != audio[:-1]) + 1, [len(audio)]])
    lengths = np.diff(edges)
    if len(lengths) == 1:
        return edges[np.newaxis]
    usual = float(np.quantile(lengths[:: max(1, len(lengths) // 4000)], 0.99, method="lower"))
    if usual > 4:  # slow, faint waves rest on their crests for far longer than they usually do
        shortest = round(_SURE_GAP_S * rate_hz)
    runs = np.flatnonzero(lengths >= max(shortest, _OVER_USUAL_RUN * (usual - 1)))
    if not len(runs):
        return _NONE
    starts, ends, values = edges[runs], edges[runs + 1], audio[edges[runs]]
    # Faint noise that only now and then flips a bit is as still beside a run as in it.
    before = runs - np.searchsorted(edges, starts - _SIDE_SAMPLES)
    after = np.searchsorted(edges, ends + _SIDE_SAMPLES) - runs - 1
    busy = (before >= _MIN_SIDE_CHANGES) | (starts < _SIDE_SAMPLES)
    busy &= (after >= _MIN_SIDE_CHANGES) | (ends > len(audio) - _SIDE_SAMPLES)
    at_peak = (values != 0) & ((values == audio.max()) | (values == audio.min()))
    clipped = at_peak & (ends - starts < _MAX_CLIPPED_S * rate_hz)
    gaps: Gaps = np.column_stack([starts, ends])[busy & ~clipped]
    if np.count_nonzero((lengths >= _SHORT_RUN) & (lengths < shortest)) < _MIN_SHORT_RUNS:
        return gaps
    # Between loud sounds, a background under the last bit comes to rest. It does so by degrees, unlike a gap.
    step = float(np.abs(np.diff(audio[edges[:-1]])).min())
    return np.asarray(gaps[np.array([_is_abrupt(audio, start, end, step) for start, end in gaps.tolist()], bool)])


def patch(audio: Float32s, gaps: Gaps, rate_hz: int) -> Float32s | None:
    """The audio with each gap cross-faded to audio from near it, or None if too much is missing."""
    if not len(gaps):
        return audio
    weights = fade_weights(len(audio), gaps, rate_hz)
    touched, intact = np.flatnonzero(weights < 1), np.flatnonzero(weights == 1)
    if np.diff(gaps).sum() > MAX_GAP_SHARE * len(audio) or len(touched) > _MAX_PATCHED_SHARE * len(audio):
        return None
    offset = audio[intact].mean()
    patched = (audio - offset) * weights
    whole = _consecutive_runs(intact)
    for start, end in _consecutive_runs(touched).tolist():
        patched[start:end] += np.sqrt(1 - weights[start:end] ** 2) * (_filler(audio, whole, start, end) - offset)
    return np.asarray(patched + offset, np.float32)


def fade_weights(n_samples: int, gaps: Gaps, rate_hz: int) -> Float32s:
    """0 in the gaps, rising smoothly to 1 beside them."""
    n_fade = max(1, round(_FADE_S * rate_hz))
    rise = np.sin(np.pi / 2 * np.sin(np.pi / 2 * (np.arange(n_fade) + 0.5) / n_fade) ** 2)
    weights = np.ones(n_samples + 2 * n_fade, np.float32)
    for start, end in (gaps + n_fade).tolist():
        weights[start - n_fade : start] *= rise[::-1]
        weights[start:end] = 0
        weights[end : end + n_fade] *= rise
    return weights[n_fade:-n_fade]


def _may_have_constant_run(audio: Float32s, n_samples: int) -> bool:
    """A look at a few samples, which clears nearly all audio."""
    hop = n_samples // 3
    sampled = audio[::hop].copy()
    same = sampled[1:] == sampled[:-1]
    suspects = (same[1:] & same[:-1]).nonzero()[0] * hop
    for offset in range(1, 2 * hop, max(1, hop // 4)):
        if not len(suspects):
            break
        suspects = suspects[audio[suspects + offset] == audio[suspects]]
    return bool(len(suspects))


def _is_abrupt(audio: Float32s, start: int, end: int, step: float) -> bool:
    sides = audio[max(0, start - _SHORT_RUN) : start], audio[end : end + _SHORT_RUN]
    return all(np.abs(side - audio[start]).max() > 2.5 * step for side in sides if len(side))


def _consecutive_runs(indices: NDArray[np.intp]) -> Gaps:
    breaks = np.flatnonzero(np.diff(indices) > 1)
    return np.column_stack([indices[np.append(0, breaks + 1)], indices[np.append(breaks, -1)] + 1])


def _filler(audio: Float32s, whole: Gaps, start: int, end: int) -> Float32s:
    """The middle of the nearest intact run that is long enough, or else the longest one, mirrored out."""
    lengths, needed = whole[:, 1] - whole[:, 0], end - start
    fitting = whole[lengths >= min(needed, lengths.max())]
    first, last = fitting[np.abs(fitting.mean(axis=1) - start).argmin()]
    first += max(0, last - first - needed) // 2
    taken = audio[first : min(last, first + needed)]
    return np.pad(taken, (0, needed - len(taken)), mode="symmetric")
