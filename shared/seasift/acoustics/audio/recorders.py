"""Start times that recorders write into their own files with a zone: AudioMoth, RTsys and icListen.

Broadcast WAV's `bext` time is left alone: it has no zone, and editors overwrite it.
"""

import re
import struct
from dataclasses import dataclass
from datetime import UTC, datetime

from seasift.acoustics.audio.layout import FUTURE_SLACK, Layout, tag_text

# An earlier date comes from a clock that was never set.
EARLIEST = datetime(2001, 1, 1, tzinfo=UTC)

_AUDIOMOTH = re.compile(
    r"Recorded at (?P<time>\d\d:\d\d:\d\d(?:\.\d{1,6})?) (?P<day>\d\d)/(?P<month>\d\d)/(?P<year>\d{4}) "
    r"\(UTC(?:(?P<sign>[+-])(?P<hours>\d\d?)(?::(?P<minutes>\d\d))?)?\)",
    re.ASCII,
)
_AUDIOMOTH_SERIAL = re.compile(r"AudioMoth ([0-9A-F]{16})")
# OpenSoundscape keeps the recorder's comment in an excerpt and writes the excerpt's own start beside it.
_EXCERPT_START = re.compile(r'"recording_start_time": "([^"]{1,40})"')
_ICLISTEN = re.compile(r"icListen(?:[^#]{0,12}#(\d{1,8}))?", re.ASCII)


@dataclass(frozen=True)
class RecorderNote:
    recorder: str
    start: datetime | None
    serial: str | None


def read_note(layout: Layout) -> RecorderNote | None:
    return _audiomoth(layout) or _rtsys(layout) or _iclisten(layout)


def _audiomoth(layout: Layout) -> RecorderNote | None:
    text = "\n".join(value for _, value in layout.tags)
    match = _AUDIOMOTH.search(text)
    if match is None or "AudioMoth" not in text:
        return None
    zone = f"{match['sign'] or '+'}{int(match['hours'] or 0):02}:{match['minutes'] or '00'}"
    stamp = f"{match['year']}-{match['month']}-{match['day']}T{match['time']}{zone}"
    excerpt, serial = _EXCERPT_START.search(text), _AUDIOMOTH_SERIAL.search(text)
    return RecorderNote("AudioMoth", _instant(excerpt[1] if excerpt else stamp), serial and serial[1])


def _rtsys(layout: Layout) -> RecorderNote | None:
    chunk = layout.chunks.get(b"conf", b"")
    if len(chunk) < 88:
        return None
    unix_s, rate_hz = struct.unpack_from("<d4xf", chunk, 8)
    if rate_hz != layout.rate_hz or not 0 <= unix_s < 2**32:
        return None  # another maker's chunk of the same name, or another version of it
    serial = tag_text(chunk[72:88])
    start = _believable(datetime.fromtimestamp(unix_s, UTC))
    return RecorderNote("RTsys", start, serial if re.fullmatch(r"[\w-]+", serial, re.ASCII) else None)


def _iclisten(layout: Layout) -> RecorderNote | None:
    tags = dict(layout.tags)
    match = _ICLISTEN.match(tags.get("IART", ""))
    return match and RecorderNote("icListen", _instant(tags.get("ICRD", "")), match[1])


def _instant(text: str) -> datetime | None:
    try:
        stamp = datetime.fromisoformat(text)
    except ValueError:
        return None
    return _believable(stamp) if stamp.tzinfo else None


def _believable(start: datetime) -> datetime | None:
    return start if EARLIEST <= start <= datetime.now(UTC) + FUTURE_SLACK else None
