"""Presence by hour of day, by light or by month of the year, each divided by its own effort."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Literal

import numpy as np
from pydantic import Field
from sqlalchemy.orm import Session

from seasift.core.calendar import Bin, Days, bin_of, local
from seasift.core.errors import InvalidInputError
from seasift.core.spans import MINUTE_US, Times
from seasift.queries.presence.batches import Chunk, Stated, SurveyQuery, groups_in, notes_on, walk
from seasift.queries.presence.light import Light, light_at, position_of
from seasift.queries.presence.rates import share
from seasift.queries.presence.tally import Flags, Floats
from seasift.queries.scope import OfClass, resolve
from seasift.queries.series import SiteScope, sites_in
from seasift.store.paging import Page

_GROUPS: dict[str, Iterable[object]] = {"hour": range(24), "light": Light, "month": range(1, 13)}


class PatternQuery(SurveyQuery):
    by: Literal["hour", "light", "month"] = Field(
        "hour", description="hour of day; light: day, civil twilight, night; or month, with all years together."
    )


class PatternView(Stated, OfClass):
    group: str = Field(
        description="An hour from 0 to 23; day, twilight or night; or a month from 1 to 12.", examples=["night"]
    )
    effort_s: float | None = None
    detected_s: float | None = None
    share: float | None = Field(None, description="detected_s / effort_s. It includes false alarms.")
    dpm: int | None = Field(None, description="Minutes with any detection, whatever the rule.")
    minutes_listened: int | None = Field(None, description="Minutes with any effort.")
    dpm_rate: float | None = Field(None, description="dpm / minutes_listened.", examples=[0.15])
    minutes: int | None = Field(None, description="Minutes with effort enough for a verdict.")
    positive_minutes: int | None = None
    rate: float | None = Field(None, description="positive_minutes / minutes.", examples=[0.12])
    unmasked_minutes: int | None = Field(None, description="Those outside masked hours.")
    unmasked_rate: float | None = None
    detectability: float | None = Field(None, description="The mean of the hours', by effort.", examples=[0.84])
    rule: str


def list_patterns(session: Session, query: PatternQuery) -> Page[PatternView]:
    scope = resolve(session, query)
    groups, items = groups_in(scope, query), []
    labels = [str(each) for each in _GROUPS[query.by]]
    for site in sites_in(session, scope, query):
        totals = [defaultdict[str, Floats](lambda: np.zeros(len(labels))) for _ in groups]
        for chunks in walk(session, site, query, groups, Bin.MINUTE):
            if not any(chunk.has_effort for chunk in chunks):
                continue
            label_of_minute = _labels(chunks[0].days, site, query)
            for sums, chunk in zip(totals, chunks, strict=True):
                for name, values in _parts(chunk).items():
                    sums[name] += np.bincount(label_of_minute, values, len(labels))
        for group, sums in zip(groups, totals, strict=True):
            own = {"site": site.site.name, "class": ",".join(group), "rule": query.rule.brief} | site.stated(group)
            for index, label in enumerate(labels):
                of_label = {name: float(values[index]) for name, values in sums.items()}
                figures = _figures(of_label, probed=bool(sums["probed_s"].any())) if of_label.get("effort_s") else {}
                items.append(PatternView.model_validate(own | {"group": label} | figures))
    return Page(items=items, next=None, notes=notes_on(session, scope, query, groups))


def _parts(chunk: Chunk) -> dict[str, Floats | Flags]:
    """For each minute, what is summed over its group."""
    minutes, detectability = chunk.tally(Bin.MINUTE), chunk.masking.detectability(Bin.MINUTE)
    unmasked = minutes.surveyed & ~chunk.masking.is_masked(Bin.MINUTE)
    return {
        "effort_s": minutes.effort_s,
        "detected_s": minutes.detected_s,
        "dpm": minutes.has_detection,
        "minutes_listened": minutes.listened,
        "minutes": minutes.surveyed,
        "positive_minutes": minutes.positive,
        "unmasked": unmasked,
        "unmasked_positive": minutes.positive & unmasked,
        "probed_s": minutes.effort_s * chunk.masking.is_probed(Bin.MINUTE),
        "rated_s": minutes.effort_s * ~np.isnan(detectability),
        "detectable_s": np.nan_to_num(minutes.effort_s * detectability),
    }


def _figures(sums: dict[str, float], *, probed: bool) -> dict[str, float | None]:
    counts = ("effort_s", "detected_s", "dpm", "minutes_listened", "minutes", "positive_minutes")
    return {name: round(sums[name], 6) for name in counts} | {
        "share": share(sums["detected_s"], sums["effort_s"]),
        "dpm_rate": share(sums["dpm"], sums["minutes_listened"]),
        "rate": share(sums["positive_minutes"], sums["minutes"]),
        "unmasked_minutes": sums["unmasked"] if probed else None,
        "unmasked_rate": share(sums["unmasked_positive"], sums["unmasked"]) if probed else None,
        "detectability": share(sums["detectable_s"], sums["rated_s"]),
    }


def _labels(days: Days, site: SiteScope, query: PatternQuery) -> Times:
    starts_us, hours = days.edges(Bin.MINUTE)[:-1], days.edges(Bin.HOUR)
    if query.by == "hour":
        return np.array([local(start_us, query.zone).hour for start_us in hours[:-1]])[bin_of(starts_us, hours)]
    if query.by == "month":
        dates = days.edges(Bin.DAY)
        return np.array([local(start_us, query.zone).month - 1 for start_us in dates[:-1]])[bin_of(starts_us, dates)]
    if position := position_of(site):
        return light_at(starts_us + MINUTE_US // 2, position)
    raise InvalidInputError(
        f"{site.site.name} has no position, so its light is unknown. Set latitude and longitude on deployment "
        f"{site.jobs[-1].deployment_id}."
    )
