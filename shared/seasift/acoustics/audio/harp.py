"""The table in a HARP `.x.wav` that gives each burst of audio its own UTC time, rate and gain."""

import struct
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from seasift.acoustics.audio.layout import FUTURE_SLACK, SAMPLE_BYTES, Layout, tag_text
from seasift.core.errors import BadFileError

HEAD_BYTES = 56
ROW_BYTES = 32
# Stamps are in whole milliseconds, so bursts that meet within one are unbroken audio.
CONTIGUOUS_S = 0.001
# More than this is no jitter of the clock: one of the two stamps is wrong, and nothing says which.
MAX_OVERLAP_S = 1.0

_ROW = struct.Struct("<6BHIIIIB")


@dataclass
class Burst:
    start: datetime
    first_sample: int
    n_samples: int
    gain: int


def instrument(chunk: bytes) -> str | None:
    name = tag_text(chunk[11:15])
    return name if name.isalnum() else None


def read_rate_hz(chunk: bytes, layout: Layout) -> int:
    """Triton, which writes these files, trusts the table: the container's rate may be made up to suit a player."""
    rates_hz = sorted({rate_hz for *_, n_bytes, _, rate_hz, _ in _rows(chunk, layout.channels) if n_bytes})
    if len(rates_hz) > 1:
        raise _damaged(f"states both {rates_hz[0]} Hz and {rates_hz[-1]} Hz")
    if not any(rates_hz):
        raise _damaged("states no sample rate" if rates_hz else "lists no audio")
    return rates_hz[0]


def read_bursts(chunk: bytes, layout: Layout) -> list[Burst]:
    """The bursts that the table promises, with those that follow each other without a gap joined."""
    frame_bytes = SAMPLE_BYTES.get(layout.encoding, 0) * layout.channels
    rows = _rows(chunk, layout.channels)
    if not frame_bytes or not rows:
        raise _damaged("lists no audio")
    bursts: list[Burst] = []
    first_position = rows[0][7]
    for number, row in enumerate(rows, start=1):
        position, n_bytes, _, rate_hz, gain = row[7:]
        if n_bytes < frame_bytes:
            continue
        first_sample = (position - first_position) // frame_bytes
        burst = Burst(_start(row, number), first_sample, n_bytes // frame_bytes, gain or 1)  # 0 is a gain never set
        last = bursts[-1] if bursts else Burst(burst.start, 0, 0, 1)
        skipped_samples = burst.first_sample - last.first_sample - last.n_samples
        since_last_s = (burst.start - last.start).total_seconds()
        gap_s = since_last_s - last.n_samples / rate_hz
        if skipped_samples < 0:
            raise _damaged(f"puts burst {number} over the one before it")
        if gap_s < -MAX_OVERLAP_S or (bursts and since_last_s <= 0):
            raise _damaged(f"runs backwards in time at burst {number}")
        if bursts and skipped_samples == 0 and burst.gain == last.gain and round(abs(gap_s), 6) <= CONTIGUOUS_S:
            last.n_samples += burst.n_samples
        else:
            bursts.append(burst)
    if not bursts:
        raise _damaged("lists no audio")
    return bursts


def _rows(chunk: bytes, channels: int) -> list[tuple[int, ...]]:
    count = int.from_bytes(chunk[36:38], "little")
    # Version 2, for arrays, adds a float for each channel to the head and to every row.
    extra = 4 * channels if chunk[:1] in (b"\2", b"2") else 0
    head_bytes, row_bytes = HEAD_BYTES + extra, ROW_BYTES + extra
    if len(chunk) < head_bytes + count * row_bytes:
        raise _damaged("is cut short")
    return [_ROW.unpack_from(chunk, head_bytes + index * row_bytes) for index in range(count)]


def _start(row: tuple[int, ...], number: int) -> datetime:
    year, month, day, hour, minute, second, milliseconds = row[:7]
    try:
        start = datetime(2000 + year, month, day, hour, minute, second, tzinfo=UTC)
    except ValueError:
        raise _damaged(f"gives burst {number} a date that does not exist") from None
    if start > datetime.now(UTC) + FUTURE_SLACK:
        raise _damaged(f"dates burst {number} in the future")
    return start + timedelta(milliseconds=milliseconds)


def _damaged(fault: str) -> BadFileError:
    return BadFileError(f"its HARP timing table {fault}, so its audio cannot be dated; repair the header")
