"""`seasift spectra`: show which files have millidecade spectra, and fetch the rest."""

from typing import Annotated

import typer

from seasift.schemas.deployments import DeploymentChange
from seasift.schemas.fetches import FetchQuery
from seasift.schemas.spectra import SpectraCoverage
from seasift.services.deployments.changes import change
from seasift.services.jobs.local_pool import usable_cores
from seasift.services.spectra import preview_spectra
from seasift_cli.connection import connect, settings_for
from seasift_cli.fetch_notes import FETCH_COLUMNS, confirm_fetch, fetch_cells, spectra_notes
from seasift_cli.follow import follow_unless_served
from seasift_cli.options import SiteFilter, Workers, Workspace
from seasift_cli.output import print_notes, print_table


def spectra(
    site: SiteFilter = None,
    deployment: Annotated[int | None, typer.Option(help="A deployment's id.")] = None,
    yes: Annotated[bool, typer.Option("--yes", help="Turn them on and fetch them without asking.")] = False,
    workers: Workers = None,
    workspace: Workspace = None,
) -> None:
    """Show which files have millidecade spectra, and what fetching the rest would take. Then ask."""
    settings, cores = settings_for(workspace), workers or usable_cores()
    filters = FetchQuery.model_validate({"site": site or [], "deployment": deployment}).as_filters()
    with connect(settings) as database:
        with database() as session:
            coverages = preview_spectra(session, filters, workers=cores, link_mbit_s=settings.link_mbit_s)
        print_table(["site", "deployment", "setting", "with spectra", "without", *FETCH_COLUMNS], map(_row, coverages))
        print_notes(note for each in coverages for note in spectra_notes(each))
        if confirm_fetch(wanted := [each for each in coverages if each.files_to_fetch], cores, yes=yes):
            jobs = [change(database, each.deployment, DeploymentChange(spectra="millidecade"), None) for each in wanted]
            follow_unless_served(database, settings, [job.id for job in jobs], workers)


def _row(each: SpectraCoverage) -> list[object]:
    counts = each.files_with_spectra, each.files_without_spectra
    return [each.site, each.deployment, "on" if each.switched_on else "off", *counts, *fetch_cells(each)]
