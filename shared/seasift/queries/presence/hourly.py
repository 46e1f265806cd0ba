"""One row an hour with every class and the noise levels side by side, ready for a statistical model."""

from collections.abc import Iterator

from sqlalchemy.orm import Session

from seasift.core.bins import Bin
from seasift.core.calendar import local
from seasift.core.spans import HOUR_US
from seasift.queries.columns import RowStream
from seasift.queries.levels.broadband import broadband_of
from seasift.queries.levels.minutes import DAYS_AT_ONCE
from seasift.queries.levels.notes import quality_notes
from seasift.queries.presence.batches import TOOTHED_WHALES, notes_on, presence_batches
from seasift.queries.presence.bins import rows_by_bin
from seasift.queries.presence.hourly_covariates import covariates_of
from seasift.queries.presence.light import light_at, position_of
from seasift.queries.scope.recorded import unlisted_gap_notes, unlisted_gap_us
from seasift.queries.scope.resolving import resolve
from seasift.queries.scope.series import SiteScope, rows_of_series, sites_in
from seasift.schemas.hourly import HourlyQuery, HourView, Light
from seasift.schemas.paging import Page

_NO_CONCLUSION = (
    "Noise and vessels hide whistles and clicks, so fewer detections beside them need not mean that animals left. "
    "Seasift draws no conclusion about avoidance."
)


def list_hourly(session: Session, query: HourlyQuery) -> Page[HourView]:
    return stream_hourly(session, query).page(query.limit)


def stream_hourly(session: Session, query: HourlyQuery) -> RowStream[HourView]:
    scope = resolve(session, query)
    either = [list(TOOTHED_WHALES)] if set(TOOTHED_WHALES) <= set(scope.classes) else []
    groups = [*([name] for name in scope.classes), *either]

    def rows_from(site: SiteScope, time_us: int) -> Iterator[tuple[int, HourView]]:
        provenance = site.provenance(scope.classes)
        position, band = position_of(site), broadband_of(session, site, query)
        n_bins, gap_us = min(query.limit, 24 * DAYS_AT_ONCE), unlisted_gap_us(Bin.HOUR)
        for batches in presence_batches(
            session, site, query, groups, Bin.HOUR, from_us=time_us, n_bins=n_bins, gap_us=gap_us
        ):
            edges = batches[0].days.edges(Bin.HOUR)
            lights = light_at(edges[:-1] + HOUR_US // 2, position) if position else None
            covariates = covariates_of(session, site, scope.classes, band, edges)
            for index, rows in rows_by_bin(site, batches, edges, Bin.HOUR, query.zone):
                hour = HourView(
                    site=site.site.name,
                    start=rows[0].start,
                    end=rows[0].end,
                    local_start=rows[0].local_start,
                    utc_offset_h=rows[0].utc_offset_h,
                    hour=local(edges[index], query.zone).hour,
                    light=None if lights is None else list(Light)[lights[index]],
                    # Of these rows, only the fields of BinPresence are written out.
                    classes=dict(zip(scope.classes, rows, strict=False)),
                    tonal_or_clicks=rows[-1] if either else None,
                    rule=rows[0].rule,
                    **vars(covariates[index]),
                    **vars(provenance),
                )
                yield int(edges[index]), hour

    sites = list(sites_in(session, scope, query, as_asked=True))
    notes = notes_on(session, scope, query, groups) + unlisted_gap_notes(session, sites, Bin.HOUR)
    return rows_of_series(sites, query, rows_from, [*notes, *quality_notes(session, sites), _NO_CONCLUSION])
