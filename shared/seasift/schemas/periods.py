"""The period that a question is about: instants, or whole days in the zone asked for."""

import re
from collections.abc import Mapping
from datetime import date, timedelta, tzinfo
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    ModelWrapValidatorHandler,
    PrivateAttr,
    ValidationInfo,
    WithJsonSchema,
    model_validator,
)

from seasift.core.fields import YEARS, Input, Instant, Name
from seasift.core.zones import midnight, parse_zone, zone_name


class Zoned(Input):
    timezone: Annotated[Name, AfterValidator(zone_name)] = Field(
        "UTC", description="The zone of dates, and in which bins begin: UTC, +01:00 or Europe/Lisbon."
    )

    @property
    def zone(self) -> tzinfo:
        return parse_zone(self.timezone)


def _is_date(value: object) -> bool:
    return isinstance(value, str) and bool(re.fullmatch(r"\d{4}-\d\d-\d\d|\d{8}", value.strip(), re.ASCII))


def _date_as_instant(value: Any, info: ValidationInfo) -> Any:
    """`start` is the day's first instant and `end` the next day's, so that both days are in the period."""
    if not _is_date(value):
        return value
    try:
        day = date.fromisoformat(value.strip())
    except ValueError:
        raise ValueError("is not a day of the calendar; write year, month and day, as in 2019-03-25") from None
    if day.year not in YEARS:
        raise ValueError(f"must be between {YEARS[0]} and {YEARS[-1]}")
    zone = parse_zone(info.data.get("timezone") or "UTC")  # a bad zone has its own error
    return midnight(day + timedelta(days=1) if info.field_name == "end" else day, zone)


DateOrInstant = Annotated[
    Instant,
    BeforeValidator(_date_as_instant),
    WithJsonSchema({"anyOf": [{"type": "string", "format": form} for form in ("date-time", "date")]}),
]


class PeriodQuery(Zoned):
    start: DateOrInstant | None = Field(
        None, description="Keep what ends after this: a time with its zone, or the first day, such as 2019-03-01."
    )
    end: DateOrInstant | None = Field(
        None, description="Keep what starts before this: a time with its zone, or the last day, which is included."
    )

    _dates: tuple[str, ...] = PrivateAttr(())  # the fields that were given as dates

    @model_validator(mode="wrap")
    @classmethod
    def _read_period(cls, given: Any, validate: ModelWrapValidatorHandler[Self]) -> Self:
        query = validate(given)
        if query.start and query.end and query.start >= query.end:
            raise ValueError("end must be later than start")
        if isinstance(given, Mapping):
            query._dates = tuple(name for name in ("start", "end") if _is_date(given.get(name)))
        return query

    def period_notes(self) -> list[str]:
        """Say how dates were read, since a day more or less would not show in a rate."""
        parts = []
        if self.start and "start" in self._dates:
            first = self.start.astimezone(self.zone).date()
            parts.append(f"begins with {first} (at {self.start:%Y-%m-%dT%H:%M:%SZ})")
        if self.end and "end" in self._dates:
            last = (self.end - timedelta(seconds=1)).astimezone(self.zone).date()
            parts.append(f"includes all of {last} (until {self.end:%Y-%m-%dT%H:%M:%SZ})")
        return [f"Dates are read in {self.timezone}: the period {' and '.join(parts)}."] if parts else []
