"""One row an hour with every class and the noise levels side by side, ready for a statistical model."""

from collections.abc import Iterator

from sqlalchemy.orm import Session

from seasift.core.bins import Bin
from seasift.core.calendar import local
from seasift.core.spans import HOUR_US
from seasift.queries.levels.minutes import DAYS_AT_ONCE
from seasift.queries.levels.statistics import broadband_of
from seasift.queries.presence.batches import TOOTHED_WHALES, notes_on, presence_batches
from seasift.queries.presence.bins import periods, presence_of_bins
from seasift.queries.presence.hourly_covariates import covariates_of
from seasift.queries.presence.light import light_at, position_of
from seasift.queries.presence.rule import Rule
from seasift.queries.scope.recorded import unlisted_gap_notes, unlisted_gap_us
from seasift.queries.scope.resolving import resolve
from seasift.queries.scope.series import SiteScope, page_of_series, sites_in
from seasift.schemas.hourly import HourlyQuery, HourView, Light
from seasift.schemas.paging import Page

_NO_CONCLUSION = (
    "Noise and vessels hide whistles and clicks, so fewer detections beside them need not mean that animals left. "
    "Seasift draws no conclusion about avoidance."
)


def list_hourly(session: Session, query: HourlyQuery) -> Page[HourView]:
    scope = resolve(session, query)
    either = [list(TOOTHED_WHALES)] if set(TOOTHED_WHALES) <= set(scope.classes) else []
    groups = [*([name] for name in scope.classes), *either]

    def rows_from(site: SiteScope, time_us: int) -> Iterator[tuple[int, HourView]]:
        own = {"site": site.site.name, "rule": Rule(query.min_detected_s).brief} | site.stated(scope.classes)
        position, band = position_of(site), broadband_of(session, site, query)
        n_bins, gap_us = min(query.limit, 24 * DAYS_AT_ONCE), unlisted_gap_us(Bin.HOUR)
        for batches in presence_batches(
            session, site, query, groups, Bin.HOUR, from_us=time_us, n_bins=n_bins, gap_us=gap_us
        ):
            days = batches[0].days
            edges, readers = days.edges(Bin.HOUR), {batch.label: presence_of_bins(batch, Bin.HOUR) for batch in batches}
            period = periods(edges, query)
            lights = light_at(edges[:-1] + HOUR_US // 2, position) if position else None
            covariates = covariates_of(session, site, scope.classes, band, edges)
            for index in days.bins_in_period(edges):
                fields = own | period(index) | covariates[index]
                fields["hour"] = local(edges[index], query.zone).hour
                fields["light"] = None if lights is None else list(Light)[lights[index]]
                fields["classes"] = {name: readers[name](index) for name in scope.classes}
                fields["tonal_or_clicks"] = readers[",".join(TOOTHED_WHALES)](index) if either else None
                yield int(edges[index]), HourView.model_validate(fields)

    sites = list(sites_in(session, scope, query, as_asked=True))
    notes = notes_on(session, scope, query, groups) + unlisted_gap_notes(session, sites, Bin.HOUR)
    return page_of_series(sites, query, rows_from, [*notes, _NO_CONCLUSION])
