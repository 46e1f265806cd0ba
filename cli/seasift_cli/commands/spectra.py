"""`seasift spectra`: show which files have millidecade spectra, and fetch the rest."""

from typing import Annotated

import typer

from seasift.schemas.deployments import DeploymentChange
from seasift.schemas.spectra import SpectraCoverage
from seasift.services.deployments.changes import change
from seasift.services.spectra import preview_spectra
from seasift.store.database import Database
from seasift_cli.fetch_notes import spectra_notes
from seasift_cli.fetching import Fetching
from seasift_cli.options import SiteFilter, Workers, Workspace


def _request(database: Database, deployment_ids: list[int]) -> list[int]:
    return [change(database, each, DeploymentChange(spectra="millidecade"), None).id for each in deployment_ids]


_FETCHING = Fetching[SpectraCoverage](
    preview_spectra,
    {
        "setting": lambda each: "on" if each.switched_on else "off",
        "with spectra": lambda each: each.files_with_spectra,
        "without": lambda each: each.files_without_spectra,
    },
    spectra_notes,
    _request,
)


def spectra(
    site: SiteFilter = None,
    deployment: Annotated[int | None, typer.Option(help="A deployment's id.")] = None,
    yes: Annotated[bool, typer.Option("--yes", help="Turn them on and fetch them without asking.")] = False,
    workers: Workers = None,
    workspace: Workspace = None,
) -> None:
    """Show which files have millidecade spectra, and what fetching the rest would take. Then ask."""
    _FETCHING.offer(site, deployment, workers, workspace, yes=yes)
