"""The start time and the recorder's serial number in a file's name. What is unclear is refused."""

import re
from datetime import UTC, datetime, timedelta

from seasift.acoustics.audio.layout import FUTURE_SLACK
from seasift.core.errors import BadFileError
from seasift.core.name_patterns import ANY_ENDING, EXAMPLE, compile_pattern, stamp_of
from seasift.core.name_zones import OFFSET, UNSIGNED_OFFSET, explicit_zone, offset_zone, possible_zone

EARLIEST_YEAR = 1980  # 1970 is a clock that was never set


def _regex(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.ASCII)


# Each is wrapped in a lookahead, so that a false start cannot hide a stamp that overlaps it.
_FULL_YEAR = _regex(
    r"(?<!\d)(?=(?P<whole>(?P<Y>(?:19|20)\d\d)(?P<ds>[-_.]?)(?P<m>\d\d)(?P=ds)(?P<d>\d\d)"
    r"(?P<joint>[-_. $Tt]?|_T|__)(?P<H>\d\d)(?:(?P<ts>[-_.:]?)|h)(?P<M>\d\d)(?(ts)(?P=ts)|m)(?P<S>\d\d)"
    r"(?P<ms>\d{3})?)(?!\d))"
)
_SHORT_YEAR = _regex(
    r"(?<!\d)(?=(?P<whole>(?P<Y>\d\d)(?P<m>\d\d)(?P<d>\d\d)(?P<joint>[-_. T]?)"
    r"(?P<H>\d\d)(?P<M>\d\d)(?P<S>\d\d)(?P<ms>))(?!\d))"
)
_FRACTION = _regex(
    r"[.,](\d{6}|\d{3})(?![\dA-Ya-z])|[.,](\d{1,9})(?=[Z+]|UTC|GMT|-\d\d:?\d\d(?!\d))"
    r"|_(\d{3})(?=\.[A-Za-z]|$)|_(\d{6}|\d{3})(?=[Z+]|_?(?:UTC|GMT)|-\d\d:?\d\d(?!\d))"
)
# OSEkit writes 2022_09_25_22_35_15_500000. After 223515, six such digits could be an end time.
_MICROSECONDS = _regex(r"_(\d{6})(?![\dA-Ya-z])")
_HALF_DAY = _regex(r"(?i)[-_ ]?[ap]m(?![a-z\d])")
# Gliders that write dive_file_DDMMYY_hhmmss_mmm_HYDRO; read year first, many of their dates look real.
_DAY_FIRST_RECORDER = _regex(r"(?i)(?<!\d)\d{6}_\d{6}_\d{3}_HYDRO")
_SOUNDTRAP = _regex(
    r"(?<!\d)(\d{3,10})\.(?:\d{12}|\d{14}|\d{8}\.\d{6})(?!\d)"
    r"|^(?:SanctSound|ONMS)_[^_]+_(?:\d\d_)?(\d{4,10})_\d{8}"
)
_OTHER_SERIAL = _regex(r"^(AMAR\d+|ICLISTEN[A-Z]{2}\d+|JASCOAMARHYDROPHONE\d+|S4[AU]\d{5}|SM3\d{5})[._]")


class UnclearZoneError(BadFileError):
    """The name's date and time are clear, but not the zone that seems to follow them."""

    def __init__(self, text: str, stamp: datetime, pattern: str, rest: str) -> None:
        """`pattern` reads the stamp, and `rest` is what follows that."""
        offset = re.match(OFFSET, rest)
        as_offset = f"Give the name pattern {pattern}%z if it is an offset from UTC. "
        super().__init__(
            f"{text} after the time in its name may be a time zone, and is not clear enough to be read. "
            f"{as_offset if offset and offset_zone(offset[0]) else ''}"
            "To have the deployment's timezone apply whatever follows the time, give the name pattern "
            f"(name_pattern, --name-pattern) {pattern}{ANY_ENDING}"
        )
        self.stamp = stamp


def read_name(key: str, pattern: str | None = None) -> datetime:
    """The start time in a file's name, year first or by the user's `pattern`. Aware only if the name gives a zone."""
    stamp = _by_pattern(key, pattern) if pattern else _by_convention(_name(key))
    if stamp.replace(tzinfo=UTC) > datetime.now(UTC) + FUTURE_SLACK:
        raise _refusal(f"its name reads as {stamp:%Y-%m-%d}, which is in the future")
    return stamp


def read_serial(key: str) -> str | None:
    match = _SOUNDTRAP.search(_name(key)) or _OTHER_SERIAL.match(_name(key))
    return match and next(group for group in match.groups() if group)


def is_soundtrap(key: str) -> bool:
    return _SOUNDTRAP.search(_name(key)) is not None


def _name(key: str) -> str:
    return key.rpartition("/")[2]


def _by_pattern(key: str, pattern: str) -> datetime:
    matches = list(compile_pattern(pattern).finditer(key))
    in_name = [match for match in matches if match.end("whole") > key.rfind("/") + 1]
    stamps = set()
    # A folder's stamp dates its files only if the pattern asks for folders; it is no fallback.
    for match in in_name or (matches if "/" in pattern else []):
        try:
            stamp = stamp_of(match)
        except ValueError:
            raise _refusal(f"by the pattern {pattern}, its name has a date or offset that does not exist") from None
        if stamp.year < EARLIEST_YEAR:
            raise _refusal(f"its name reads as {stamp:%Y-%m-%d}, as from a clock that was never set")
        if stamp.tzinfo is None and not pattern.replace("%%", "").endswith(ANY_ENDING):
            stamp = _with_named_zone(stamp, match, pattern)
        stamps.add(stamp)
    if not stamps:
        raise _refusal(f"its name does not match the pattern {pattern}")
    if len(stamps) > 1:
        raise _refusal(f"the pattern {pattern} fits two times in its name and needs the text around one")
    return stamps.pop()


def _with_named_zone(stamp: datetime, match: re.Match[str], pattern: str) -> datetime:
    """A plain Z or +0100 after the time is the name's zone, even if the pattern has no %z.

    Other text that may be a zone stops the file, unless the pattern spells it out.
    """
    key, ends = match.string, {code: match.end(code) for code in match.groupdict() if code != "whole"}
    time_end, stamp_end = max(ends.get(code, 0) for code in "MSfp"), max(ends.values())
    for end in (time_end, stamp_end):
        fraction = _FRACTION.match(key, end) if time_end == stamp_end else None
        if zone := explicit_zone(key[fraction.end() if fraction else end :], minus_is_offset=False):
            return stamp.replace(microsecond=stamp.microsecond or _microseconds(fraction), tzinfo=zone)
    if match.end("whole") == time_end and _HALF_DAY.match(key, time_end):
        raise _refusal(f"its name uses AM or PM, for which the pattern {pattern} needs %I and %p")
    if text := possible_zone(key[stamp_end:], match.end("whole") - stamp_end):
        raise UnclearZoneError(text, stamp, pattern, key[match.end("whole") :])
    return stamp


def _by_convention(name: str) -> datetime:
    if _DAY_FIRST_RECORDER.search(name):
        raise _refusal("its name is that of a recorder that writes the day first")
    matches = list(_FULL_YEAR.finditer(name)) or list(_SHORT_YEAR.finditer(name))
    if not matches:
        raise _refusal("its name holds no date with a time of day to the second")
    real = [(match, stamp) for match in matches if (stamp := _plain_stamp(match))]
    if len(matches) == 2 and [_mark(match) for match in matches] == ["S", "E"]:
        real = [(match, stamp) for match, stamp in real if match is matches[0]]
    elif any(_mark(match) == "E" for match, _ in real):
        raise _refusal("its name marks a time as the end (E) and none as the start (S)")
    if not real:
        raise _refusal(f"{matches[0]['whole']} in its name is not a real date and time, year first")
    if len({stamp for _, stamp in real}) > 1:
        raise _refusal("its name holds more than one date and time")
    match, stamp = real[0]
    if len(match["whole"]) == 12 and not is_soundtrap(name) and _reads_without_seconds(match["whole"]):
        raise _refusal(f"{match['whole']} in its name could be YYMMDDhhmmss or YYYYMMDDhhmm")
    return _refine(stamp, match, name)


def _mark(match: re.Match[str]) -> str:
    """The S or E that stands alone before a stamp."""
    mark = re.search(r"(?:^|[-_. ])([SE])$", match.string[: match.start()])
    return mark[1] if mark else ""


def _plain_stamp(match: re.Match[str]) -> datetime | None:
    year, month, day, hour, minute, second = (int(match[code]) for code in "YmdHMS")
    if second > 60:  # a writer that rounds 59.6 up without carrying leaves 60, as in some NOAA names
        return None
    try:
        stamp = datetime(year + 2000 if year < 100 else year, month, day, hour, minute) + timedelta(seconds=second)
    except ValueError:
        return None
    return stamp if stamp.year >= EARLIEST_YEAR else None


def _reads_without_seconds(digits: str) -> bool:
    match = _FULL_YEAR.match(digits + "00")
    return match is not None and _plain_stamp(match) is not None


def _refine(stamp: datetime, match: re.Match[str], name: str) -> datetime:
    """Add the fraction of a second and the zone that follow the stamp."""
    rest, fraction = name[match.end("whole") :], None
    if "h" in match["whole"]:
        rest = rest.removeprefix("s")
    if match["ms"]:
        stamp = stamp.replace(microsecond=int(match["ms"]) * 1000)
    elif fraction := _FRACTION.match(rest) or (_MICROSECONDS.match(rest) if match["whole"][-3] == "_" else None):
        stamp, rest = stamp.replace(microsecond=_microseconds(fraction)), rest[fraction.end() :]
    if _HALF_DAY.match(rest):
        raise _refusal("its name uses AM or PM")
    # Only in ISO 8601 or after microseconds is -0500 surely an offset, and not a counter or an end time.
    after_microseconds = fraction is not None and len(fraction[0][1:]) == 6
    if zone := explicit_zone(rest, minus_is_offset=match["joint"] == "T" or after_microseconds):
        return stamp.replace(tzinfo=zone)
    unsigned = UNSIGNED_OFFSET.match(rest) if after_microseconds else None
    if text := unsigned[1] if unsigned else possible_zone(rest):
        raise UnclearZoneError(text, stamp, _pattern_of(match) + _fraction_code(fraction), rest)
    # Older AMARs write the same instant as Unix time too, which shows the stamp to be UTC.
    unix_s = int(stamp.replace(tzinfo=UTC).timestamp())
    return stamp.replace(tzinfo=UTC) if str(unix_s) in re.findall(r"\d+", name) else stamp


def _microseconds(fraction: re.Match[str] | None) -> int:
    digits = next(group for group in fraction.groups() if group) if fraction else ""
    return int(digits[:6].ljust(6, "0"))


def _pattern_of(match: re.Match[str]) -> str:
    """The name pattern that reads this stamp."""
    pattern, position = "", match.start("whole")
    for group in "YmdHMS":
        code = "y" if group == "Y" and len(match[group]) == 2 else group
        pattern += f"{match.string[position : match.start(group)]}%{code}"
        position = match.end(group)
    return pattern + ("%f" if match["ms"] else "")


def _fraction_code(fraction: re.Match[str] | None) -> str:
    return f"{fraction[0][0]}%f" if fraction and len(fraction[0][1:]) <= 6 else ""


def _refusal(cause: str) -> BadFileError:
    return BadFileError(f"{cause}; give a name pattern (name_pattern, --name-pattern) that fits it, such as {EXAMPLE}")
