"""`seasift jobs`: list jobs, and pause, resume, cancel or retry one."""

from pathlib import Path

import typer

from seasift.queries.job_status import describe_job, list_jobs
from seasift.schemas.jobs import JobView
from seasift.schemas.paging import PageQuery
from seasift.services.jobs.control import ACTIONS
from seasift.store.paging import all_pages
from seasift_cli.connection import connect, settings_for
from seasift_cli.follow import follow_unless_served
from seasift_cli.options import Format, Id, OutputFormat, Workers, Workspace
from seasift_cli.output import out, print_pages

app = typer.Typer()


@app.callback(invoke_without_command=True)
def jobs(context: typer.Context, form: OutputFormat = Format.TABLE, workspace: Workspace = None) -> None:
    """List jobs; or pause, resume, cancel or retry one."""
    context.obj = workspace
    if context.invoked_subcommand:
        return
    with connect(settings_for(workspace)) as database:
        brief = "id site deployment model channel gain_db state files_* time_left_s waiting problem"
        print_pages(all_pages(database, list_jobs, PageQuery()), JobView, form, brief)


@app.command()
def pause(context: typer.Context, job: Id, workspace: Workspace = None) -> None:
    """Begin no more of its files."""
    _apply("pause", job, workspace or context.obj)


@app.command()
def cancel(context: typer.Context, job: Id, workspace: Workspace = None) -> None:
    """End it. Finished files keep their results."""
    _apply("cancel", job, workspace or context.obj)


@app.command()
def resume(context: typer.Context, job: Id, workers: Workers = None, workspace: Workspace = None) -> None:
    """Go on with a job that was paused, cancelled or interrupted."""
    _apply("resume", job, workspace or context.obj, workers)


@app.command()
def retry(context: typer.Context, job: Id, workers: Workers = None, workspace: Workspace = None) -> None:
    """Try its failed files again."""
    _apply("retry", job, workspace or context.obj, workers)


def _apply(action: str, job_id: int, workspace: Path | None, workers: int | None = None) -> None:
    settings = settings_for(workspace)
    with connect(settings) as database:
        with database.begin() as session:
            job = describe_job(session, ACTIONS[action](session, job_id))
        if job.is_active:
            follow_unless_served(database, settings, [job_id], workers)
        else:
            out.print(f"Job {job_id} is {job.state}.")
