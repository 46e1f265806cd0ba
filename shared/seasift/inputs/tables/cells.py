"""Text, numbers and times as people and spreadsheets write them. What could mean two things is refused."""

import math
import re
import unicodedata
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta, timezone

from seasift.core.errors import InvalidInputError
from seasift.core.name_patterns import MONTHS

Value = str | float | date | time | timedelta | None
Line = tuple[int, list[Value]]  # a row's number, from 1, and its values

NO_RESULT = "#UNCALCULATED!"  # stands for a formula that was saved without its result
SECONDS = ("s", "sec", "secs", "seconds")
HZ_PER_UNIT = {"": 1, "hz": 1, "khz": 1000}

_BLANKS = {"", "na", "n/a", "nan", "null", "none", "-", "--"}  # as R, pandas and people write "not given"
_EXCEL_ERROR = re.compile(r"#(?:N/A|[A-Z/0]+[!?]|#+)")
_DASHES = str.maketrans(dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2212", "-"))
_PLAIN_NUMBER = re.compile(r"[+-]?(?:\d+[.,]?\d*|[.,]\d+)(?:e[+-]?\d{1,3})?", re.ASCII)
_DECIMAL_OR_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}", re.ASCII)
_GROUPED_NUMBER = re.compile(r"([+-]?[1-9]\d{0,2}([ ',.])\d{3}(?:\2\d{3})*)(?:(?!\2)[.,](\d+))?", re.ASCII)

_WEEKDAY = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? ")
_CLOCK = (
    r"(?P<hour>\d\d?)(?P<mark>[:h.])(?P<minute>\d\d)(?:(?P=mark)(?P<second>\d\d)(?:[.,](?P<fraction>\d+))?)?"
    r" ?(?:(?P<half>[ap])\.?m\.?)?"
)
_ZONE = r"\(?(?P<utc>z|utc|gmt)? ?(?:(?P<sign>[+-])(?P<hours>\d\d?)(?::?(?P<minutes>[0-5]\d))?)?\)?"
_MOMENT = re.compile(rf"(?P<date>.+?)(?:t|,? |_| at ){_CLOCK} ?{_ZONE}", re.ASCII)
_COMPACT = re.compile(r"^(\d{4})(\d\d)(\d\d)[t_ ]?(\d\d)(\d\d)(\d\d)(?!\d)", re.ASCII)
_TIME_EXAMPLE = "2019-03-01 14:30"


@dataclass(frozen=True)
class Cell:
    """A value with its row and column, so that every complaint can name it."""

    value: Value
    row: int
    column: str
    decimal_mark: str | None = None  # the one that the table's other numbers show, if they agree

    def fault(self, complaint: str) -> InvalidInputError:
        return InvalidInputError(f"Row {self.row}, {self.column}: {shown(self.value)} {complaint}.")


def shown(value: Value) -> str:
    """A value quoted for a message: short, and on one line.

    Whatever stands before an @ in a URL may be a password.
    """
    words = re.sub(r"://.*@", "://...@", str(value)[:2000])
    return repr(words if len(words) <= 60 else words[:57] + "...")


def fold(words: str) -> str:
    """One spelling for texts that differ only in case, spacing or Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", words).casefold().split())


def is_blank(cell: Cell) -> bool:
    return cell.value is None or (isinstance(cell.value, str) and _plain(cell.value) in _BLANKS)


def text(cell: Cell) -> str:
    value = cell.value
    if isinstance(value, date | time | timedelta):
        raise cell.fault("was turned into a date or time by the spreadsheet; format the cell as text")
    if value == NO_RESULT:
        raise cell.fault("is a formula with no result; open the workbook in a spreadsheet and save it")
    if isinstance(value, str) and _EXCEL_ERROR.fullmatch(value):
        raise cell.fault("is a spreadsheet's error, not a value")
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if value is None else str(value)


def number(cell: Cell, *, units: Collection[str] = (), under_1000: bool = False) -> float:
    """The cell's number, which `units` may follow. `under_1000` rules out reading 58,123 as thousands."""
    if isinstance(cell.value, int | float) and not isinstance(cell.value, bool):
        digits = str(cell.value)
    else:
        digits = _plain(text(cell))
        unit = max((unit for unit in units if digits.endswith(unit)), key=len, default="")
        digits = re.sub(r"^([+-]) ", r"\1", digits.removesuffix(unit).strip())
        if _DECIMAL_OR_THOUSANDS.fullmatch(digits) and not under_1000:
            if digits[-4] != (cell.decimal_mark or "."):
                raise cell.fault(
                    f"could hold thousands or decimals; write {digits[:-4]}{digits[-3:]}, "
                    f"or a fourth decimal as in {digits}0"
                )
        elif not _PLAIN_NUMBER.fullmatch(digits):
            grouped = _GROUPED_NUMBER.fullmatch(digits)
            if grouped is None:
                raise cell.fault("is not a number")
            digits = f"{grouped[1].replace(grouped[2], '')}.{grouped[3] or 0}"
    value = float(digits.replace(",", "."))
    if not math.isfinite(value):
        raise cell.fault("is too large")
    return value


def decimal_mark_of(values: Iterable[Value]) -> str | None:
    """The mark that the clear numbers among `values` use. With both in use, neither can be trusted."""
    marks = set()
    for value in values:
        if isinstance(value, str) and len(value) < 32:
            digits = value.translate(_DASHES)
            if _PLAIN_NUMBER.fullmatch(digits) and not _DECIMAL_OR_THOUSANDS.fullmatch(digits):
                marks |= {".", ","} & set(digits)
    return "".join(sorted(marks)) or None


def moment(cell: Cell) -> datetime:
    """A date with a time of day, aware only if the cell states its zone."""
    value = cell.value
    if isinstance(value, datetime):
        return value
    spelling = _COMPACT.sub(r"\1-\2-\3 \4:\5:\6", _WEEKDAY.sub("", _plain(str(value))))
    match = _MOMENT.fullmatch(spelling) if len(spelling) < 80 else None
    if match is None:
        if _PLAIN_NUMBER.fullmatch(spelling):
            raise cell.fault(f"is a bare number; write a date and time such as {_TIME_EXAMPLE}")
        if re.search(r"\d:\d\d.* [a-z]{3,5}$", spelling[-40:]):
            raise cell.fault("ends in a zone that has no single meaning; write UTC or an offset (+01:00)")
        raise cell.fault(f"is not a date with a time of day, such as {_TIME_EXAMPLE}")
    try:
        return datetime.combine(_date(match["date"], cell), _time(match))
    except ValueError:
        raise cell.fault("is not a date and time that exists") from None


def _plain(words: str) -> str:
    return fold(words).translate(_DASHES)


def _date(spelling: str, cell: Cell) -> date:
    parts = re.findall(r"[a-z]+|[0-9]+", re.sub(r"(?<=\d)(?:st|nd|rd|th)\b", "", spelling))
    words = [part for part in parts if part.isalpha()]
    months = [n for n, month in enumerate(MONTHS, 1) for w in words if len(w) > 2 and month.startswith(w)]
    numbers = [part for part in parts if part.isdigit()]
    if len(parts) != 3 or len(words) > 1 or len(months) != len(words) or max(map(len, numbers)) > 4:
        raise cell.fault(f"is not a date with a time of day, such as {_TIME_EXAMPLE}")
    if len(numbers[0]) == 4:
        year, *rest = map(int, numbers)
        return date(year, *months, *rest)
    if len(numbers[-1]) != 4:
        raise cell.fault(f"does not show which number is the year; write it as {_TIME_EXAMPLE}")
    *rest, year = map(int, numbers)
    if not months and rest[0] != rest[1] and max(rest) <= 12:
        raise cell.fault(f"could have the day or the month first; write the year first, as {_TIME_EXAMPLE}")
    return date(year, *months, *sorted(rest))


def _time(match: re.Match[str]) -> time:
    hour = int(match["hour"])
    if match["half"]:
        if not 1 <= hour <= 12:
            raise ValueError(hour)
        hour = hour % 12 + (12 if match["half"] == "p" else 0)
    offset = timedelta(hours=int(match["hours"] or 0), minutes=int(match["minutes"] or 0))
    if offset > timedelta(hours=14):
        raise ValueError(offset)
    zone = timezone(-offset if match["sign"] == "-" else offset) if match["utc"] or match["sign"] else None
    microsecond = int((match["fraction"] or "")[:6].ljust(6, "0"))
    return time(hour, int(match["minute"]), int(match["second"] or 0), microsecond, zone)
