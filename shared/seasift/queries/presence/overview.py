"""All that the report and the page show of a site's presence, from one reading of its effort, detections and probes."""

from dataclasses import dataclass, replace

from sqlalchemy.orm import Session

from seasift.core.bins import Bin
from seasift.queries.presence.bins import batches_to_draw, rows_to_draw
from seasift.queries.presence.light import position_of
from seasift.queries.presence.patterns import PatternTotals
from seasift.queries.presence.rates import RateTotals
from seasift.queries.scope.series import SiteScope
from seasift.schemas.presence import PresenceFilters, PresenceView
from seasift.schemas.rates import PatternView, RateQuery, RateView


@dataclass(frozen=True)
class SitePresence:
    rates: list[RateView]
    daily_rates: list[RateView]
    months: list[PresenceView]
    days: list[PresenceView]
    hours: list[PresenceView]
    by_light: list[PatternView]  # empty without a position
    by_month: list[PatternView]  # empty unless several months of the year had effort


def site_presence(session: Session, site: SiteScope, query: PresenceFilters, groups: list[list[str]]) -> SitePresence:
    """Each row is the one that `presence`, `rates` or `patterns` would give."""
    rows: dict[Bin, list[PresenceView]] = {Bin.MONTH: [], Bin.DAY: [], Bin.HOUR: []}
    rates = {(kind, number): RateTotals(kind) for kind in (Bin.HOUR, Bin.DAY) for number in range(len(groups))}
    patterns = PatternTotals(site, query, ["month", "light"] if position_of(site) else ["month"])
    for batches in batches_to_draw(session, site, query, groups):
        for kind, drawn in rows.items():
            drawn += rows_to_draw(site, batches, query, kind)
        for (_, number), totals in rates.items():
            totals.add(batches[number])
        patterns.add(batches)
    # A group may have classes that only another site's model knows.
    known = [
        (number, ",".join(group), classes)
        for number, group in enumerate(groups)
        if (classes := [name for name in group if any(name in job.thresholds for job in site.jobs)])
    ]

    def rates_by(kind: Bin) -> list[RateView]:
        return [replace(rates[kind, n].view(site, classes, query), class_name=label) for n, label, classes in known]

    def pattern(by: str) -> list[PatternView]:
        return [
            replace(each, class_name=label) for n, label, classes in known for each in patterns.views(by, n, classes)
        ]

    months_of_year = {each.local_start[5:7] for each in rows[Bin.MONTH] if each.effort_s}
    return SitePresence(
        rates=rates_by(Bin.HOUR),
        daily_rates=rates_by(Bin.DAY),
        months=rows[Bin.MONTH],
        days=rows[Bin.DAY],
        hours=rows[Bin.HOUR],
        by_light=pattern("light") if position_of(site) else [],
        by_month=pattern("month") if len(months_of_year) > 1 else [],
    )


def group_presence(
    session: Session, site: SiteScope, query: RateQuery, classes: list[str]
) -> tuple[RateView, list[PresenceView], list[PresenceView]]:
    """Return one group's rate, and its hours and days to draw."""
    totals, hours, days = RateTotals(query.bin), [], []
    for batches in batches_to_draw(session, site, query, [classes]):
        totals.add(batches[0])
        hours += rows_to_draw(site, batches, query, Bin.HOUR)
        days += rows_to_draw(site, batches, query, Bin.DAY)
    return totals.view(site, classes, query), hours, days
