"""Divide out the gain that a HARP table states, as Triton does, so that a calibration made for Triton fits."""

from bisect import bisect_right

from seasift.acoustics.audio.header import Header
from seasift.core.arrays import Float32s


def remove_gain(samples: Float32s, first_sample: int, header: Header) -> None:
    """In place. `samples` is (n_samples,), from `first_sample` of the file on, and may span several segments."""
    if not header.gains:
        return
    first, end = (
        bisect_right(header.segments, sample, key=lambda segment: segment.first_sample)
        for sample in (first_sample, first_sample + len(samples) - 1)
    )
    for index in range(first - 1, end):
        offset = header.segments[index].first_sample - first_sample
        samples[max(0, offset) : max(0, offset + (header.segments[index].n_samples or 0))] /= header.gains[index]
