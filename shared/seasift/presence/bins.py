"""Presence by minute, hour, day or month."""

import math
from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from enum import StrEnum
from typing import Any, Literal

import numpy as np
from pydantic import BaseModel, Field
from sqlalchemy.orm import Session

from seasift.findings.calendar import Bin
from seasift.findings.scope import OfClass, resolve
from seasift.findings.series import SiteScope, page_of_series, sites_in
from seasift.findings.spans import Times, from_us
from seasift.levels.units import UnitName
from seasift.masking.references import REFERENCES
from seasift.paging import Page, PageQuery
from seasift.presence.survey import Chunk, Stated, SurveyQuery, groups_in, notes_on, walk


class Status(StrEnum):
    DETECTED = "detected"
    NOT_DETECTED = "not_detected"
    NO_EFFORT = "no_effort"


class PresenceQuery(SurveyQuery, PageQuery):
    bin: Bin = Field(Bin.HOUR, description="minute, hour, day or month.")


class Period(BaseModel):
    start: datetime = Field(examples=["2019-03-01T04:00:00Z"])
    end: datetime = Field(examples=["2019-03-01T05:00:00Z"])
    # With its offset attached, R would turn it back into UTC on reading.
    local_start: str = Field(description="By the clocks of the zone asked for.", examples=["2019-03-01T04:00:00"])
    utc_offset_h: float


class Verdict(BaseModel):
    """Where there was no effort, every figure is null."""

    status: Status = Field(description="A bin too short ever to be positive is `no_effort` too, and keeps its figures.")
    effort_s: float | None = Field(None, examples=[1200.0])
    detected_s: float | None = Field(None, examples=[96.0])
    confirmed_s: float | None = Field(None, description="Time in which a reviewer heard it. Any makes it positive.")
    review: Literal["confirmed", "unreviewed"] | None = Field(None, description="Null unless it is positive.")
    needed_s: float | None = Field(None, description="The least detected time that could make this bin positive.")
    minutes: int | None = Field(None, description="Minutes with effort.")
    positive_minutes: int | None = Field(None, description="Each judged by the rule for minutes.")
    floor_db: float | None = Field(None, description="The level at which the reference sound is half detected.")
    floor_unit: UnitName | None = None
    floor_excess_db: float | None = Field(None, description="Over the deployment's usual floor.")
    masked: bool | None = Field(None, description="Null for a class that is not probed, such as vessel.")


class PresenceView(Stated, Verdict, Period, OfClass):
    hours: int | None = Field(None, description="Hours with effort. Null for minutes.")
    positive_hours: int | None = Field(None, description="Each judged by the rule for hours.")
    masked_hours: int | None = None
    floor_class: str | None = Field(None, description="Of several classes, the most masked gives the floor.")
    rule: str


def list_presence(session: Session, query: PresenceQuery) -> Page[PresenceView]:
    scope = resolve(session, query)
    groups = groups_in(scope, query)

    def rows_from(site: SiteScope, time_us: int) -> Iterator[tuple[int, PresenceView]]:
        for chunks in walk(session, site, query, groups, query.bin, from_us=time_us, n_bins=query.limit // len(groups)):
            edges = chunks[0].days.edges(query.bin)
            fields = [
                {"site": site.site.name, "class": chunk.label}
                | site.stated(chunk.classes)
                | {"rule": query.rule.brief(chunk.classes, query.bin)}
                for chunk in chunks
            ]
            period, readers = periods(edges, query), [verdicts(chunk, query.bin) for chunk in chunks]
            for index in bins_between(edges, time_us, site.end_us):
                when = period(index)
                for own, read in zip(fields, readers, strict=True):
                    yield int(edges[index]), PresenceView.model_validate(own | when | read(index))

    notes = notes_on(session, scope, query, groups, query.bin)
    return page_of_series(sites_in(session, scope, query, as_asked=True), query, rows_from, notes)


def bins_between(edges: Times, start_us: int, end_us: int) -> list[int]:
    return list(np.flatnonzero((edges[1:] > start_us) & (edges[:-1] < end_us)).tolist())


def periods(edges: Times, query: SurveyQuery) -> Callable[[int], dict[str, Any]]:
    """Returns a function that gives one bin's times."""
    zone, edges_us = query.zone, edges.tolist()

    def read(index: int) -> dict[str, Any]:
        start = from_us(edges_us[index])
        there = start.astimezone(zone)
        return {
            "start": start,
            "end": from_us(edges_us[index + 1]),
            "local_start": there.isoformat()[:19],
            "utc_offset_h": (there.utcoffset() or timedelta()).total_seconds() / 3600,
        }

    return read


def verdicts(chunk: Chunk, kind: Bin) -> Callable[[int], dict[str, Any]]:
    """Works out every bin at once, and returns a function that gives one bin's fields."""
    bins, minutes, found = chunk.tally(kind), chunk.tally(Bin.MINUTE), chunk.masking(kind)
    counts = {"minutes": (minutes, minutes.surveyed), "positive_minutes": (minutes, minutes.positive)}
    if kind != Bin.MINUTE:
        hours = chunk.tally(Bin.HOUR)
        counts |= {"hours": (hours, hours.surveyed), "positive_hours": (hours, hours.positive)}
        if any(name in REFERENCES for name in chunk.classes):
            counts["masked_hours"] = (hours, hours.surveyed & chunk.is_masked(chunk.masking(Bin.HOUR)))
    columns = {name: finer.count_in(flags, bins.edges).tolist() for name, (finer, flags) in counts.items()}
    columns |= {"effort_s": bins.effort_s.tolist(), "detected_s": bins.detected_s.tolist()}
    columns["confirmed_s"] = bins.confirmed_s.tolist()
    floors = {
        "floor_db": found.floor_db.round(1).tolist(),
        "floor_excess_db": found.excess_db.round(1).tolist(),
        "floor_unit": found.units.tolist(),
        "floor_class": found.classes.tolist(),
        "masked": chunk.is_masked(found).tolist(),
    }

    def read(index: int) -> dict[str, Any]:
        fields: dict[str, Any] = {"status": Status.NO_EFFORT}
        if not bins.effort_s[index]:
            return fields
        fields |= {name: values[index] for name, values in columns.items()}
        if bins.positive[index]:
            fields["review"] = "confirmed" if fields["confirmed_s"] else "unreviewed"
        if bins.surveyed[index]:
            fields["status"] = Status.DETECTED if bins.positive[index] else Status.NOT_DETECTED
            fields["needed_s"] = float(bins.needed_s[index]) if math.isfinite(bins.needed_s[index]) else None
        if not math.isnan(found.floor_db[index]):
            fields |= {name: values[index] for name, values in floors.items()}
        return fields

    return read
