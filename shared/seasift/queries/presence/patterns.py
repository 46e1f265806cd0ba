"""Presence by hour of day, by light or by month of the year, each divided by its own effort."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np
from sqlalchemy.orm import Session

from seasift.core.arrays import Floats, Mask
from seasift.core.bins import Bin
from seasift.core.calendar import Days, bin_of, local
from seasift.core.errors import InvalidInputError
from seasift.core.spans import MINUTE_US, Times
from seasift.queries.presence.batches import PresenceBatch, groups_in, notes_on, presence_batches
from seasift.queries.presence.light import light_at, position_of
from seasift.queries.presence.rates import share
from seasift.queries.presence.rule import Rule
from seasift.queries.scope.resolving import resolve
from seasift.queries.scope.series import SiteScope, sites_in
from seasift.schemas.hourly import Light
from seasift.schemas.paging import Page
from seasift.schemas.rates import PatternQuery, PatternView

_GROUPS: dict[str, Iterable[object]] = {"hour": range(24), "light": Light, "month": range(1, 13)}


def list_patterns(session: Session, query: PatternQuery) -> Page[PatternView]:
    scope = resolve(session, query)
    groups, items = groups_in(scope, query), []
    labels = [str(each) for each in _GROUPS[query.by]]
    for site in sites_in(session, scope, query):
        totals = [defaultdict[str, Floats](lambda: np.zeros(len(labels))) for _ in groups]
        for batches in presence_batches(session, site, query, groups, Bin.MINUTE):
            if not any(batch.has_effort for batch in batches):
                continue
            label_of_minute = _labels(batches[0].days, site, query)
            for sums, batch in zip(totals, batches, strict=True):
                for name, values in _parts(batch).items():
                    sums[name] += np.bincount(label_of_minute, values, len(labels))
        for group, sums in zip(groups, totals, strict=True):
            for index, label in enumerate(labels):
                view = PatternView(
                    site=site.site.name,
                    class_name=",".join(group),
                    group=label,
                    rule=Rule(query.min_detected_s).brief,
                    **vars(site.provenance(group)),
                )
                if sums["effort_s"][index]:
                    of_label = {name: float(values[index]) for name, values in sums.items()}
                    _set_figures(view, of_label, probed=bool(sums["probed_s"].any()))
                items.append(view)
    return Page(items=items, next=None, notes=notes_on(session, scope, query, groups))


def _parts(batch: PresenceBatch) -> dict[str, Floats | Mask]:
    """For each minute, what is summed over its group."""
    minutes, detectability = batch.tally(Bin.MINUTE), batch.masking.detectability(Bin.MINUTE)
    unmasked = minutes.surveyed & ~batch.masking.is_masked(Bin.MINUTE)
    return {
        "effort_s": minutes.effort_s,
        "detected_s": minutes.detected_s,
        "dpm": minutes.has_detection,
        "minutes_listened": minutes.has_effort,
        "minutes": minutes.surveyed,
        "positive_minutes": minutes.positive,
        "unmasked": unmasked,
        "unmasked_positive": minutes.positive & unmasked,
        "probed_s": minutes.effort_s * batch.masking.is_probed(Bin.MINUTE),
        "rated_s": minutes.effort_s * ~np.isnan(detectability),
        "detectable_s": np.nan_to_num(minutes.effort_s * detectability),
    }


def _set_figures(view: PatternView, sums: dict[str, float], *, probed: bool) -> None:
    view.effort_s, view.detected_s = round(sums["effort_s"], 6), round(sums["detected_s"], 6)
    view.share = share(sums["detected_s"], sums["effort_s"])
    view.dpm, view.minutes_listened = int(sums["dpm"]), int(sums["minutes_listened"])
    view.dpm_rate = share(view.dpm, view.minutes_listened)
    view.minutes, view.positive_minutes = int(sums["minutes"]), int(sums["positive_minutes"])
    view.rate = share(view.positive_minutes, view.minutes)
    view.detectability = share(sums["detectable_s"], sums["rated_s"])
    if probed:
        view.unmasked_minutes = int(sums["unmasked"])
        view.unmasked_rate = share(sums["unmasked_positive"], sums["unmasked"])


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
