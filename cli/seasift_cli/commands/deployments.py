"""`seasift deployments`: list, show, change, import and delete them."""

from pathlib import Path
from typing import Annotated, Any

import typer

from seasift.queries.job_status import get_job
from seasift.queries.newer_default import current_jobs
from seasift.queries.overview import deployment_detail, list_deployments
from seasift.queries.scope.site_names import find_sites
from seasift.schemas.deployments import DeploymentChange, SiteChange
from seasift.schemas.overview import DeploymentQuery, DeploymentView
from seasift.services.deployments import changes, registration, sites
from seasift.store import registry
from seasift.store.paging import all_pages
from seasift.store.snapshot import snapshot_of
from seasift.store.tables import Recording
from seasift_cli.connection import connect, settings_for
from seasift_cli.fetch_notes import print_spectra_fetch
from seasift_cli.follow import follow_unless_served
from seasift_cli.newer_default import print_newer_defaults
from seasift_cli.options import Format, Id, OutputFormat, SiteFilter, Workers, Workspace, with_deployment_settings
from seasift_cli.output import out, print_pages

app = typer.Typer()

DeleteReviews = Annotated[bool, typer.Option("--delete-reviews", help="Delete the files' reviews with their results.")]


@app.callback(invoke_without_command=True)
def deployments(
    context: typer.Context, site: SiteFilter = None, form: OutputFormat = Format.TABLE, workspace: Workspace = None
) -> None:
    """List deployments; or show, change, import or delete them."""
    context.obj = workspace
    if context.invoked_subcommand:
        return
    settings = settings_for(workspace)
    with connect(settings) as database:
        brief = "id site source timezone channel in_water_* model"
        print_pages(
            all_pages(database, list_deployments, DeploymentQuery(site=site or [])), DeploymentView, form, brief
        )
        with database() as session:
            names = [each.name for each in find_sites(session, site or [])]
            jobs = (
                [job for name in names for job in current_jobs(session, name)] if names else current_jobs(session, None)
            )
            print_newer_defaults(session, settings, jobs)


@app.command()
def show(context: typer.Context, deployment: Id, workspace: Workspace = None) -> None:
    """Print its settings and totals as JSON."""
    settings = settings_for(workspace or context.obj)
    with connect(settings) as database, snapshot_of(database) as snapshot, snapshot() as session:
        detail = deployment_detail(session, deployment)
        out.print(detail.model_dump_json(indent=2))
        print_newer_defaults(session, settings, [get_job(session, detail.job)])


@app.command()
@with_deployment_settings
def change(
    context: typer.Context,
    deployment: Id,
    given: dict[str, Any],
    site: Annotated[str | None, typer.Option(help="Move it to this site, which may be a new one.")] = None,
    correct_site: Annotated[
        bool, typer.Option("--correct-site", help=DeploymentChange.model_fields["correct_site"].description)
    ] = False,
    source: Annotated[str | None, typer.Option(help="Where the same files lie now.")] = None,
    accept_missing: Annotated[
        bool, typer.Option("--accept-missing", help="Take the new source even if it lacks some of the files.")
    ] = False,
    analyse_again: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="Score edited files anew: a name, or a pattern with *."),
    ] = None,
    model: Annotated[str | None, typer.Option(help="Make this the current model; its job must be done.")] = None,
    forget_missing: Annotated[
        bool, typer.Option("--forget-missing", help="Delete the results of files that have left the source.")
    ] = False,
    delete_reviews: DeleteReviews = False,
    workers: Workers = None,
    workspace: Workspace = None,
) -> None:
    """Change its settings. Every answer is corrected from the stored scores."""
    request = DeploymentChange(
        site=site,
        correct_site=correct_site,
        source=source,
        accept_missing=accept_missing,
        analyse_again=analyse_again,
        model=model,
        forget_missing=forget_missing,
        delete_reviews=delete_reviews,
        **given,
    )
    settings = settings_for(workspace or context.obj)
    with connect(settings) as database:
        job = changes.change(database, deployment, request, None)
        if request.spectra:
            print_spectra_fetch(database, settings, deployment, workers)
        with database() as session:
            of_site = current_jobs(session, job.deployment.site.name) if correct_site else []
            corrected = [each.id for each in of_site if each.id != job.id and not each.deployment.is_up_to_date]
        follow_unless_served(database, settings, [job.id, *corrected], workers)


@app.command()
def rename_site(context: typer.Context, site: str, new_name: str, workspace: Workspace = None) -> None:
    """Rename a site. Its deployments, reviews, samples and adapted models follow."""
    request = SiteChange(name=new_name)
    with connect(settings_for(workspace or context.obj)) as database, database.begin() as session:
        sites.rename_site(session, site, request.name)
    out.print(f"The site is now named {request.name}.")


@app.command("import")
def import_sheet(
    context: typer.Context,
    sheet: Annotated[Path, typer.Argument(help="A CSV or xlsx file with a deployment in each row.")],
    workers: Workers = None,
    workspace: Workspace = None,
) -> None:
    """Register and analyse every row of a spreadsheet, or none if any has an error."""
    from seasift.inputs.deployment_sheet.reading import read_sheet
    from seasift.inputs.tables.grids import MAX_BYTES

    with sheet.open("rb") as file:
        rows = read_sheet(file.read(MAX_BYTES + 1), sheet.parent)
    settings = settings_for(workspace or context.obj)
    with connect(settings, create=True) as database:
        with database.begin() as session:
            jobs = registration.submit_all(session, rows, None)
        follow_unless_served(database, settings, [job.id for job in jobs], workers)


@app.command()
def delete(
    context: typer.Context,
    deployment: Id,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False,
    delete_reviews: DeleteReviews = False,
    workspace: Workspace = None,
) -> None:
    """Delete it with all its results. The audio is not touched."""
    with connect(settings_for(workspace or context.obj)) as database:
        with database() as session:
            found = registry.get_deployment(session, deployment)
            n_reviews = changes.count_reviews(session, Recording.deployment_id == deployment)
        if not yes:
            reviews = f" and {n_reviews:,} {'review' if n_reviews == 1 else 'reviews'}" if n_reviews else ""
            typer.confirm(f"Delete all results{reviews} of {found.source} at {found.site.name}?", abort=True)
            delete_reviews |= n_reviews > 0
        with database.begin() as session:
            changes.remove(session, deployment, delete_reviews=delete_reviews)
    out.print(f"Deployment {deployment} is deleted.")
