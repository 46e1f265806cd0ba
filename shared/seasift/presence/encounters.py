"""Encounters: detections joined across files and deployments, up to a chosen gap."""

from collections.abc import Iterator
from datetime import datetime
from heapq import merge

import numpy as np
from pydantic import Field
from sqlalchemy.orm import Session

from seasift.findings.calendar import bin_of
from seasift.findings.recorded import in_steps, recorded_periods
from seasift.findings.scope import ClassFilters, OfClass, resolve
from seasift.findings.series import SiteScope, page_of_series, sites_in
from seasift.findings.spans import HOUR_US, SECOND_US, Spans, from_us
from seasift.paging import Page, PageQuery
from seasift.presence.heard import Detections, read_detections, read_effort
from seasift.presence.survey import Stated, caveats, groups_in
from seasift.presence.tally import Flags

_STRETCH_US = 92 * 24 * HOUR_US  # read at once


class EncounterQuery(ClassFilters, PageQuery):
    gap_s: float = Field(600, ge=0, le=1e6, description="Detections this far apart, or nearer, are joined. Up to 1e6.")
    min_detected_s: float = Field(6, ge=0, le=1e9, description="Leave out encounters with less detected than this.")

    @property
    def rule(self) -> str:
        return f"gaps up to {self.gap_s:g} s and at least {self.min_detected_s:g} s detected"


class EncounterView(Stated, OfClass):
    start: datetime = Field(examples=["2019-03-01T23:59:54Z"])
    end: datetime = Field(examples=["2019-03-02T00:14:06Z"])
    duration_s: float
    effort_s: float = Field(description="How much of it was listened to.")
    detected_s: float
    detections: int
    top_score: float
    rule: str


def list_encounters(session: Session, query: EncounterQuery) -> Page[EncounterView]:
    scope = resolve(session, query)
    groups = groups_in(scope, query)

    def rows_from(site: SiteScope, time_us: int) -> Iterator[tuple[int, EncounterView]]:
        return merge(*(_encounters(session, site, group, query, time_us) for group in groups), key=lambda row: row[0])

    notes = [
        f"Rule: an encounter has {query.rule}. A short one may be false alarms alone, and time that was not recorded "
        "counts as a gap.",
        *caveats(session, scope, query, groups),
    ]
    return page_of_series(sites_in(session, scope, query), query, rows_from, notes)


def _encounters(
    session: Session, site: SiteScope, group: list[str], query: EncounterQuery, time_us: int
) -> Iterator[tuple[int, EncounterView]]:
    """Those that overlap the period, whole. Each is found in the stretch in which it begins, or else in the first."""
    gap_us = round(query.gap_s * SECOND_US)
    for start_us, end_us in in_steps(recorded_periods(session, site, from_time_us=time_us), _STRETCH_US):
        margin_us = gap_us + HOUR_US
        while True:
            first_us, last_us = start_us - margin_us, end_us + margin_us
            parts = [read_detections(session, site, name, first_us, last_us) for name in group]
            found = Detections._make(map(np.concatenate, zip(*parts, strict=True)))
            joined = Spans.union_of(found.starts, found.ends, gap=gap_us)
            own = joined.ends > time_us if start_us == time_us else joined.starts >= start_us
            own &= joined.starts < end_us
            # One that comes within a gap of either end of what was read may go on beyond it.
            if not (own & ((joined.starts - gap_us <= first_us) | (joined.ends + gap_us >= last_us))).any():
                break
            margin_us *= 4
        if own.any():
            yield from _described(session, site, group, query, found, joined, own)


def _described(
    session: Session,
    site: SiteScope,
    group: list[str],
    query: EncounterQuery,
    found: Detections,
    joined: Spans,
    wanted: Flags,
) -> Iterator[tuple[int, EncounterView]]:
    starts, ends, scores = found
    effort = Spans.joined([read_effort(session, site, name, joined.starts[0], joined.ends[-1]) for name in group])
    detected_s, effort_s = (
        (spans.covered_before(joined.ends) - spans.covered_before(joined.starts)) / SECOND_US
        for spans in (Spans.union_of(starts, ends), effort)
    )
    owners, top_scores = bin_of(starts, joined.starts), np.zeros(len(joined.starts), np.float32)
    np.maximum.at(top_scores, owners, scores)
    counts = np.bincount(owners)
    for index in np.flatnonzero(wanted & (detected_s >= query.min_detected_s - 1e-3)):
        start_us, end_us = int(joined.starts[index]), int(joined.ends[index])
        yield (
            start_us,
            EncounterView(
                site=site.site.name,
                class_name=",".join(group),
                start=from_us(start_us),
                end=from_us(end_us),
                duration_s=(end_us - start_us) / SECOND_US,
                effort_s=effort_s[index],
                detected_s=detected_s[index],
                detections=counts[index],
                top_score=float(str(top_scores[index])),  # its shortest spelling, as in the list of detections
                rule=query.rule,
                **site.stated(group),
            ),
        )
