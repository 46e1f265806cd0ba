"""Presence by hour of day, by light or by month of the year, each divided by its own effort."""

from collections.abc import Iterable
from typing import Literal

import numpy as np
from pydantic import Field
from sqlalchemy.orm import Session

from seasift.errors import InvalidInputError
from seasift.findings.calendar import Bin, Days, bin_of, local
from seasift.findings.scope import OfClass, resolve
from seasift.findings.series import SiteScope, sites_in
from seasift.findings.spans import MINUTE_US, Times
from seasift.paging import Page
from seasift.presence.light import Light, light_at, position_of
from seasift.presence.rates import share
from seasift.presence.survey import Stated, SurveyQuery, groups_in, notes_on, walk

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
    minutes: int | None = Field(None, description="Minutes with effort.")
    positive_minutes: int | None = None
    rate: float | None = Field(None, description="positive_minutes / minutes.", examples=[0.12])
    unmasked_minutes: int | None = Field(None, description="Those outside masked hours.")
    unmasked_rate: float | None = None
    rule: str


def list_patterns(session: Session, query: PatternQuery) -> Page[PatternView]:
    scope = resolve(session, query)
    groups, items = groups_in(scope, query), []
    labels = [str(each) for each in _GROUPS[query.by]]
    for site in sites_in(session, scope, query):
        sums = np.zeros((len(groups), 7, len(labels)))
        for chunks in walk(session, site, query, groups, Bin.MINUTE):
            if not any(chunk.has_effort for chunk in chunks):
                continue
            label_of_minute = _labels(chunks[0].days, site, query)
            for table, chunk in zip(sums, chunks, strict=True):
                minutes = chunk.tally(Bin.MINUTE)
                clear = minutes.surveyed & ~chunk.masking.is_masked(Bin.MINUTE)
                parts = (minutes.effort_s, minutes.detected_s, minutes.surveyed, minutes.positive, clear)
                parts_too = (minutes.positive & clear, chunk.masking.is_probed(Bin.MINUTE))
                table += [np.bincount(label_of_minute, part, len(labels)) for part in (*parts, *parts_too)]
        for group, table in zip(groups, sums, strict=True):
            own = {"site": site.site.name, "class": ",".join(group)} | site.stated(group)
            own["rule"] = query.rule.brief
            for label, column in zip(labels, table.T, strict=True):
                items.append(
                    PatternView.model_validate(
                        own | {"group": label} | _figures(column[:6].tolist(), probed=bool(table[6].any()))
                    )
                )
    return Page(items=items, next=None, notes=notes_on(session, scope, query, groups))


def _figures(sums: list[float], *, probed: bool) -> dict[str, float | None]:
    effort_s, detected_s, minutes, positive, clear, positive_clear = sums
    if not effort_s:
        return {}
    return {
        "effort_s": round(effort_s, 6),
        "detected_s": round(detected_s, 6),
        "share": share(detected_s, effort_s),
        "minutes": minutes,
        "positive_minutes": positive,
        "rate": share(positive, minutes),
        "unmasked_minutes": clear if probed else None,
        "unmasked_rate": share(positive_clear, clear) if probed else None,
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
