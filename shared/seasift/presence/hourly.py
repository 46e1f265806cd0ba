"""One row an hour with every class and the noise level side by side, ready for a statistical model."""

from collections.abc import Iterator

from pydantic import Field
from sqlalchemy.orm import Session

from seasift.findings.calendar import Bin, local
from seasift.findings.recorded import unlisted_gap_notes, unlisted_gap_us
from seasift.findings.scope import OfSite, resolve
from seasift.findings.series import SiteScope, page_of_series, sites_in
from seasift.findings.spans import HOUR_US
from seasift.levels.minutes import DAYS_AT_ONCE, Minutes, read_minutes
from seasift.levels.statistics import Band, Limits, broadband_of, by_bin
from seasift.levels.summary import summarise
from seasift.paging import Page, PageQuery
from seasift.presence.bins import Period, Verdict, periods, verdicts
from seasift.presence.light import Light, light_at, position_of
from seasift.presence.survey import Stated, SurveyQuery, notes_on, walk

_NO_CONCLUSION = (
    "Noise and vessels hide whistles and clicks, so fewer detections beside them need not mean that animals left. "
    "Seasift draws no conclusion about avoidance."
)


class HourlyQuery(SurveyQuery, Limits, PageQuery):
    pass


class HourView(Stated, Period, OfSite):
    hour: int = Field(description="Of the day, in the zone asked for.")
    light: Light | None = Field(description="At the half hour. Null if the site has no position.")
    classes: dict[str, Verdict]
    level_db_re_1upa: float | None = Field(None, description="The broadband power mean of calibrated recorders.")
    level_dbfs: float | None = Field(None, description="The same without a calibration.")
    dbfs_deployment: int | None = Field(None, description="dBFS can be compared only within this deployment.")
    low_hz: float | None = None
    high_hz: float | None = None
    rule: str


def list_hourly(session: Session, query: HourlyQuery) -> Page[HourView]:
    scope = resolve(session, query)
    groups = [[name] for name in scope.classes]

    def rows_from(site: SiteScope, time_us: int) -> Iterator[tuple[int, HourView]]:
        own = {"site": site.site.name, "rule": query.rule.brief(scope.classes, Bin.HOUR)} | site.stated(scope.classes)
        position, band = position_of(site), broadband_of(session, site, query)
        n_bins, gap_us = min(query.limit, 24 * DAYS_AT_ONCE), unlisted_gap_us(Bin.HOUR)
        for chunks in walk(session, site, query, groups, Bin.HOUR, from_us=time_us, n_bins=n_bins, gap_us=gap_us):
            days = chunks[0].days
            edges, readers = days.edges(Bin.HOUR), {chunk.label: verdicts(chunk, Bin.HOUR) for chunk in chunks}
            period = periods(edges, query)
            lights = light_at(edges[:-1] + HOUR_US // 2, position) if position else None
            levels: dict[int, dict[str, float | None]] = {}
            for pool, minutes in read_minutes(session, site, days.start_us, days.end_us).items():
                for index, inside in by_bin(minutes, edges):
                    levels[index] = _level_fields(band, inside, pool.deployment) | levels.get(index, {})
            for index in days.wanted(edges):
                fields = own | period(index) | levels.get(index, {})
                fields["hour"] = local(edges[index], query.zone).hour
                fields["light"] = None if lights is None else list(Light)[lights[index]]
                fields["classes"] = {name: read(index) for name, read in readers.items()}
                yield int(edges[index]), HourView.model_validate(fields)

    sites = list(sites_in(session, scope, query, as_asked=True))
    notes = notes_on(session, scope, query, groups, Bin.HOUR) + unlisted_gap_notes(session, sites, Bin.HOUR)
    return page_of_series(sites, query, rows_from, [*notes, _NO_CONCLUSION])


def _level_fields(band: Band, minutes: Minutes, deployment: int | None) -> dict[str, float | None]:
    (level_db,) = summarise(band.power_in(minutes), minutes.measured_s, "mean")
    level = {"level_dbfs": level_db, "dbfs_deployment": deployment} if deployment else {"level_db_re_1upa": level_db}
    return level | {"low_hz": band.low_hz, "high_hz": band.high_hz}
