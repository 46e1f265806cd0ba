"""The lengths of time by which answers are grouped."""

import re
from enum import StrEnum


class Bin(StrEnum):
    MINUTE = "minute"
    TEN_MINUTES = "10min"
    HOUR = "hour"
    DAY = "day"
    WEEK = "week"
    MONTH = "month"
    YEAR = "year"

    @classmethod
    def _missing_(cls, value: object) -> "Bin | None":
        """Other spellings, such as `10 minutes`, `Weekly` or `1h`. A lone `m` could be a minute or a month."""
        typed = re.sub(r"[\s_-]", "", str(value)).lower()
        return next((cls(name) for name, pattern in _SPELLINGS.items() if re.fullmatch(pattern, typed)), None)

    @property
    def is_under_an_hour(self) -> bool:
        return self in {Bin.MINUTE, Bin.TEN_MINUTES}

    @property
    def noun(self) -> str:
        """The word for it in a sentence; the plural adds an s."""
        return "10-minute bin" if self == Bin.TEN_MINUTES else self.value


_SPELLINGS = {
    "minute": r"1?min(ute)?s?",
    "10min": r"10m|(10|ten)min(ute)?s?",
    "hour": r"1?(h|hr|hours?)|hourly|60min(ute)?s?",
    "day": r"1?(d|days?)|daily",
    "week": r"1?(w|wk|weeks?)|weekly",
    "month": r"1?(mo|months?)|monthly",
    "year": r"1?(y|yr|years?)|yearly|annual",
}
BIN_CHOICES = "minute, 10min, hour, day, week (from Monday), month or year"
