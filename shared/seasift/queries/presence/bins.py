"""Presence by minute, hour, day or month."""

from collections.abc import Iterator
from datetime import timedelta, tzinfo

from sqlalchemy.orm import Session

from seasift.core.bins import Bin
from seasift.core.spans import Times, from_us
from seasift.queries.columns import RowStream
from seasift.queries.presence.batches import PresenceBatch, groups_in, notes_on, presence_batches
from seasift.queries.presence.masking import RowSetter
from seasift.queries.presence.tally import Tally
from seasift.queries.scope.recorded import YEAR_US, unlisted_gap_notes, unlisted_gap_us
from seasift.queries.scope.resolving import resolve
from seasift.queries.scope.series import SiteScope, rows_of_series, sites_in
from seasift.schemas.paging import Page
from seasift.schemas.presence import PresenceFilters, PresenceQuery, PresenceView, Status


def list_presence(session: Session, query: PresenceQuery) -> Page[PresenceView]:
    return stream_presence(session, query).page(query.limit)


def stream_presence(session: Session, query: PresenceQuery) -> RowStream[PresenceView]:
    scope = resolve(session, query)
    groups, sites = groups_in(scope, query), list(sites_in(session, scope, query, as_asked=True))

    def rows_from(site: SiteScope, time_us: int) -> Iterator[tuple[int, PresenceView]]:
        n_bins, gap_us = query.limit // len(groups), unlisted_gap_us(query.bin)
        for batches in presence_batches(
            session, site, query, groups, query.bin, from_us=time_us, n_bins=n_bins, gap_us=gap_us
        ):
            yield from _interleaved_rows(site, batches, query, query.bin)

    notes = notes_on(session, scope, query, groups) + unlisted_gap_notes(session, sites, query.bin)
    return rows_of_series(sites, query, rows_from, notes)


def rows_to_draw(
    site: SiteScope, batches: list[PresenceBatch], query: PresenceFilters, kind: Bin
) -> list[PresenceView]:
    """Return the rows that figures need: hours with effort, or all days or months."""
    if kind == Bin.HOUR and not any(batch.has_effort for batch in batches):
        return []
    return [row for _, row in _interleaved_rows(site, batches, query, kind) if row.effort_s or kind != Bin.HOUR]


def batches_to_draw(
    session: Session, site: SiteScope, query: PresenceFilters, groups: list[list[str]]
) -> Iterator[list[PresenceBatch]]:
    """Yield batches of whole months, which serve every shorter kind of bin too. Empty years are skipped."""
    return presence_batches(session, site, query, groups, Bin.MONTH, gap_us=YEAR_US)


def _interleaved_rows(
    site: SiteScope, batches: list[PresenceBatch], query: PresenceFilters, kind: Bin
) -> Iterator[tuple[int, PresenceView]]:
    edges = batches[0].days.edges(kind)
    edges_us = edges.tolist()
    for index, rows in rows_by_bin(site, batches, edges, kind, query.zone):
        for row in rows:
            if len(rows) > 1:
                row.floor_db = None  # those of whistles and clicks are different quantities, and share no column
            yield edges_us[index], row


def rows_by_bin(
    site: SiteScope, batches: list[PresenceBatch], edges: Times, kind: Bin, zone: tzinfo
) -> Iterator[tuple[int, list[PresenceView]]]:
    """Yield the index of each bin in the period, with a row for each batch."""
    first = from_us(edges[0])
    instants = [first + since for since in (edges - edges[0]).astype("timedelta64[us]").tolist()]
    groups = [(batch, site.provenance(batch.classes), _figure_setter(batch, kind)) for batch in batches]
    site_name, rule = site.site.name, batches[0].rule.brief
    for index in batches[0].days.bins_in_period(edges):
        local_start = instants[index].astimezone(zone)
        local_text, offset = local_start.isoformat()[:19], local_start.utcoffset() or timedelta()
        rows = []
        for batch, provenance, set_figures in groups:
            row = PresenceView(
                site=site_name,
                class_name=batch.label,
                start=instants[index],
                end=instants[index + 1],
                local_start=local_text,
                utc_offset_h=offset.total_seconds() / 3600,
                status=Status.NO_EFFORT,
                model=provenance.model,
                validation=provenance.validation,
                failed_classes=provenance.failed_classes,
                rule=rule,
            )
            set_figures(row, index)
            rows.append(row)
        yield index, rows


def _figure_setter(batch: PresenceBatch, kind: Bin) -> RowSetter:
    """Work out every bin at once, and return a function that writes one bin's figures into its row."""
    if not batch.has_effort:
        return lambda row, index: None
    bins, set_masking = batch.tally(kind), batch.masking.setter(kind, batch.tally)
    has_effort, positive, surveyed = (flags.tolist() for flags in (bins.has_effort, bins.positive, bins.surveyed))
    effort_s, detected_s, confirmed_s = bins.effort_s.tolist(), bins.detected_s.tolist(), bins.confirmed_s.tolist()
    evidence, evidence_needed = bins.evidence.tolist(), float(batch.rule.evidence_needed)
    minutes = _counts(batch.tally(Bin.MINUTE), bins.edges)
    hours = None if kind.is_under_an_hour else _counts(batch.tally(Bin.HOUR), bins.edges)

    def set_figures(row: PresenceView, index: int) -> None:
        if not has_effort[index]:
            return
        row.effort_s, row.detected_s, row.confirmed_s = effort_s[index], detected_s[index], confirmed_s[index]
        row.evidence, row.evidence_needed = evidence[index], evidence_needed
        row.minutes, row.positive_minutes, row.minutes_listened, row.dpm = minutes[index]
        if hours:
            row.hours, row.positive_hours, row.hours_listened, row.dph = hours[index]
        if positive[index]:
            row.status, row.review = Status.DETECTED, "confirmed" if row.confirmed_s else "unreviewed"
        else:
            row.status = Status.NOT_DETECTED if surveyed[index] else Status.TOO_SHORT
        set_masking(row, index)

    return set_figures


def _counts(finer: Tally, edges: Times) -> list[tuple[int, int, int, int]]:
    """Count, in each bin, the finer ones that are surveyed, are positive, have effort and have a detection."""
    flags = finer.surveyed, finer.positive, finer.has_effort, finer.has_detection
    return list(zip(*(finer.count_in(each, edges).tolist() for each in flags), strict=True))
