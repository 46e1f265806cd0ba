"""`seasift unusable`: list, add, change and remove a deployment's unusable periods and bands."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer
from sqlalchemy.orm import Session

from seasift.queries.overview import list_unusable
from seasift.schemas.unusable import PartRequest, UnusablePart
from seasift.services.deployments import unusable
from seasift.store.registry import get_deployment
from seasift_cli.connection import connect, settings_for
from seasift_cli.follow import follow_unless_served
from seasift_cli.options import Format, Id, OutputFormat, Workspace, with_query
from seasift_cli.output import out, print_pages

app = typer.Typer(no_args_is_help=True, help="Mark periods and bands to leave out, such as a service visit or strum.")

Part = Annotated[int, typer.Argument(min=1, max=2**31 - 1, help="Its id in `seasift unusable list`.")]
_PANEL = "The part"


@app.command("list")
def list_parts(deployment: Id, form: OutputFormat = Format.TABLE, workspace: Workspace = None) -> None:
    """List a deployment's unusable parts."""
    with connect(settings_for(workspace)) as database, database() as session:
        print_pages(iter([list_unusable(session, deployment)]), UnusablePart, form, "*")


def add(deployment: Id, query: PartRequest, workspace: Workspace = None) -> None:
    """Mark a period, a band, or a band for a period. No audio is read."""
    _apply("Added", deployment, workspace, lambda session: unusable.add_part(session, deployment, query))


def change(deployment: Id, part: Part, query: PartRequest, workspace: Workspace = None) -> None:
    """Change what is given. `none` clears a time or a frequency."""
    _apply("Changed", deployment, workspace, lambda session: unusable.change_part(session, deployment, part, query))


app.command()(with_query(add, PartRequest, _PANEL))
app.command()(with_query(change, PartRequest, _PANEL))


@app.command()
def remove(deployment: Id, part: Part, workspace: Workspace = None) -> None:
    """Remove a mark, so that what it left out counts again."""
    _apply("Removed", deployment, workspace, lambda session: unusable.remove_part(session, deployment, part))


def _apply(done: str, deployment: int, workspace: Path | None, edit: Callable[[Session], UnusablePart]) -> None:
    settings = settings_for(workspace)
    with connect(settings) as database:
        with database.begin() as session:
            part, job = edit(session), get_deployment(session, deployment).current_job
        out.print(f"{done} part {part.id}: {part.extent} ({part.reason}).")
        follow_unless_served(database, settings, [job.id] if job else [], None)
