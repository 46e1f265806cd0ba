"""`seasift adapt`: teach a site's model from its reviews."""

import logging
import shlex
import threading
import time
from typing import Annotated

import typer
from rich.progress import BarColumn, MofNCompleteColumn, Progress

from seasift.core.logs import start_logging
from seasift.core.settings import Settings
from seasift.queries.adaptations import poll_adaptation
from seasift.queries.codes import code_coverage
from seasift.schemas.adaptation import AdaptationView, AdaptRequest, ApplyRequest, HeadInput
from seasift.schemas.filters import Filters
from seasift.services.adaptation import request_adaptation
from seasift.services.applying import apply_adaptation
from seasift.services.deployments.registration import rerun_request
from seasift.services.jobs.kinds import ADAPTATIONS
from seasift.services.jobs.local_pool import usable_cores
from seasift.services.jobs.runner import Runner
from seasift.services.preview.preview import complete_request, preview
from seasift.services.preview.text import preview_lines
from seasift.store.database import Database
from seasift_cli.applications import follow_applications
from seasift_cli.connection import connect, settings_for
from seasift_cli.options import Workspace
from seasift_cli.output import err, out, print_lines, print_notes, print_table

_POLL_S = 0.2
_TITLES = {
    "waiting": "Waiting for its turn",
    "reading": "Reading the reviewed frames",
    "fitting": "Fitting and testing",
}


def adapt(
    site: Annotated[str, typer.Option(help="The site whose reviews it learns from.")],
    name: Annotated[str | None, typer.Option(help="Of the new model. Default: the site's, with a number.")] = None,
    heads: Annotated[
        HeadInput,
        typer.Option(help="What heads read. auto takes stored codes, unless the whole embedding is clearly better."),
    ] = "auto",
    apply: Annotated[
        str | None, typer.Option(metavar="MODEL", help="Fit nothing, but apply this adapted model from stored codes.")
    ] = None,
    workspace: Workspace = None,
) -> None:
    """Fit new heads on a site's reviews, store the new model, and test it against its parent. Nothing is rerun."""
    if apply and (name or heads != "auto"):
        raise typer.BadParameter("--apply takes a model that is made already, so it goes without --name and --heads.")
    settings, request = settings_for(workspace), AdaptRequest(site=site, name=name, heads=heads)
    with connect(settings) as database:
        if apply:
            with database.begin() as session:
                applied = apply_adaptation(session, ApplyRequest(site=site, model=apply))
            follow_applications(database, settings, applied.items, applied.notes, None)
            return
        made = _adapt_here(database, settings, request)
        out.print("On reviewed recordings that it had not learned from:")
        print_table(
            ["class", "yes", "no", "parent found", "parent false", "found", "false", "better"],
            ([*each.model_dump().values()] for each in made.classes),
        )
        print_notes(made.notes)
        verdict = "It is recommended." if made.recommended else "It is not clearly better, so it is not recommended."
        out.print(f"\n{made.name} is stored as {made.model}. {verdict}")
        if made.recommended:
            _offer(database, settings, made, ["--workspace", str(workspace)] if workspace else [])


def _offer(database: Database, settings: Settings, made: AdaptationView, workspace: list[str]) -> None:
    """Say how to put the model to use: from codes if all files have them, or else by a rerun."""
    with database() as session:
        coverages = code_coverage(session, Filters(site=[made.site]))
    if made.from_codes and not any(each.files_to_fetch > each.files_unreadable for each in coverages):
        out.print("\nTo apply it from stored codes, with no audio:")
        out.print(f"  {shlex.join(['seasift', 'adapt', '--site', made.site, '--apply', made.model, *workspace])}")
        return
    for each in coverages:
        with database() as session:
            intent = complete_request(session, *rerun_request(session, each.deployment, made.model, None))
        out.print(f"\nA rerun of deployment {each.deployment}:")
        lines = preview_lines(preview(database, intent, workers=usable_cores(), link_mbit_s=settings.link_mbit_s))
        print_lines(line for line in lines if line[0] in {"Hours", "To read", "Time"})
        where = ["--model", made.model, *workspace]
        out.print(f"  {shlex.join(['seasift', 'run', intent.source, '--site', made.site, *where])}")
        out.print(f"  {shlex.join(['seasift', 'deployments', 'change', str(each.deployment), *where])}")


def _adapt_here(database: Database, settings: Settings, request: AdaptRequest) -> AdaptationView:
    """Ask for the adaptation and show its progress. This process does the work, unless another has it already."""
    start_logging(settings, logging.ERROR)
    with database.begin() as session:
        run = request_adaptation(session, request, None)
    stop = threading.Event()
    runner, shown = Runner(database, settings, stop), None
    try:
        with Progress("{task.description}", BarColumn(), MofNCompleteColumn(), console=err, transient=True) as bars:
            bar = bars.add_task("", total=run.frames)
            while True:
                runner.work_once([ADAPTATIONS], run.site_id)
                with database() as session:
                    progress = poll_adaptation(session, run.id)
                if progress.adaptation:
                    return progress.adaptation
                title = _TITLES[progress.state]
                bars.update(bar, description=title, completed=progress.frames_read, total=progress.frames)
                if title != shown and not err.is_terminal:  # a log gets no bars
                    err.print(f"{title}: {progress.frames_read:,} of {progress.frames:,} frames are read.")
                shown = title
                time.sleep(_POLL_S)
    except KeyboardInterrupt:
        err.print("Stopped. The request is kept: run this again, or leave it to `seasift serve` or a worker.")
        raise typer.Exit(130) from None
    finally:
        stop.set()
        runner.close()
