"""Time zones as users give them, and the UTC instants that a local time can mean."""

import re
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

_OFFSET = re.compile(r"(?:UTC|GMT)? ?([+-])(\d{1,2})(?::?([0-5]\d))?")
_MAX_OFFSET = timedelta(hours=14)


@cache
def _named_zones() -> dict[str, str]:
    # Abbreviations mean different things to different people, and Etc/GMT+5 is five hours *behind* UTC.
    names = (name for name in available_timezones() if "/" in name and not name.startswith("Etc/"))
    return {name.upper(): name for name in names}


def parse_zone(text: str) -> tzinfo:
    spelling = text.strip().upper().replace("\N{MINUS SIGN}", "-")
    if spelling in {"UTC", "GMT", "Z", "ETC/UTC"}:
        return UTC
    if match := _OFFSET.fullmatch(spelling):
        offset = timedelta(hours=int(match[2]), minutes=int(match[3] or 0))
        if offset <= _MAX_OFFSET:
            return timezone(-offset if match[1] == "-" else offset)
    if name := _named_zones().get(spelling.replace(" ", "_")):
        return ZoneInfo(name)
    raise ValueError(
        f"{text!r} is not a time zone that has one meaning. Give UTC, an offset such as +01:00, "
        "or a place such as Europe/Lisbon"
    )


def zone_name(text: str) -> str:
    """One spelling for each zone: UTC, UTC+01:00 or Europe/Lisbon."""
    return str(parse_zone(text))


def utc_instants(stamp: datetime, zone: tzinfo) -> set[datetime]:
    """The UTC instants at which clocks in `zone` showed `stamp`: none if skipped, two if repeated."""
    candidates = (stamp.replace(tzinfo=zone, fold=fold).astimezone(UTC) for fold in (0, 1))
    return {instant for instant in candidates if instant.astimezone(zone).replace(tzinfo=None) == stamp}


def midnight(day: date, zone: tzinfo) -> datetime:
    """The day's first instant, also where the clocks skip midnight or show it twice."""
    return datetime.combine(day, time(), zone).astimezone(UTC)
