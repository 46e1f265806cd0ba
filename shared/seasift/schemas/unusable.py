"""Periods and bands of a deployment that a user has marked as unusable."""

from itertools import count
from typing import Annotated, Self

from pydantic import AfterValidator, BeforeValidator, Field, ValidationError, model_validator

from seasift.core.errors import InvalidInputError
from seasift.core.fields import Input, Instant, Name, explain_faults
from seasift.core.zones import zone_name
from seasift.schemas.periods import DateOrInstant, PeriodQuery

MAX_PARTS = 2000  # the strong tide, four times a day, for 16 months
_MAX_HZ = 1_000_000


class UnusablePart(Input):
    """With no band it is a period, which is also no effort. A band is left out of sound levels only."""

    id: int | None = Field(None, ge=1, le=2**31 - 1, title="Number", description="Given when it is added.")
    start: Instant | None = Field(
        None, title="From", description="A true time with its zone. If left out, from the first recording."
    )
    end: Instant | None = Field(
        None, title="Until", description="A true time with its zone. If left out, until the last recording."
    )
    low_hz: float | None = Field(
        None, ge=0, le=_MAX_HZ, title="Lowest frequency (Hz)", description="Leave out both frequencies for a period."
    )
    high_hz: float | None = Field(
        None, gt=0, le=_MAX_HZ, title="Highest frequency (Hz)", description="A band is left out of sound levels only."
    )
    reason: Name = Field(title="Reason", description="Such as a service visit, or mooring strum.")

    @property
    def is_period(self) -> bool:
        return self.low_hz is None and self.high_hz is None

    @property
    def band(self) -> str:
        if self.high_hz is None:
            return f"from {self.low_hz:,.10g} Hz up" if self.low_hz else "all frequencies"
        return f"{self.low_hz:,.10g} to {self.high_hz:,.10g} Hz" if self.low_hz else f"up to {self.high_hz:,.10g} Hz"

    @property
    def extent(self) -> str:
        """Its band and its times, in words."""
        times = (("from", self.start), ("until", self.end))
        period = " ".join(f"{word} {time:%Y-%m-%dT%H:%M:%SZ}" for word, time in times if time) or "at all times"
        return period if self.is_period else f"{self.band}, {period}"

    @model_validator(mode="after")
    def _has_an_extent(self) -> Self:
        if self.is_period and not (self.start or self.end):
            raise ValueError("give a period (start, end), a band (low_hz, high_hz), or both")
        if self.start and self.end and self.start >= self.end:
            raise ValueError("end must be later than start")
        if self.low_hz is not None and self.high_hz is not None and self.low_hz > self.high_hz:
            raise ValueError("high_hz must not lie below low_hz")
        return self


def _numbered(parts: list[UnusablePart]) -> list[UnusablePart]:
    """Parts keep their numbers when others go, so removing one twice cannot remove another."""
    taken = [part.id for part in parts if part.id]
    if len(set(taken)) < len(taken):
        raise ValueError("two parts have the same id; leave it out of a new one")
    free = count(max(taken, default=0) + 1)
    return [part if part.id else part.model_copy(update={"id": next(free)}) for part in parts]


UnusableParts = Annotated[list[UnusablePart], Field(max_length=MAX_PARTS), AfterValidator(_numbered)]
_CLEARABLE = BeforeValidator(lambda value: None if str(value).strip().lower() == "none" else value)


class PartRequest(PeriodQuery):
    """A new part, or the fields to change in one. Dates are whole days, and need `timezone`."""

    timezone: Annotated[Name, AfterValidator(zone_name)] = Field(
        "", description="The zone of dates: UTC, +01:00 or Europe/Lisbon. A time states its own."
    )
    start: Annotated[DateOrInstant | None, _CLEARABLE] = Field(
        None, description="A true time with its zone, or the first day. By default from the first recording."
    )
    end: Annotated[DateOrInstant | None, _CLEARABLE] = Field(
        None, description="A true time with its zone, or the last day. By default until the last recording."
    )
    low_hz: Annotated[float | None, _CLEARABLE] = Field(
        None, description="With neither frequency it is a period, which is also no effort."
    )
    high_hz: Annotated[float | None, _CLEARABLE] = Field(None, description="A band is left out of sound levels only.")
    reason: Name | None = Field(None, description="Such as a service visit, or mooring strum. A new part needs one.")

    def applied_to(self, part: UnusablePart | None) -> UnusablePart:
        if self._dates and not self.timezone:
            raise InvalidInputError(
                f"{self._dates[0]} is a date, so give its timezone too, such as UTC or Europe/Lisbon."
            )
        given = self.model_dump(exclude_unset=True, exclude={"timezone"})
        try:
            return UnusablePart.model_validate((part.model_dump() if part else {}) | given)
        except ValidationError as error:
            raise InvalidInputError(explain_faults(error.errors())) from None
