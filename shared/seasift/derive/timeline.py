"""Give each file of a deployment its true start, or the reason why it is left out. No I/O."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta, timezone, tzinfo
from typing import NamedTuple, TypeVar

import numpy as np

from seasift.acoustics.audio.identity import PLAIN, UNREADABLE, checks_conflict
from seasift.core.errors import BadFileError, InvalidInputError
from seasift.core.text import printable
from seasift.core.zones import parse_zone, utc_instants
from seasift.derive.doubtful_times import stray_days
from seasift.inputs.archive.names import read_name
from seasift.inputs.archive.records import FileRecord, key_from_bytes, stem_of, suffix_of
from seasift.schemas.deployments import DeploymentSettings

_DAY_S = 86_400

Tag = TypeVar("Tag")


class FileFacts(NamedTuple):
    """What decides a file's time and whether it counts. All fields but the last two are columns of `recordings`."""

    key: bytes
    rate_hz: int | None
    encoding: str | None
    duration_s: float | None
    stamp: datetime | None
    stamp_origin: str | None
    serial: str | None
    identity: str | None
    spots: str | None
    md5: str | None
    fingerprint: str | None
    problem: str | None
    unsupported: str | None
    missing: bool = False
    lost: bool = False  # missing, and some job still lacks its scores
    scored: bool = False  # and decoded without a fault

    @classmethod
    def of(cls, record: FileRecord) -> "FileFacts":
        return cls(**{name: getattr(record, name) for name in cls._fields if name in FileRecord._fields})


@dataclass(slots=True)
class FileTiming:
    start: datetime | None = None
    start_origin: str | None = None
    name_difference_s: float | None = None  # the name's time minus that of the log or header
    left_out: str | None = None
    duplicate_of: str | None = None
    stray: bool = False


def clock_span(offset_s: float, settings: DeploymentSettings) -> timedelta:
    """The true length of a span that the recorder's drifting clock measured."""
    return timedelta(seconds=offset_s / (1 + settings.clock_drift_s_per_day / _DAY_S))


def time_files(files: Sequence[FileFacts], settings: DeploymentSettings) -> list[FileTiming]:
    """One timing for each file. Raises if the deployment as a whole cannot be timed."""
    timed = dict(time_files_lazily(lambda: enumerate(files), settings))
    return [timed[index] for index in range(len(files))]


def time_files_lazily(
    read: Callable[[], Iterable[tuple[Tag, FileFacts]]], settings: DeploymentSettings
) -> Iterator[tuple[Tag, FileTiming]]:
    """Time the files that `read` gives, reading them twice so as to keep only possible copies in memory.

    Those are yielded last. Any refusal is raised before the first is yielded.
    """
    zone = parse_zone(settings.timezone) if settings.timezone else None
    copy_keys, earliest_at, files_by_day = array("q"), dict[tuple[date, timedelta], datetime](), Counter[date]()
    for _, file in read():
        copy_keys.extend(_copy_keys(file))
        name = _name_stamp(file, settings.name_pattern)
        timing = _start_of(file, name, zone, settings)
        if timing.start and not file.problem:
            files_by_day[timing.start.date()] += 1
        if timing.start and timing.start_origin == "name" and isinstance(name, datetime) and not name.tzinfo:
            offset = name.replace(tzinfo=zone).utcoffset() or timedelta()
            earliest_at.setdefault((timing.start.date(), offset), name)
    strays = stray_days(files_by_day)
    if settings.clock_changes != "followed":
        counted = (each for each in sorted(earliest_at) if each[0] not in strays or settings.stray_dates == "accept")
        _refuse_clock_change({each[1]: earliest_at[each] for each in reversed(list(counted))}, settings)
    ordered = np.sort(copy_keys)
    shared, possible_copies = set(ordered[1:][ordered[1:] == ordered[:-1]].tolist()), []

    def finished(timing: FileTiming) -> FileTiming:
        if timing.start and (reason := strays.get(timing.start.date())):
            timing.stray = True
            if settings.stray_dates != "accept":
                # With no start, it stretches no period that is worked out from the files.
                timing.start, timing.left_out = None, timing.left_out or reason
        return _with_true_clock(timing, settings)

    for tag, file in read():
        name = _name_stamp(file, settings.name_pattern)
        timing = _start_of(file, name, zone, settings)
        if shared.isdisjoint(_copy_keys(file)):
            yield tag, finished(timing)
        else:
            possible_copies.append((tag, file, name, timing))
    if possible_copies:
        tags, files, names, timings = zip(*possible_copies, strict=True)
        _leave_out_repeated_stamps(files, names, timings)
        _leave_out_duplicates(files, names, timings)
        yield from zip(tags, map(finished, timings), strict=True)


def _copy_keys(file: FileFacts) -> list[int]:
    """Copies of a recording share at least one of these, as do its pieces."""
    marks = (stem_of(file.key), file.identity, file.fingerprint, file.stamp)
    return [hash(each) for each in marks if each is not None and not str(each).startswith(PLAIN)]


def _name_stamp(file: FileFacts, pattern: str | None) -> datetime | str:
    """The time in the name, or why there is none."""
    try:
        return read_name(key_from_bytes(file.key), pattern)
    except BadFileError as error:
        return printable(str(error))


def _refuse_clock_change(earliest_at: dict[timedelta, datetime], settings: DeploymentSettings) -> None:
    """Refuse names on both sides of a change of clock. `earliest_at` has the first at each offset from UTC."""
    if len(earliest_at) > 1:
        before, after = sorted(earliest_at, key=earliest_at.__getitem__)[:2]
        raise InvalidInputError(
            f"{settings.timezone} changed from {timezone(before)} to {timezone(after)} between this deployment's "
            f"first file ({earliest_at[before]:%Y-%m-%d}) and {earliest_at[after]:%Y-%m-%d}. Most recorders keep the "
            f"offset that they were set to: if this one did, give that as the timezone, such as {timezone(before)}. "
            "If its names followed the change, set clock_changes (--clock-changes) to `followed`."
        )


def _start_of(file: FileFacts, name: datetime | str, zone: tzinfo | None, settings: DeploymentSettings) -> FileTiming:
    if file.unsupported:
        return FileTiming(left_out=file.unsupported)
    if file.stamp and settings.times_from != "names":
        difference_s = None
        if isinstance(name, datetime):
            named = name if name.tzinfo else name.replace(tzinfo=zone or UTC)
            difference_s = (named.astimezone(UTC) - file.stamp).total_seconds()
        return FileTiming(file.stamp.astimezone(UTC), file.stamp_origin, difference_s)
    if isinstance(name, str):
        return FileTiming(left_out=name)
    if name.tzinfo:
        return FileTiming(name.astimezone(UTC), "name")
    if zone is None:
        return FileTiming(
            left_out="Its name states no time zone. Give the deployment's timezone (--timezone), such as UTC."
        )
    instants = utc_instants(name, zone)
    if len(instants) == 1:
        return FileTiming(instants.pop(), "name")
    return FileTiming(
        left_out=f"{name} {'came twice' if instants else 'never came'} in {zone}, as the clocks changed. "
        "Give the recorder's fixed offset as the timezone, such as +00:00."
    )


def _leave_out_repeated_stamps(
    files: Sequence[FileFacts], names: Sequence[datetime | str], timings: Sequence[FileTiming]
) -> None:
    """Pieces that are cut from one file may all keep its header. One recorder cannot have begun them all at once."""
    by_stamp = defaultdict(list)
    for index, file in enumerate(files):
        if file.stamp and timings[index].start == file.stamp and timings[index].start_origin != "name":
            by_stamp[file.stamp, file.serial].append(index)
    for (stamp, _), indexes in by_stamp.items():
        present = [index for index in indexes if not files[index].missing]
        # One name's time for all is a file for each channel; one audio for all is a copy.
        called = {
            names[index] if isinstance(names[index], datetime) else stem_of(files[index].key) for index in present
        }
        if len(called) > 1 and len({(files[index].identity, files[index].duration_s) for index in present}) > 1:
            for index in present:
                timings[index].start = None
                timings[index].left_out = (
                    f"Its {files[index].stamp_origin} gives {stamp.astimezone(UTC):%Y-%m-%d %H:%M:%S} UTC, as it does "
                    f"for {len(present)} different files, so they were probably cut from one. If their names give "
                    "their true starts, set times_from (--times-from) to `names`."
                )


def _leave_out_duplicates(
    files: Sequence[FileFacts], names: Sequence[datetime | str], timings: Sequence[FileTiming]
) -> None:
    """Keep the best copy of each recording: the same dated name, or the same start and opening samples."""

    def worse(index: int) -> tuple[object, ...]:
        file = files[index]
        return (
            file.lost,
            file.spots == UNREADABLE,
            -round(file.duration_s or 0),
            -(file.rate_hz or 0),
            file.stamp is None,
            not file.scored,
            # A cut FLAC shows only when it is decoded; a WAV's length has been checked already.
            file.key.lower().endswith(b".flac"),
        )

    kept: dict[tuple[object, ...], list[FileFacts]] = {}
    readable = (index for index, file in enumerate(files) if timings[index].start and not file.problem)
    for index in sorted(readable, key=worse):
        file, timing, name = files[index], timings[index], names[index]
        marks: list[tuple[object, ...]] = [(stem_of(file.key), name if isinstance(name, datetime) else timing.start)]
        marks += [(each, timing.start) for each in (file.identity, file.fingerprint) if each and PLAIN not in each]
        twins = (other for mark in marks for other in kept.get(mark, ()))
        twin = next((other for other in twins if not _plainly_differ(file, other)), None)
        if twin:
            timing.duplicate_of = printable(key_from_bytes(twin.key))
            timing.left_out = f"A duplicate of {timing.duplicate_of}, which is counted instead."
        else:
            for mark in marks:
                kept.setdefault(mark, []).append(file)


def _plainly_differ(one: FileFacts, other: FileFacts) -> bool:
    """One has replaced the other; they come from two recorders; or one format and length holds other samples."""
    if one.key == other.key or len({one.serial, other.serial} - {None}) == 2:
        return True
    # A converter may add dither, so other samples in another format prove nothing.
    if len({(suffix_of(file.key), file.rate_hz, file.duration_s, file.encoding) for file in (one, other)}) > 1:
        return False
    if one.identity and other.identity:
        return one.identity != other.identity or checks_conflict(one, other)
    # Two encoders give one sound different bytes as FLAC.
    return suffix_of(one.key) == b"wav" and len({one.fingerprint, other.fingerprint} - {None}) == 2


def _with_true_clock(timing: FileTiming, settings: DeploymentSettings) -> FileTiming:
    if timing.start:
        timing.start -= timedelta(seconds=settings.clock_offset_s)
        if checked_at := settings.clock_checked_at:
            timing.start = checked_at + clock_span((timing.start - checked_at).total_seconds(), settings)
    return timing
