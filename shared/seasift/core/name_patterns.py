"""A user's own strptime pattern, looked for anywhere in a key."""

import re
from datetime import UTC, datetime, timedelta
from functools import lru_cache

from seasift.core.errors import InvalidInputError
from seasift.core.name_zones import OFFSET, offset_zone

MAX_PATTERN_LENGTH = 200
EXAMPLE = "%d%m%y_%H%M%S"
ANY_ENDING = "%*"  # closes a pattern, to say that nothing after it is a zone

MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_NUMBERS = {
    "Y": r"(?:19|20)\d\d",
    "y": r"\d\d",
    "m": "0[1-9]|1[0-2]",
    "d": r"0[1-9]|[12]\d|3[01]",
    "j": r"[0-3]\d\d",
    "H": r"[01]\d|2[0-3]",
    "I": "0[1-9]|1[0-2]",
    "M": r"[0-5]\d",
    "S": r"[0-5]\d|60",
    "f": r"\d{1,6}",
}
_WORDS = {
    "b": "|".join(month[:3] for month in MONTHS),
    "B": "|".join(MONTHS),
    "p": "am|pm",
    "z": f"(?-i:Z)|{OFFSET}",
}


@lru_cache(maxsize=64)
def compile_pattern(pattern: str) -> re.Pattern[str]:
    """A regular expression with a group for each code, inside a lookahead so that matches may overlap.

    strptime alone would read `2024111` as either January or November, and only matches whole strings.
    Raises InvalidInputError unless the pattern gives a full date and a time of day.
    """
    if len(pattern) > MAX_PATTERN_LENGTH or not pattern.isprintable():
        raise _pattern_error(f"must be printable text of at most {MAX_PATTERN_LENGTH} characters")
    tokens = re.findall(r"%.?|[^%]", pattern)
    if tokens[-1:] == [ANY_ENDING]:
        tokens.pop()
    if ANY_ENDING in tokens:
        raise _pattern_error(f"may have {ANY_ENDING} only at its end")
    _check_codes([token[1:] for token in tokens if token[0] == "%" and token != "%%"])
    numeric = [False, *(token.isdigit() or token[1:] in _NUMBERS for token in tokens), False]
    parts = []
    for index, token in enumerate(tokens):
        code, after_digits, before_digits = token[1:], numeric[index], numeric[index + 2]
        if code in _NUMBERS:
            # Between separators a number is clear without its leading zero.
            short = r"|\d" if code in "mdHI" and not after_digits and not before_digits else ""
            opening, closing = "" if after_digits else r"(?<!\d)", "" if before_digits else r"(?!\d)"
            parts.append(f"{opening}(?P<{code}>{_NUMBERS[code]}{short}){closing}")
        else:
            parts.append(f"(?P<{code}>{_WORDS[code]})" if code in _WORDS else re.escape(token[-1]))
    return re.compile(f"(?=(?P<whole>{''.join(parts)}))", re.ASCII | re.IGNORECASE)


def stamp_of(match: re.Match[str]) -> datetime:
    """The time that a match spells. Raises ValueError for a date or an offset that does not exist."""
    fields = {code: text for code, text in match.groupdict().items() if code != "whole"}
    if month := fields.pop("b", None) or fields.pop("B", None):
        fields["m"] = str([name[:3] for name in MONTHS].index(month[:3].lower()) + 1)
    offset, seconds = fields.pop("z", None), int(fields.pop("S", 0))  # strptime cannot carry second 60
    stamp = datetime.strptime(" ".join(fields.values()), " ".join(f"%{code}" for code in fields))
    if "j" in fields and stamp.timetuple().tm_yday != int(fields["j"]):
        raise ValueError("day 366 of a common year")
    if offset:
        if (zone := UTC if offset == "Z" else offset_zone(offset)) is None:
            raise ValueError("no such offset")
        stamp = stamp.replace(tzinfo=zone)
    return stamp + timedelta(seconds=seconds)


def _check_codes(codes: list[str]) -> None:
    known = [*_NUMBERS, *_WORDS]
    for code in codes:
        if code not in known:
            raise _pattern_error(f"has %{code}, which is not one of {' '.join('%' + code for code in known)}")
        if codes.count(code) > 1:
            raise _pattern_error(f"has %{code} twice (%m is the month, %M the minute)")

    def count(choices: str) -> int:
        return sum(code in choices for code in codes)

    if count("Yy") != 1 or (count("mbB"), count("d"), count("j")) not in ((1, 1, 0), (0, 0, 1)):
        raise _pattern_error("must give the year (%Y or %y), month (%m) and day (%d), once each")
    if count("HI") != 1 or not count("M") or count("I") != count("p") or count("f") > count("S"):
        raise _pattern_error("must give the time of day: the hour (%H, or %I with %p), minute (%M), second (%S)")


def _pattern_error(fault: str) -> InvalidInputError:
    return InvalidInputError(f"The name pattern {fault}. For example: {EXAMPLE}")
