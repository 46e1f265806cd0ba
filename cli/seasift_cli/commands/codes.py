"""`seasift codes`: show which files have codes, and fetch the rest."""

import sys
from typing import Annotated

import typer
from rich.filesize import decimal as size

from seasift.core.units import duration
from seasift.schemas.codes import CodeCoverage, CodesQuery
from seasift.services.codes import preview_codes, request_codes
from seasift.services.jobs.local_pool import usable_cores
from seasift_cli.code_notes import code_notes
from seasift_cli.connection import connect, settings_for
from seasift_cli.follow import follow_unless_served
from seasift_cli.options import SiteFilter, Workers, Workspace
from seasift_cli.output import out, print_notes, print_table


def codes(
    site: SiteFilter = None,
    deployment: Annotated[int | None, typer.Option(help="A deployment's id.")] = None,
    yes: Annotated[bool, typer.Option("--yes", help="Fetch them without asking.")] = False,
    workers: Workers = None,
    workspace: Workspace = None,
) -> None:
    """Show which files have the codes that search needs, and what fetching the rest would take. Then ask."""
    settings, cores = settings_for(workspace), workers or usable_cores()
    filters = CodesQuery.model_validate({"site": site or [], "deployment": deployment}).as_filters()
    with connect(settings) as database:
        with database() as session:
            coverages = preview_codes(session, filters, workers=cores, link_mbit_s=settings.link_mbit_s)
        columns = ["site", "deployment", "with codes", "without", "to fetch", "to read", "to store", "time"]
        print_table(columns, map(_row, coverages))
        print_notes(note for each in coverages for note in code_notes(each))
        if not (wanted := [each for each in coverages if each.files_to_fetch]):
            out.print("There is nothing to fetch.")
            return
        out.print(_total(wanted, cores))
        if not (yes or (sys.stdin.isatty() and typer.confirm("Fetch them?"))):
            out.print("Nothing was fetched. To fetch them, add --yes.")
            return
        with database.begin() as session:
            job_ids = [request_codes(session, each.deployment, None).id for each in wanted]
        follow_unless_served(database, settings, job_ids, workers)


def _row(each: CodeCoverage) -> list[object]:
    counts = [each.site, each.deployment, each.files_with_codes, each.files_without_codes, each.files_to_fetch]
    if each.time is None:
        return counts
    return [*counts, size(each.bytes_to_read), size(each.bytes_to_store), duration(each.time.expected_s)]


def _total(wanted: list[CodeCoverage], cores: int) -> str:
    to_read, to_store = sum(each.bytes_to_read for each in wanted), sum(each.bytes_to_store for each in wanted)
    time_s = sum(each.time.expected_s for each in wanted if each.time)
    return (
        f"Fetching reads {size(to_read)} and stores {size(to_store)}. It should take about {duration(time_s)} on "
        f"{cores} {'core' if cores == 1 else 'cores'} like this machine's. Findings stay as they are."
    )
