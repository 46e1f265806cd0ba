"""What the page keeps in its URL."""

from contextlib import suppress
from datetime import date, datetime, time, timedelta
from typing import Annotated, Any, Literal, Self

from fastapi import Query
from pydantic import BeforeValidator, Field, model_validator
from sqlalchemy.orm import Session

from seasift.core.fields import Name, without_blanks
from seasift.queries.presence.batches import TOOTHED_WHALES
from seasift.queries.scope.resolving import Scope, resolve
from seasift.queries.scope.site_names import find_site
from seasift.schemas.filters import ClassFilters, as_list
from seasift.schemas.paging import RowId
from seasift.schemas.periods import Zoned
from seasift.schemas.reviews import ClassName, SampleRangeView
from seasift.schemas.search import ExampleNames


def _day(given: object) -> date:
    with suppress(ValueError):
        if date(1900, 1, 2) <= (day := date.fromisoformat(str(given))) <= date(2199, 1, 1):
            return day
    raise ValueError("must be a day between 1900 and 2199, such as 2019-03-25")


Day = Annotated[date, BeforeValidator(_day)]


class SiteQuery(Zoned):
    site: Name
    classes: Name | None = Field(None, alias="class")
    first_day: Day | None = Field(None, alias="from")
    last_day: Day | None = Field(None, alias="to")
    day: Day | None = None
    hour: int | None = Field(None, ge=0, le=23)
    cursor: str | None = Field(None, max_length=1000)
    # The clip that is open: where the detection starts, and how far from its best frame the view has been moved.
    recording: RowId | None = None
    sound: Name | None = None
    offset_s: float | None = Field(None, ge=0, le=1e9)
    duration_s: float | None = Field(None, ge=0, le=1e9)
    step: int = Field(0, ge=-(10**6), le=10**6)
    band_hz: int | None = Field(None, ge=50, le=288_000)  # the highest frequency of clips
    queue: Literal["random", "teach", "confirm", "blind", "answers"] = "random"
    said: Literal["yes", "no", "unsure"] | None = None  # narrows the earlier answers
    page: int = Field(1, ge=1, le=10**6)
    bin: Literal["hour", "day"] = "hour"
    reviewer: Name | None = None
    limit: int = Field(24, ge=1, le=500)
    precision: float = Field(90, ge=1, le=100)

    _blank_is_absent = model_validator(mode="before")(without_blanks)

    @model_validator(mode="after")
    def _ends_after_it_starts(self) -> Self:
        if self.first_day and self.last_day and self.first_day > self.last_day:
            raise ValueError("From is later than To. Swap them.")
        return self

    def scope(self, session: Session) -> Scope:
        return resolve(session, ClassFilters.model_validate({"site": find_site(session, self.site).name}))

    def chosen_classes(self, scope: Scope) -> str:
        """The class, or classes with commas. By default, or if one is lacking, the first on offer."""
        named = [] if self.lacking_classes(scope) else self._named_classes()
        return ",".join(named) or next(iter(groups_of(scope)), "")

    def lacking_classes(self, scope: Scope) -> list[str]:
        """Those that no model in use has, as after going back from one that was taught a class."""
        return [name for name in self._named_classes() if name.casefold() not in scope.classes]

    def _named_classes(self) -> list[str]:
        return [name for name in map(str.strip, (self.classes or "").split(",")) if name]

    def period(self) -> dict[str, Any]:
        after = self.last_day and self.last_day + timedelta(days=1)
        return {
            name: day and datetime.combine(day, time(), self.zone)
            for name, day in (("start", self.first_day), ("end", after))
        }

    def link_filters(self) -> dict[str, Any]:
        """The filters that every link within a site passes on."""
        zone = None if self.timezone == "UTC" else self.timezone
        return {"site": self.site, "class": self.classes, "timezone": zone, "from": self.first_day, "to": self.last_day}


_Places = Annotated[list[Annotated[str, Field(max_length=80)]], Field(max_length=500), BeforeValidator(as_list)]


class SearchAddress(SiteQuery):
    like: ExampleNames = Field([])
    unlike: ExampleNames = Field([])
    scope_name: Literal["site", "all"] = Field("site", alias="scope")
    name: ClassName | None = None  # of the class that is being taught
    show: Literal["teach", "similar", "answers"] = "teach"
    min_rate_hz: int | None = Field(None, ge=1, le=576_000)
    # Answers that wait for the sound to be named, as RECORDING:CHANNEL:FIRST_SAMPLE:N_SAMPLES.
    yes: _Places = Field([])
    no: _Places = Field([])
    unsure: _Places = Field([])

    def where(self) -> dict[str, Any]:
        return {} if self.scope_name == "all" else {"site": self.site}

    def waiting_answer(self, clip: SampleRangeView) -> str:
        place = f"{clip.recording}:{clip.channel}:{clip.first_sample}:{clip.n_samples}"
        waiting = {"yes": self.yes, "no": self.no, "unsure": self.unsure}
        return next((verdict for verdict, places in waiting.items() if place in places and not self.name), "")


SearchFilters = Annotated[SearchAddress, Query()]


def groups_of(scope: Scope) -> list[str]:
    either = [",".join(TOOTHED_WHALES)] if set(TOOTHED_WHALES) <= set(scope.classes) else []
    return [*either, *scope.classes]
