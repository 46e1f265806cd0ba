"""Fill the report's template. Scripts, styles and data all go into the one file."""

from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from itertools import groupby, product
from typing import Any, TypeVar

from seasift.deployments.registry import Roots
from seasift.errors import InvalidInputError
from seasift.exports.about import describe, require_unchanged
from seasift.findings.calendar import Bin, local
from seasift.findings.notes import no_effort
from seasift.findings.scope import Scope, resolve
from seasift.findings.series import sites_in
from seasift.levels.statistics import LevelView
from seasift.masking.prober import FRAMES_PER_PROBE
from seasift.presence.bins import PresenceView
from seasift.presence.light import Light
from seasift.presence.survey import TOOTHED_WHALES, UNVALIDATED
from seasift.report import figures
from seasift.report.content import ReportQuery, SiteContent, gather
from seasift.report.examples import examples_of
from seasift.report.rendering import render
from seasift.store.catalogue import card_of, model_id
from seasift.store.database import Database

Timed = TypeVar("Timed", PresenceView, LevelView)

_MOST_DAYS_A_PANEL = 400


def export_report(database: Database, query: ReportQuery, roots: Roots) -> Iterator[bytes]:
    with database() as session:
        scope, about = resolve(session, query), describe(session, query)
        sites = list(sites_in(session, scope, query))
        notes = scope.notes + no_effort(
            session, list(scope.jobs.values()), scope.classes, query.start, query.end, but=()
        )
    if not sites:
        raise InvalidInputError(" ".join(["There is no dated recording to report on there.", *notes]))
    groups = _groups(scope)
    sections = [
        _section(database, scope, gather(database, site, query, groups), query, groups, roots) for site in sites
    ]
    require_unchanged(database, query, about)

    models = dict.fromkeys(job.model for site in sites for job in site.jobs)
    page = render(
        "report.html",
        query=query,
        notes=notes,
        sections=sorted(sections, key=lambda section: section["content"].scope.site.key),
        labels=[",".join(group) for group in groups],
        months=sorted({each.local_start[:7] for section in sections for each in section["content"].months}),
        lights=list(reversed(Light)),
        cards={model_id(model): card_of(model) for model in models},
        rules={kind: query.rule.in_full(scope.classes, kind) for kind in Bin},
        unvalidated=UNVALIDATED,
        frames_per_probe=FRAMES_PER_PROBE,
        about=about,
    )
    return iter([page])


def _groups(scope: Scope) -> list[list[str]]:
    either = [name for name in TOOTHED_WHALES if name in scope.classes]
    return [*([either] if len(either) > 1 else []), *([name] for name in scope.classes)]


def _section(
    database: Database, scope: Scope, content: SiteContent, query: ReportQuery, groups: list[list[str]], roots: Roots
) -> dict[str, Any]:
    site, zone = content.scope, query.zone
    first, last = local(site.start_us, zone).date(), local(site.end_us - 1, zone).date()
    dates = [first + timedelta(days=count) for count in range((last - first).days + 1)]
    # Past a year or so a day is thinner than a pixel, and a lone detection would vanish.
    panels = (
        [dates]
        if len(dates) <= _MOST_DAYS_A_PANEL
        else [list(each) for _, each in groupby(dates, lambda day: day.year)]
    )

    def within(rows: Sequence[Timed], panel: list[date]) -> list[Timed]:
        return [each for each in rows if panel[0] <= each.start.astimezone(zone).date() <= panel[-1]]

    presence: dict[str, list[tuple[str, figures.Figure, figures.Figure]]] = {}
    for label, panel in product(map(",".join, groups), panels):
        hours, days = (
            [each for each in within(rows, panel) if each.class_name == label] for rows in (content.hours, content.days)
        )
        if hours:
            drawn = figures.presence_map(hours, panel, zone, content.position), figures.daily_presence(days, panel)
            presence.setdefault(label, []).append((str(panel[0].year) if len(panels) > 1 else "", *drawn))
    spectra, series = _by_pool(content.spectrum), _by_pool(content.level_series)
    return {
        "content": content,
        "first": first,
        "last": last,
        "presence": presence,
        "months": {(each.class_name, each.local_start[:7]): each for each in content.months},
        "levels": [
            (
                {each.statistic: each for each in rows},
                figures.level_spectrum(rows),
                [
                    figures.long_term_spectrogram(part, rows, zone)
                    for panel in panels
                    if (part := within(series[pool], panel))
                ],
            )
            for pool, rows in spectra.items()
        ],
        "examples": {
            name: [
                (example, example.spectrogram and figures.example_spectrogram(example.spectrogram))
                for example in examples_of(database, scope, site, name, roots)
            ]
            for name in scope.classes
        },
    }


def _by_pool(rows: Sequence[LevelView]) -> dict[int | None, list[LevelView]]:
    pools: dict[int | None, list[LevelView]] = {}
    for row in rows:
        pools.setdefault(row.deployment, []).append(row)
    return pools
