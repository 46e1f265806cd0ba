"""How a clip is shown: its pictures, their axes, and the sounds to play."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from seasift.schemas.reviews import SampleRangeView
from seasift_api.page.rendering import link

_TOPS_HZ = {"tonal": (24_000,), "clicks": (48_000,)}
# A vessel is an engine's low lines or an echo-sounder's high pings, and a new sound may be anywhere: a picture of each.
_HIGH_AND_LOW_HZ = (48_000, 2000)
_LOW_HZ = {"tonal": 1000, "clicks": 3000}
_AUDIBLE_TOP_HZ = 6000  # slowed so that the top of its band comes down to this
_LOW_TOP_HZ = 2000  # a band that ends under this is played faster, so that its top comes up to this
_MIN_ROW_HZ, _MIN_ROWS = 8, 40  # finer rows need so long a window that a fish's pulses run together


class Picture(NamedTuple):
    url: str
    ticks: list[tuple[float, str]]  # each one's share of the height, and its frequency
    unit: str


@dataclass(frozen=True)
class Display:
    pictures: list[Picture]
    ticks: list[tuple[float, str]]  # of time, in seconds from the start of the marked frame
    before: float  # the shares of the width that are context
    after: float
    sound_url: str
    shifted_url: str  # at a speed that brings its band into hearing
    times: int
    shift: str  # slower or faster


def display_of(
    clip: SampleRangeView, name: str, band_hz: int | None, *, context_s: float, columns: int, rows: int
) -> Display:
    """`band_hz` is the highest frequency to show and play. Without it, the class decides."""
    from_s = max(clip.unbroken_from_s, clip.offset_s - context_s)
    to_s = min(clip.unbroken_to_s, clip.offset_s + clip.duration_s + context_s)
    first, last = math.ceil(from_s * clip.rate_hz - 0.6), math.floor(to_s * clip.rate_hz + 0.4)
    length_s = (last - first) / clip.rate_hz
    where = {"offset_s": first / clip.rate_hz, "duration_s": length_s, "channel": clip.channel}
    path = f"/recordings/{clip.recording}"
    wanted_hz = (band_hz,) if band_hz else _TOPS_HZ.get(name, _HIGH_AND_LOW_HZ)
    tops_hz = list(dict.fromkeys(min(top_hz, clip.rate_hz / 2) for top_hz in wanted_hz))
    pictures = []
    for top_hz in tops_hz:
        n_rows = min(rows // len(tops_hz), max(_MIN_ROWS, round(top_hz / _MIN_ROW_HZ)))
        url = link(f"{path}/spectrogram.png", **where, top_hz=top_hz, rows=n_rows, columns=columns)
        unit, hz = ("Hz", 1) if top_hz < 1000 else ("kHz", 1000)
        pictures.append(Picture(url, _ticks(0, top_hz / hz, 5 // len(tops_hz) + 1), unit))
    low_hz = min(20, band_hz / 10) if band_hz else _LOW_HZ.get(name, 20)
    band = {"low_hz": min(low_hz, clip.rate_hz / 8), "high_hz": band_hz}
    if tops_hz[0] < _LOW_TOP_HZ:
        times = min(8, max(2, round(_LOW_TOP_HZ / tops_hz[0])))
        shift, shifted = "faster", where | {"faster": times}
    else:
        times = min(8, max(2, round(tops_hz[0] / _AUDIBLE_TOP_HZ)))
        shift, shifted = "slower", where | {"offset_s": clip.offset_s, "duration_s": clip.duration_s, "slowed": times}
    return Display(
        pictures=pictures,
        ticks=_ticks(from_s - clip.offset_s, to_s - clip.offset_s, columns // 60),
        before=(clip.offset_s - from_s) / length_s,
        after=max(0, to_s - clip.offset_s - clip.duration_s) / length_s,
        sound_url=link(f"{path}/sound.wav", **where, **band),
        shifted_url=link(f"{path}/sound.wav", **shifted, **band),
        times=times,
        shift=shift,
    )


def card_display(clip: SampleRangeView, name: str, band_hz: int | None) -> Display:
    """How a frame is shown in a grid."""
    return display_of(clip, name, band_hz, context_s=0.5, columns=400, rows=176)


def _ticks(low: float, high: float, max_ticks: int) -> list[tuple[float, str]]:
    step = next(
        each * 10**power
        for power in range(-3, 4)
        for each in (1, 2, 5)
        if (high - low) / (each * 10**power) <= max_ticks
    )
    values = [count * step for count in range(math.ceil(low / step - 1e-6), math.floor(high / step + 1e-6) + 1)]
    return [((value - low) / (high - low), f"{value:g}") for value in values]
