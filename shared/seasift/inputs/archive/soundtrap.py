"""The UTC start and the sampling gaps of a SoundTrap recording, from the `.log.xml` that is unpacked beside it."""

import io
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from typing import BinaryIO
from xml.etree import ElementTree

from seasift.acoustics.audio.header import Header
from seasift.acoustics.audio.layout import FUTURE_SLACK
from seasift.core.encoding import decode_text
from seasift.inputs.archive.names import EARLIEST_YEAR
from seasift.inputs.archive.sampling_gaps import Gap, GapReport, with_gaps

MAX_LOG_BYTES = 4 * 2**20  # a usual log has 4 kB
MAX_ZONE_OFFSET = timedelta(hours=15)

# Older host software wrote the time in the style of the PC that it ran on.
_LOCAL_STYLES = [
    f"{date} {time}"
    for date in ("%m/%d/%Y", "%d/%m/%Y", "%d.%m.%Y", "%d-%m-%Y", "%Y/%m/%d")
    for time in ("%H:%M:%S", "%I:%M:%S %p")
]
_GAP = re.compile(r"Sampling Gap (\d{1,13}) ?us at sample (\d{1,13})(?!\d)", re.ASCII | re.IGNORECASE)
_ZEROS_ADDED = re.compile(r"added [1-9]\d* zeros", re.IGNORECASE)
_NUMBER = re.compile(r"\s*(-?\d{1,15})\s*(?:us)?\s*", re.ASCII)

LogEntries = list[tuple[str, str]]  # names and values, in the log's order


def apply_log(header: Header, log: BinaryIO, name_stamp: datetime | None) -> Header:
    """The header of a recording, with what its log says of its times.

    The name's stamp only settles which number of a date is the month.
    """
    log_rate_hz, entries = _audio_stream(log)
    values = dict(reversed(entries))
    start, stop = (_instant(values.get(f"Sampling{end}TimeUTC", "").strip(), name_stamp) for end in ("Start", "Stop"))
    elapsed_s = (stop - start).total_seconds() if start and stop else None
    header = with_gaps(header, _gap_report(entries, log_rate_hz or header.rate_hz, elapsed_s))
    if start is None:
        return replace(header, flags=(*header.flags, "bad_log"))
    fraction_us = _number(values.get("SamplingStartTimeSubS")) or 0
    if 0 < fraction_us < 10**6:
        start = start.replace(microsecond=fraction_us)
    return replace(header, start=start, start_origin="SoundTrap log")


def _audio_stream(log: BinaryIO) -> tuple[int | None, LogEntries]:
    """The rate of the wav stream and what is said of it. The dwv stream of click snippets is nearly all gaps."""
    rates_hz: dict[str | None, int | None] = {}
    streams: dict[str | None, LogEntries] = defaultdict(list)
    for element in _elements(log):
        if element.tag == "CFG" and (element.findtext("SUFFIX") or "").strip().lower() == "wav":
            rates_hz[element.get("ID")] = max(0, _number(element.findtext("FS")) or 0)
        elif element.tag == "PROC_EVENT" and element.get("ID") in rates_hz:
            for handler in element:
                streams[element.get("ID")] += [*handler.items(), ("", handler.text or "")]
    return next(((rates_hz[stream], entries) for stream, entries in streams.items()), (None, []))


def _gap_report(entries: LogEntries, rate_hz: int, elapsed_s: float | None) -> GapReport:
    values = dict(entries)
    period_us, total_us, n_samples = (
        _number(values.get(name)) for name in ("SamplingTimePeriod", "CumulativeSamplingGap", "SampleCount")
    )
    lines = [_GAP.search(text) for _, text in entries if "sampling gap" in text.lower()]
    return GapReport(
        gaps=sorted(Gap(int(line[2]) / rate_hz, int(line[1]) / 1e6) for line in lines if line),
        has_unread_lines=not all(lines),
        says_filled=any(_ZEROS_ADDED.search(text) for _, text in entries),
        total_s=None if total_us is None else total_us / 1e6,
        counted_s=n_samples / rate_hz if n_samples and n_samples > 0 else None,
        elapsed_s=elapsed_s if period_us is None else period_us / 1e6,
    )


def _number(text: str | None) -> int | None:
    match = _NUMBER.fullmatch(text or "")
    return int(match[1]) if match else None


def _elements(log: BinaryIO) -> Iterator[ElementTree.Element]:
    """As many elements as can be read, since a log that was cut short may still hold the start."""
    text = decode_text(log.read(MAX_LOG_BYTES), lossy=True)
    if "<!DOCTYPE" in text:
        return
    with suppress(ElementTree.ParseError):
        yield from (element for _, element in ElementTree.iterparse(io.StringIO(text)))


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
