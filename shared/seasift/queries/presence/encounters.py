"""Encounters: detections joined across files and deployments, up to a chosen gap."""

from collections.abc import Iterator
from heapq import merge

import numpy as np
from sqlalchemy.orm import Session

from seasift.core.arrays import Mask
from seasift.core.calendar import bin_of
from seasift.core.spans import HOUR_US, SECOND_US, Spans, from_us
from seasift.queries.columns import RowStream
from seasift.queries.presence.activity import Detections, read_confirmed, read_detections, read_effort
from seasift.queries.presence.batches import caveats, groups_in
from seasift.queries.presence.rule import DECIMALS, SURE_WINDOW_S, Rule
from seasift.queries.scope.recorded import in_steps, recorded_periods
from seasift.queries.scope.resolving import resolve
from seasift.queries.scope.series import SiteScope, rows_of_series, sites_in
from seasift.schemas.encounters import EncounterQuery, EncounterView
from seasift.schemas.paging import Page

_STEP_US = 92 * 24 * HOUR_US  # the period is read in steps of this length


def list_encounters(session: Session, query: EncounterQuery) -> Page[EncounterView]:
    return stream_encounters(session, query).page(query.limit)


def stream_encounters(session: Session, query: EncounterQuery) -> RowStream[EncounterView]:
    scope = resolve(session, query)
    groups = groups_in(scope, query)

    def rows_from(site: SiteScope, time_us: int) -> Iterator[tuple[int, EncounterView]]:
        return merge(*(_encounters(session, site, group, query, time_us) for group in groups), key=lambda row: row[0])

    notes = [
        f"Rule: detections are joined across gaps of up to {query.gap_s:g} s, and time that was not recorded counts as "
        f"a gap. {Rule(query.min_detected_s).in_full('An encounter')} Only the positive ones are listed.",
        *caveats(session, scope, query, groups),
    ]
    return rows_of_series(sites_in(session, scope, query), query, rows_from, notes)


def _encounters(
    session: Session, site: SiteScope, group: list[str], query: EncounterQuery, time_us: int
) -> Iterator[tuple[int, EncounterView]]:
    """Yield, whole, those that overlap the period. Each is found in the step in which it begins, or else the first."""
    gap_us = round(query.gap_s * SECOND_US)
    near_us = max(gap_us, SURE_WINDOW_S * SECOND_US)
    for start_us, end_us in in_steps(recorded_periods(session, site, from_time_us=time_us), _STEP_US):
        margin_us = gap_us + HOUR_US
        while True:
            first_us, last_us = start_us - margin_us, end_us + margin_us
            parts = [read_detections(session, site, name, first_us, last_us) for name in group]
            confirmed = Spans.joined([read_confirmed(session, site, name, first_us, last_us) for name in group])
            detections = Detections.joined(parts)
            joined = Spans.union_of(
                np.append(detections.starts, confirmed.starts), np.append(detections.ends, confirmed.ends), gap=gap_us
            )
            wanted = joined.ends > time_us if start_us == time_us else joined.starts >= start_us
            wanted &= joined.starts < end_us
            # One that comes near either end of what was read may go on, or have evidence, beyond it.
            if not (wanted & ((joined.starts - near_us <= first_us) | (joined.ends + near_us >= last_us))).any():
                break
            margin_us *= 4
        if wanted.any():
            yield from _views(session, site, group, query, parts, confirmed, joined, wanted)


def _views(
    session: Session,
    site: SiteScope,
    group: list[str],
    query: EncounterQuery,
    by_class: list[Detections],
    confirmed: Spans,
    joined: Spans,
    wanted: Mask,
) -> Iterator[tuple[int, EncounterView]]:
    starts, ends, scores, _ = Detections.joined(by_class)
    effort = Spans.joined([read_effort(session, site, name, joined.starts[0], joined.ends[-1]) for name in group])
    detected_s, effort_s, confirmed_s = (
        (spans.covered_before(joined.ends) - spans.covered_before(joined.starts)) / SECOND_US
        for spans in (Spans.union_of(starts, ends), effort, confirmed)
    )
    encounter_of, top_scores = bin_of(starts, joined.starts), np.zeros(len(joined.starts), np.float32)
    np.maximum.at(top_scores, encounter_of, scores)
    counts = np.bincount(encounter_of, minlength=len(joined.starts))
    if query.min_detected_s is None:
        edges = np.append(joined.starts, joined.ends[-1])
        evidence = np.max([each.evidence_in(edges, (edges[0], edges[-1])) for each in by_class], axis=0)
    else:
        evidence = detected_s.round(DECIMALS)
    for index in np.flatnonzero(wanted & Rule(query.min_detected_s).is_positive(evidence, detected_s, confirmed_s)):
        start_us, end_us = int(joined.starts[index]), int(joined.ends[index])
        yield (
            start_us,
            EncounterView(
                site=site.site.name,
                class_name=",".join(group),
                start=from_us(start_us),
                end=from_us(end_us),
                duration_s=(end_us - start_us) / SECOND_US,
                effort_s=float(effort_s[index]),
                detected_s=float(detected_s[index]),
                confirmed_s=float(confirmed_s[index]),
                evidence=float(evidence[index]),
                detections=int(counts[index]),
                # Its shortest spelling, as in the list of detections.
                top_score=float(str(top_scores[index])) if counts[index] else None,
                rule=f"gaps up to {query.gap_s:g} s and {Rule(query.min_detected_s).brief}",
                **vars(site.provenance(group)),
            ),
        )
