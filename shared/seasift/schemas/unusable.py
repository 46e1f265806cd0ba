"""Periods and bands of a deployment that a user has marked as unusable."""

from itertools import count
from typing import Annotated, Self

from pydantic import AfterValidator, Field, model_validator

from seasift.core.fields import Input, Instant, Name

MAX_PARTS = 5000  # a slack or flood tide four times a day for three years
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
