"""Real clips that the shipped model never learned from: the half of them whose errors may be looked at."""

from functools import cache

import soundfile

from benchmarks.clip_halves import COLLECTIONS, halves


@cache
def open_clips():
    """Each clip's row, samples and rate, where that is enough for toothed whales."""
    clips = ((row, *soundfile.read(COLLECTIONS / row["file"], dtype="float32")) for row in halves()["open"])
    return [clip for clip in clips if clip[2] >= 32_000]
