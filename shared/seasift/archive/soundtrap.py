"""The UTC start of a SoundTrap recording, from the `.log.xml` that is unpacked beside it."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from typing import BinaryIO
from xml.etree import ElementTree

from seasift.archive.names import EARLIEST_YEAR
from seasift.audio.header import Header
from seasift.audio.layout import FUTURE_SLACK

MAX_LOG_BYTES = 4 * 2**20  # a usual log has 4 kB
MAX_ZONE_OFFSET = timedelta(hours=15)

# Older host software wrote the time in the style of the PC that it ran on.
_LOCAL_STYLES = [
    f"{date} {time}"
    for date in ("%m/%d/%Y", "%d/%m/%Y", "%d.%m.%Y", "%d-%m-%Y", "%Y/%m/%d")
    for time in ("%H:%M:%S", "%I:%M:%S %p")
]


def apply_log(header: Header, log: BinaryIO, name_stamp: datetime | None) -> Header:
    """The header of a recording, with what its log says of its times."""
    if start := read_log_start(log, name_stamp):
        return replace(header, start=start, start_origin="SoundTrap log")
    return replace(header, flags=(*header.flags, "bad_log"))


def read_log_start(log: BinaryIO, name_stamp: datetime | None) -> datetime | None:
    """None if the log does not clearly say. The name's stamp only settles which number is the month."""
    audio_streams = set()
    for element in _elements(log):
        if element.tag == "CFG" and (element.findtext("SUFFIX") or "").strip().lower() == "wav":
            audio_streams.add(element.get("ID"))
        elif element.tag == "PROC_EVENT" and element.get("ID") in audio_streams:
            for handler in element:
                if text := handler.get("SamplingStartTimeUTC"):
                    return _instant(text.strip(), name_stamp)
    return None


def _elements(log: BinaryIO) -> Iterator[ElementTree.Element]:
    """As many elements as can be read, since a log that was cut short may still hold the start."""
    data = log.read(MAX_LOG_BYTES)
    if b"<!DOCTYPE" in data:
        return
    parser: ElementTree.XMLPullParser[ElementTree.Element] = ElementTree.XMLPullParser(["end"])
    with suppress(ElementTree.ParseError, LookupError, ValueError):
        for offset in range(0, len(data), 2**14):
            parser.feed(data[offset : offset + 2**14])
            yield from (event[-1] for event in parser.read_events())  # type: ignore[misc]


def _instant(text: str, name_stamp: datetime | None) -> datetime | None:
    readings = set()
    with suppress(ValueError):
        if ":" in text:
            readings.add(datetime.fromisoformat(text))
    for style in _LOCAL_STYLES:
        with suppress(ValueError):
            readings.add(datetime.strptime(text, style))
    if len(readings) > 1 and name_stamp:
        named = name_stamp.replace(tzinfo=None)
        readings = {reading for reading in readings if abs(reading - named) <= MAX_ZONE_OFFSET}
    if len(readings) != 1:
        return None
    (start,) = readings
    start = start if start.tzinfo else start.replace(tzinfo=UTC)
    return start if start.year >= EARLIEST_YEAR and start <= datetime.now(UTC) + FUTURE_SLACK else None
