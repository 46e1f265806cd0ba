"""`seasift codes`: show which files have codes, and fetch the rest."""

from typing import Annotated

import typer

from seasift.schemas.codes import CodeCoverage
from seasift.services.codes import preview_codes, request_codes
from seasift.store.database import Database
from seasift_cli.fetch_notes import code_notes
from seasift_cli.fetching import Fetching
from seasift_cli.options import SiteFilter, Workers, Workspace


def _request(database: Database, deployment_ids: list[int]) -> list[int]:
    with database.begin() as session:
        return [request_codes(session, each, None).id for each in deployment_ids]


_FETCHING = Fetching[CodeCoverage](
    preview_codes,
    {"with codes": lambda each: each.files_with_codes, "without": lambda each: each.files_without_codes},
    code_notes,
    _request,
)


def codes(
    site: SiteFilter = None,
    deployment: Annotated[int | None, typer.Option(help="A deployment's id.")] = None,
    yes: Annotated[bool, typer.Option("--yes", help="Fetch them without asking.")] = False,
    workers: Workers = None,
    workspace: Workspace = None,
) -> None:
    """Show which files have the codes that search needs, and what fetching the rest would take. Then ask."""
    _FETCHING.offer(site, deployment, workers, workspace, yes=yes)
