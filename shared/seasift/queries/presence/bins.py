"""Presence by minute, hour, day or month."""

from collections.abc import Callable, Iterator
from datetime import timedelta
from typing import Any

import numpy as np
from sqlalchemy.orm import Session

from seasift.core.bins import Bin
from seasift.core.spans import Times, from_us
from seasift.queries.presence.batches import PresenceBatch, groups_in, notes_on, presence_batches
from seasift.queries.presence.rule import Rule
from seasift.queries.presence.tally import where_known
from seasift.queries.scope.recorded import SKIPPED_GAP_US, YEAR_US, unlisted_gap_notes, unlisted_gap_us
from seasift.queries.scope.resolving import resolve
from seasift.queries.scope.series import SiteScope, page_of_series, sites_in
from seasift.schemas.paging import Page
from seasift.schemas.presence import PresenceFilters, PresenceQuery, PresenceView, Status
from seasift.store.paging import Fields, as_views

_BLANK = dict.fromkeys(field.alias or name for name, field in PresenceView.model_fields.items())


def list_presence(session: Session, query: PresenceQuery) -> Page[PresenceView]:
    return as_views(presence_fields(session, query), PresenceView)


def presence_fields(session: Session, query: PresenceQuery) -> Page[Fields]:
    scope = resolve(session, query)
    groups, sites = groups_in(scope, query), list(sites_in(session, scope, query, as_asked=True))

    def rows_from(site: SiteScope, time_us: int) -> Iterator[tuple[int, Fields]]:
        n_bins, gap_us = query.limit // len(groups), unlisted_gap_us(query.bin)
        for batches in presence_batches(
            session, site, query, groups, query.bin, from_us=time_us, n_bins=n_bins, gap_us=gap_us
        ):
            yield from _rows(site, batches, query, query.bin)

    notes = notes_on(session, scope, query, groups) + unlisted_gap_notes(session, sites, query.bin)
    return page_of_series(sites, query, rows_from, notes)


def bins_to_draw(
    session: Session, site: SiteScope, query: PresenceFilters, groups: list[list[str]], kind: Bin
) -> list[PresenceView]:
    """The rows of the same answer that figures need: hours with effort, and days or months but for empty years."""
    by_hour = kind == Bin.HOUR
    return [
        PresenceView.model_validate(fields)
        for batches in presence_batches(
            session, site, query, groups, kind, gap_us=SKIPPED_GAP_US if by_hour else YEAR_US
        )
        for _, fields in _rows(site, batches, query, kind)
        if fields["effort_s"] or not by_hour
    ]


def _rows(
    site: SiteScope, batches: list[PresenceBatch], query: PresenceFilters, kind: Bin
) -> Iterator[tuple[int, Fields]]:
    edges = batches[0].days.edges(kind)
    edges_us = edges.tolist()
    fields = [
        _BLANK
        | {"site": site.site.name, "class": batch.label}
        | site.stated(batch.classes)
        | {"rule": Rule(query.min_detected_s).brief}
        for batch in batches
    ]
    period, readers = periods(edges, query), [presence_of_bins(batch, kind) for batch in batches]
    # Whistles' and clicks' floors are different quantities, so rows of both keep them in their own columns alone.
    apart = {"floor_db": None} if len(batches) > 1 else {}
    for index in batches[0].days.bins_in_period(edges):
        when = period(index)
        for own, read in zip(fields, readers, strict=True):
            yield edges_us[index], {**own, **when, **read(index), **apart}


def periods(edges: Times, query: PresenceFilters) -> Callable[[int], dict[str, Any]]:
    """Returns a function that gives one bin's times."""
    zone, instants = query.zone, list(map(from_us, edges.tolist()))

    def read(index: int) -> dict[str, Any]:
        start = instants[index]
        there = start.astimezone(zone)
        return {
            "start": start,
            "end": instants[index + 1],
            "local_start": there.isoformat()[:19],
            "utc_offset_h": (there.utcoffset() or timedelta()).total_seconds() / 3600,
        }

    return read


def presence_of_bins(batch: PresenceBatch, kind: Bin) -> Callable[[int], dict[str, Any]]:
    """Works out every bin at once, and returns a function that gives one bin's fields."""
    if not batch.has_effort:
        return lambda _: {"status": Status.NO_EFFORT}
    bins, minutes = batch.tally(kind), batch.tally(Bin.MINUTE)
    counts = {"minutes": (minutes, minutes.surveyed), "positive_minutes": (minutes, minutes.positive)}
    counts |= {"minutes_listened": (minutes, minutes.listened), "dpm": (minutes, minutes.has_detection)}
    if not kind.is_under_an_hour:
        hours = batch.tally(Bin.HOUR)
        counts |= {"hours": (hours, hours.surveyed), "positive_hours": (hours, hours.positive)}
        counts |= {"hours_listened": (hours, hours.listened), "dph": (hours, hours.has_detection)}
    heard = bins.listened
    figures = {name: finer.count_in(flags, bins.edges) for name, (finer, flags) in counts.items()}
    times = {"effort_s": bins.effort_s, "detected_s": bins.detected_s, "confirmed_s": bins.confirmed_s}
    evidence = {"evidence": bins.evidence, "evidence_needed": np.full(len(heard), float(bins.rule.evidence_needed))}
    columns = {name: where_known(heard, values) for name, values in (figures | times | evidence).items()}
    columns |= batch.masking.columns(kind, batch.tally)
    columns["review"] = where_known(heard & bins.positive, np.where(bins.confirmed_s, "confirmed", "unreviewed"))
    cases = {Status.NO_EFFORT: ~heard, Status.DETECTED: bins.positive, Status.NOT_DETECTED: bins.surveyed}
    columns["status"] = np.select(list(cases.values()), list(cases), Status.TOO_SHORT).tolist()
    rows = list(zip(*columns.values(), strict=True))
    return lambda index: dict(zip(columns, rows[index], strict=True))
