"""Presence by hour of day, by light or by month of the year, each divided by its own effort."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import tzinfo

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
from seasift.schemas.presence import PresenceFilters
from seasift.schemas.rates import PatternQuery, PatternView

_GROUPS: dict[str, Sequence[object]] = {"hour": range(24), "light": list(Light), "month": range(1, 13)}


def list_patterns(session: Session, query: PatternQuery) -> Page[PatternView]:
    scope = resolve(session, query)
    groups, items = groups_in(scope, query), []
    for site in sites_in(session, scope, query):
        totals = PatternTotals(site, query, [query.by])
        for batches in presence_batches(session, site, query, groups, Bin.MINUTE):
            totals.add(batches)
        items += [view for number, group in enumerate(groups) for view in totals.views(query.by, number, group)]
    return Page(items=items, next=None, notes=notes_on(session, scope, query, groups))


class PatternTotals:
    """A site's sums over a period, for each group of classes and each of some ways of dividing time."""

    def __init__(self, site: SiteScope, query: PresenceFilters, ways: list[str]) -> None:
        self._site, self._query, self._ways = site, query, ways
        self._sums: dict[tuple[str, int], dict[str, Floats]] = defaultdict(dict)

    def add(self, batches: list[PresenceBatch]) -> None:
        if not any(batch.has_effort for batch in batches):
            return
        labels = {by: _labels(batches[0].days, self._site, by, self._query.zone) for by in self._ways}
        for number, batch in enumerate(batches):
            listened = np.flatnonzero(batch.tally(Bin.MINUTE).has_effort)  # the other minutes add nothing
            parts = {name: values[listened] for name, values in _parts(batch).items()}
            for by, label_of_minute in labels.items():
                sums, label_of_part = self._sums[by, number], label_of_minute[listened]
                for name, values in parts.items():
                    sums[name] = sums.get(name, np.zeros(1)) + np.bincount(label_of_part, values, len(_GROUPS[by]))

    def views(self, by: str, number: int, group: list[str]) -> Iterator[PatternView]:
        """Yield the rows of a group. `number` is its place among the batches."""
        sums = self._sums[by, number]
        for index, label in enumerate(_GROUPS[by]):
            view = PatternView(
                site=self._site.site.name,
                class_name=",".join(group),
                group=str(label),
                rule=Rule(self._query.min_detected_s).brief,
                **vars(self._site.provenance(group)),
            )
            if sums and sums["effort_s"][index]:
                of_label = {name: float(values[index]) for name, values in sums.items()}
                _set_figures(view, of_label, probed=bool(sums["probed_s"].any()))
            yield view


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


def _labels(days: Days, site: SiteScope, by: str, zone: tzinfo) -> Times:
    starts_us, hours = days.edges(Bin.MINUTE)[:-1], days.edges(Bin.HOUR)
    if by == "hour":
        return np.array([local(start_us, zone).hour for start_us in hours[:-1]])[bin_of(starts_us, hours)]
    if by == "month":
        dates = days.edges(Bin.DAY)
        return np.array([local(start_us, zone).month - 1 for start_us in dates[:-1]])[bin_of(starts_us, dates)]
    if position := position_of(site):
        return light_at(starts_us + MINUTE_US // 2, position)
    raise InvalidInputError(
        f"{site.site.name} has no position, so its light is unknown. Set latitude and longitude on deployment "
        f"{site.jobs[-1].deployment_id}."
    )
