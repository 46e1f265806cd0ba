"""One row an hour with every class and the noise levels side by side, ready for a statistical model."""

from collections.abc import Iterator

from pydantic import Field
from sqlalchemy.orm import Session

from seasift.core.calendar import Bin, local
from seasift.core.spans import HOUR_US
from seasift.queries.levels.minutes import DAYS_AT_ONCE
from seasift.queries.levels.statistics import Limits, broadband_of
from seasift.queries.presence.batches import TOOTHED_WHALES, Stated, SurveyQuery, notes_on, walk
from seasift.queries.presence.bins import Period, Verdict, periods, verdicts
from seasift.queries.presence.hourly_covariates import Covariates, covariates_of
from seasift.queries.presence.light import Light, light_at, position_of
from seasift.queries.recorded import unlisted_gap_notes, unlisted_gap_us
from seasift.queries.scope import OfSite, resolve
from seasift.queries.series import SiteScope, page_of_series, sites_in
from seasift.store.paging import Page, PageQuery

_NO_CONCLUSION = (
    "Noise and vessels hide whistles and clicks, so fewer detections beside them need not mean that animals left. "
    "Seasift draws no conclusion about avoidance."
)


class HourlyQuery(SurveyQuery, Limits, PageQuery):
    pass


class HourView(Stated, Covariates, Period, OfSite):
    hour: int = Field(description="Of the day, in the zone asked for.")
    light: Light | None = Field(description="At the half hour. Null if the site has no position.")
    classes: dict[str, Verdict]
    tonal_or_clicks: Verdict | None = Field(
        None, description="Toothed whales: either class, counted once. Null unless both are among the classes."
    )
    rule: str


def list_hourly(session: Session, query: HourlyQuery) -> Page[HourView]:
    scope = resolve(session, query)
    either = [list(TOOTHED_WHALES)] if set(TOOTHED_WHALES) <= set(scope.classes) else []
    groups = [*([name] for name in scope.classes), *either]

    def rows_from(site: SiteScope, time_us: int) -> Iterator[tuple[int, HourView]]:
        own = {"site": site.site.name, "rule": query.rule.brief} | site.stated(scope.classes)
        position, band = position_of(site), broadband_of(session, site, query)
        n_bins, gap_us = min(query.limit, 24 * DAYS_AT_ONCE), unlisted_gap_us(Bin.HOUR)
        for chunks in walk(session, site, query, groups, Bin.HOUR, from_us=time_us, n_bins=n_bins, gap_us=gap_us):
            days = chunks[0].days
            edges, readers = days.edges(Bin.HOUR), {chunk.label: verdicts(chunk, Bin.HOUR) for chunk in chunks}
            period = periods(edges, query)
            lights = light_at(edges[:-1] + HOUR_US // 2, position) if position else None
            covariates = covariates_of(session, site, scope.classes, band, edges)
            for index in days.wanted(edges):
                fields = own | period(index) | covariates[index]
                fields["hour"] = local(edges[index], query.zone).hour
                fields["light"] = None if lights is None else list(Light)[lights[index]]
                fields["classes"] = {name: readers[name](index) for name in scope.classes}
                fields["tonal_or_clicks"] = readers[",".join(TOOTHED_WHALES)](index) if either else None
                yield int(edges[index]), HourView.model_validate(fields)

    sites = list(sites_in(session, scope, query, as_asked=True))
    notes = notes_on(session, scope, query, groups) + unlisted_gap_notes(session, sites, Bin.HOUR)
    return page_of_series(sites, query, rows_from, [*notes, _NO_CONCLUSION])
