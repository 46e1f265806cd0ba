"""Fill the report's template. Scripts, styles and data all go into the one file."""

from calendar import month_name
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from seasift.acoustics.masking.floors import QUIET_SHARE
from seasift.acoustics.masking.prober import FRAMES_PER_PROBE
from seasift.core.errors import InvalidInputError
from seasift.exports.about import describe
from seasift.exports.file_names import file_stem
from seasift.exports.report import figures
from seasift.exports.report.content import SiteContent, gather
from seasift.exports.report.examples import examples_of
from seasift.exports.report.noise import noise_of
from seasift.exports.report.panels import Panels
from seasift.exports.report.rendering import render
from seasift.queries.presence.batches import TOOTHED_WHALES
from seasift.queries.presence.masking import masking_notes
from seasift.queries.presence.rule import Rule
from seasift.queries.scope.notes import no_effort
from seasift.queries.scope.resolving import Scope, resolve
from seasift.queries.scope.series import sites_in
from seasift.queries.validation.status import MIN_PRECISION, validation_note
from seasift.schemas.exports import ReportQuery
from seasift.schemas.filters import Filters
from seasift.schemas.hourly import Light
from seasift.schemas.masking import LEVEL_RANGE_DB
from seasift.store.catalogue import card_of, model_id
from seasift.store.registry import Roots
from seasift.store.snapshot import Snapshot


def export_report(database: Snapshot, query: ReportQuery, roots: Roots) -> Iterator[bytes]:
    with database() as session:
        scope, about = resolve(session, query), describe(session, query)
        sites = list(sites_in(session, scope, query))
        notes = scope.notes + no_effort(session, list(scope.jobs.values()), scope.classes, query.start, query.end)
        validation = validation_note(scope.validations)
        masking = masking_notes(session, scope, query)
    if not sites:
        raise InvalidInputError(" ".join(["There is no dated recording to report on there.", *notes]))
    shown = {site.site.name for site in sites}
    left_out = sorted({job.deployment.site.name for job in scope.jobs.values()} - shown)
    notes += [f"{name} is left out: it has no dated recording in this period." for name in left_out]
    groups = _groups(scope)
    sections = [
        _section(database, scope, gather(database, scope, site, query, groups), query, groups, roots) for site in sites
    ]

    models = dict.fromkeys(job.model for site in sites for job in site.jobs)
    page = render(
        "report.html",
        query=query,
        rule=Rule(query.min_detected_s),
        notes=notes + masking,
        sections=sorted(sections, key=lambda section: section["content"].scope.site.key),
        labels=[",".join(group) for group in groups],
        months=sorted({each.local_start[:7] for section in sections for each in section["content"].months}),
        month_names=month_name,
        lights=list(reversed(Light)),
        cards={model_id(model): card_of(model) for model in models},
        validation=validation,
        min_precision=MIN_PRECISION,
        frames_per_probe=FRAMES_PER_PROBE,
        quiet_share=QUIET_SHARE,
        level_range_db=LEVEL_RANGE_DB,
        about=about,
    )
    return iter([page])


def _groups(scope: Scope) -> list[list[str]]:
    either = [name for name in TOOTHED_WHALES if name in scope.classes]
    return [*([either] if len(either) > 1 else []), *([name] for name in scope.classes)]


def _section(
    database: Snapshot, scope: Scope, content: SiteContent, query: ReportQuery, groups: list[list[str]], roots: Roots
) -> dict[str, Any]:
    site = content.scope
    panels, period = Panels(site, query.zone), query.model_dump(include={"timezone", "start", "end"})
    hours, days = (
        {label: [each for each in rows if each.class_name == label] for label in map(",".join, groups)}
        for rows in (content.hours, content.days)
    )
    return {
        "content": replace(content, hours=[]),  # drawn now, and too many to keep for every site
        "file_stem": file_stem(Filters.model_validate(period | {"site": site.site.name})),
        "first": panels.first,
        "last": panels.last,
        "presence": {label: panels.presence(hours[label], days[label]) for label in hours},
        "months": {(each.class_name, each.local_start[:7]): each for each in content.months},
        "levels": panels.levels(content.levels),
        "noise": noise_of(database, site, content.levels.shipping, query),
        "examples": {
            name: [
                (example, example.spectrogram and figures.example_spectrogram(example.spectrogram))
                for example in examples_of(database, scope, site, name, roots)
            ]
            for name in scope.classes
        },
    }
