"""Give each file of a deployment its true start, or the reason why it is left out. No I/O."""

from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from pathlib import PurePosixPath
from typing import NamedTuple, TypeVar

import numpy as np

from seasift.archive.location import printable
from seasift.archive.names import read_name
from seasift.archive.survey import Found
from seasift.deployments.request import DeploymentSettings
from seasift.deployments.zones import parse_zone, readings
from seasift.errors import BadFileError, InvalidInputError

_DAY_S = 86_400

Tag = TypeVar("Tag")


class FileFacts(NamedTuple):
    """What a scan learns of a file. All fields but the last are columns of `recordings`."""

    key: bytes
    rate_hz: int | None
    encoding: str | None
    duration_s: float | None
    stamp: datetime | None
    stamp_origin: str | None
    serial: str | None
    fingerprint: str | None
    problem: str | None
    unsupported: str | None
    lost: bool = False  # gone from the source, and some job still lacks its scores

    @classmethod
    def of(cls, found: Found) -> "FileFacts":
        header = found.header
        return cls(
            key=key_to_bytes(found.entry.key),
            rate_hz=header.rate_hz if header else None,
            encoding=header.encoding if header else None,
            duration_s=header.duration_s if header else None,
            stamp=found.start,
            stamp_origin=found.start_origin,
            serial=found.serial and printable(found.serial),
            fingerprint=found.fingerprint,
            problem=found.problem and printable(found.problem),
            unsupported=found.left_out,
        )


@dataclass(slots=True)
class Placement:
    start: datetime | None = None
    start_origin: str | None = None
    name_difference_s: float | None = None  # the name's time minus that of the log or header
    left_out: str | None = None
    duplicate_of: str | None = None


def key_to_bytes(key: str) -> bytes:
    return key.encode("utf-8", "surrogateescape")


def key_from_bytes(key: bytes) -> str:
    return key.decode("utf-8", "surrogateescape")


def clock_span(offset_s: float, settings: DeploymentSettings) -> timedelta:
    """The true length of a span that the recorder's drifting clock measured."""
    return timedelta(seconds=offset_s / (1 + settings.clock_drift_s_per_day / _DAY_S))


def place(files: Sequence[FileFacts], settings: DeploymentSettings) -> list[Placement]:
    """One placement for each file. Raises if the deployment as a whole cannot be timed."""
    placed = dict(place_each(lambda: enumerate(files), settings))
    return [placed[index] for index in range(len(files))]


def place_each(
    read: Callable[[], Iterable[tuple[Tag, FileFacts]]], settings: DeploymentSettings
) -> Iterator[tuple[Tag, Placement]]:
    """In two readings, which hold only the files that may be copies. Those come last; any refusal comes first."""
    zone = parse_zone(settings.timezone) if settings.timezone else None
    hints, earliest_at = array("q"), dict[timedelta, datetime]()
    for _, file in read():
        hints.extend(_hints(file))
        if zone and settings.clock_changes != "followed" and not (file.stamp or file.unsupported):
            name = _name_stamp(file, settings.name_pattern)
            if isinstance(name, datetime) and not name.tzinfo and len(readings(name, zone)) == 1:
                offset = name.replace(tzinfo=zone).utcoffset() or timedelta()
                earliest_at[offset] = min(name, earliest_at.get(offset, name))
    _refuse_clock_change(earliest_at, settings)
    ordered = np.sort(hints)
    shared, held = set(ordered[1:][ordered[1:] == ordered[:-1]].tolist()), []
    for tag, file in read():
        name = _name_stamp(file, settings.name_pattern)
        placement = _date(file, name, zone)
        if shared.isdisjoint(_hints(file)):
            yield tag, _with_true_clock(placement, settings)
        else:
            held.append((tag, file, name, placement))
    if held:
        tags, files, names, placements = zip(*held, strict=True)
        _leave_out_duplicates(files, names, placements)
        yield from zip(tags, (_with_true_clock(each, settings) for each in placements), strict=True)


def _stem(file: FileFacts) -> str:
    return PurePosixPath(key_from_bytes(file.key)).stem.casefold()


def _hints(file: FileFacts) -> list[int]:
    """Copies of a recording share at least one of these."""
    return [hash(each) for each in (_stem(file), file.fingerprint) if each is not None]


def _name_stamp(file: FileFacts, pattern: str | None) -> datetime | str:
    """The time in the name, or why there is none."""
    try:
        return read_name(key_from_bytes(file.key), pattern).stamp
    except BadFileError as error:
        return printable(str(error))


def _refuse_clock_change(earliest_at: dict[timedelta, datetime], settings: DeploymentSettings) -> None:
    """`earliest_at` has the first name's time at each offset from UTC."""
    if len(earliest_at) > 1:
        before, after = sorted(earliest_at, key=earliest_at.__getitem__)[:2]
        raise InvalidInputError(
            f"{settings.timezone} changed from {timezone(before)} to {timezone(after)} between this deployment's "
            f"first file ({earliest_at[before]:%Y-%m-%d}) and {earliest_at[after]:%Y-%m-%d}. Most recorders keep the "
            f"offset that they were set to: if this one did, give that as the timezone, such as {timezone(before)}. "
            "If its names followed the change, set clock_changes (--clock-changes) to `followed`."
        )


def _date(file: FileFacts, name: datetime | str, zone: tzinfo | None) -> Placement:
    if file.unsupported:
        return Placement(left_out=file.unsupported)
    if file.stamp:
        difference_s = None
        if isinstance(name, datetime):
            named = name if name.tzinfo else name.replace(tzinfo=zone or UTC)
            difference_s = (named.astimezone(UTC) - file.stamp).total_seconds()
        return Placement(file.stamp.astimezone(UTC), file.stamp_origin, difference_s)
    if isinstance(name, str):
        return Placement(left_out=name)
    if name.tzinfo:
        return Placement(name.astimezone(UTC), "name")
    if zone is None:
        return Placement(
            left_out="Its name states no time zone. Give the deployment's timezone (--timezone), such as UTC."
        )
    instants = readings(name, zone)
    if len(instants) == 1:
        return Placement(instants.pop(), "name")
    return Placement(
        left_out=f"{name} {'came twice' if instants else 'never came'} in {zone}, as the clocks changed. "
        "Give the recorder's fixed offset as the timezone, such as +00:00."
    )


def _leave_out_duplicates(
    files: Sequence[FileFacts], names: Sequence[datetime | str], placements: Sequence[Placement]
) -> None:
    """Keep the best copy of each recording: the same dated name, or the same start and opening bytes."""

    def worse(index: int) -> tuple[object, ...]:
        file = files[index]
        return (
            file.lost,
            -round(file.duration_s or 0),
            -(file.rate_hz or 0),
            file.stamp is None,
            # A cut FLAC shows only when it is decoded; a WAV's length has been checked already.
            file.key.lower().endswith(b".flac"),
        )

    kept: dict[tuple[object, ...], list[FileFacts]] = {}
    readable = (index for index, file in enumerate(files) if placements[index].start and not file.problem)
    for index in sorted(readable, key=worse):
        file, placement, name = files[index], placements[index], names[index]
        marks: list[tuple[object, ...]] = [(_stem(file), name if isinstance(name, datetime) else placement.start)]
        if file.fingerprint:
            marks.append((file.fingerprint, placement.start))
        twins = (other for mark in marks for other in kept.get(mark, ()))
        twin = next((other for other in twins if not _plainly_differ(file, other)), None)
        if twin:
            placement.duplicate_of = printable(key_from_bytes(twin.key))
            placement.left_out = f"A duplicate of {placement.duplicate_of}, which is counted instead."
        else:
            for mark in marks:
                kept.setdefault(mark, []).append(file)


def _plainly_differ(one: FileFacts, other: FileFacts) -> bool:
    """They come from two recorders; or they have one format and length, and yet other bytes."""
    forms = {
        (file.key.rpartition(b".")[2].lower(), file.rate_hz, file.duration_s, file.encoding) for file in (one, other)
    }
    is_wav = one.key.lower().endswith(b".wav")  # two encoders give one sound different bytes as FLAC
    other_bytes = len({one.fingerprint, other.fingerprint} - {None}) == 2
    return len({one.serial, other.serial} - {None}) == 2 or (is_wav and len(forms) == 1 and other_bytes)


def _with_true_clock(placement: Placement, settings: DeploymentSettings) -> Placement:
    if placement.start:
        placement.start -= timedelta(seconds=settings.clock_offset_s)
        if checked_at := settings.clock_checked_at:
            placement.start = checked_at + clock_span((placement.start - checked_at).total_seconds(), settings)
    return placement
