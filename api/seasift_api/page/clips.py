"""How a clip is shown: its pictures, their axes, and the sounds to play."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from seasift.schemas.reviews import SampleRangeView
from seasift_api.page.rendering import link

# A vessel is an engine's low lines or an echo-sounder's high pings, so it gets a picture of each.
_TOPS_HZ = {"tonal": (24_000,), "vessel": (48_000, 2000)}
_LOW_HZ = {"tonal": 1000, "clicks": 3000}
_AUDIBLE_TOP_HZ = 6000  # slowed so that the top of its band comes down to this


class Picture(NamedTuple):
    url: str
    ticks: list[tuple[float, str]]  # each one's share of the height, and its kHz


@dataclass(frozen=True)
class Display:
    pictures: list[Picture]
    ticks: list[tuple[float, str]]  # of time, in seconds from the start of the marked frame
    before: float  # the shares of the width that are context
    after: float
    sound_url: str
    slow_url: str
    slowed: int


def display_of(clip: SampleRangeView, name: str, *, context_s: float, columns: int, rows: int) -> Display:
    from_s = max(clip.unbroken_from_s, clip.offset_s - context_s)
    to_s = min(clip.unbroken_to_s, clip.offset_s + clip.duration_s + context_s)
    first, last = math.ceil(from_s * clip.rate_hz - 0.6), math.floor(to_s * clip.rate_hz + 0.4)
    length_s = (last - first) / clip.rate_hz
    where = {"offset_s": first / clip.rate_hz, "duration_s": length_s, "channel": clip.channel}
    path = f"/recordings/{clip.recording}"
    tops_hz = [min(top_hz, clip.rate_hz / 2) for top_hz in _TOPS_HZ.get(name, (48_000,))]
    pictures = [
        Picture(
            link(f"{path}/spectrogram.png", **where, top_hz=top_hz, rows=rows // len(tops_hz), columns=columns),
            _ticks(0, top_hz / 1000, 5 // len(tops_hz) + 1),
        )
        for top_hz in tops_hz
    ]
    slowed = min(8, max(2, round(tops_hz[0] / _AUDIBLE_TOP_HZ)))
    low_hz = min(_LOW_HZ.get(name, 20), clip.rate_hz / 8)
    return Display(
        pictures=pictures,
        ticks=_ticks(from_s - clip.offset_s, to_s - clip.offset_s, columns // 60),
        before=(clip.offset_s - from_s) / length_s,
        after=max(0, to_s - clip.offset_s - clip.duration_s) / length_s,
        sound_url=link(f"{path}/sound.wav", **where, low_hz=low_hz),
        slow_url=link(
            f"{path}/sound.wav",
            offset_s=clip.offset_s,
            duration_s=clip.duration_s,
            channel=clip.channel,
            low_hz=low_hz,
            slowed=slowed,
        ),
        slowed=slowed,
    )


def _ticks(low: float, high: float, max_ticks: int) -> list[tuple[float, str]]:
    step = next(
        each * 10**power
        for power in range(-3, 4)
        for each in (1, 2, 5)
        if (high - low) / (each * 10**power) <= max_ticks
    )
    values = [count * step for count in range(math.ceil(low / step - 1e-6), math.floor(high / step + 1e-6) + 1)]
    return [((value - low) / (high - low), f"{value:g}") for value in values]
