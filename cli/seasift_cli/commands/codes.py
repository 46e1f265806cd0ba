"""`seasift codes`: show which files have codes, and fetch the rest."""

from typing import Annotated

import typer

from seasift.schemas.codes import CodeCoverage
from seasift.schemas.fetches import FetchQuery
from seasift.services.codes import preview_codes, request_codes
from seasift.services.jobs.local_pool import usable_cores
from seasift_cli.connection import connect, settings_for
from seasift_cli.fetch_notes import FETCH_COLUMNS, code_notes, confirm_fetch, fetch_cells
from seasift_cli.follow import follow_unless_served
from seasift_cli.options import SiteFilter, Workers, Workspace
from seasift_cli.output import print_notes, print_table


def codes(
    site: SiteFilter = None,
    deployment: Annotated[int | None, typer.Option(help="A deployment's id.")] = None,
    yes: Annotated[bool, typer.Option("--yes", help="Fetch them without asking.")] = False,
    workers: Workers = None,
    workspace: Workspace = None,
) -> None:
    """Show which files have the codes that search needs, and what fetching the rest would take. Then ask."""
    settings, cores = settings_for(workspace), workers or usable_cores()
    filters = FetchQuery.model_validate({"site": site or [], "deployment": deployment}).as_filters()
    with connect(settings) as database:
        with database() as session:
            coverages = preview_codes(session, filters, workers=cores, link_mbit_s=settings.link_mbit_s)
        print_table(["site", "deployment", "with codes", "without", *FETCH_COLUMNS], map(_row, coverages))
        print_notes(note for each in coverages for note in code_notes(each))
        if not confirm_fetch(wanted := [each for each in coverages if each.files_to_fetch], cores, yes=yes):
            return
        with database.begin() as session:
            job_ids = [request_codes(session, each.deployment, None).id for each in wanted]
        follow_unless_served(database, settings, job_ids, workers)


def _row(each: CodeCoverage) -> list[object]:
    return [each.site, each.deployment, each.files_with_codes, each.files_without_codes, *fetch_cells(each)]
