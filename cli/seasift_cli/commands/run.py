"""`seasift run`: register a deployment and analyse it here."""

import shlex
from typing import Annotated, Any

import typer

from seasift.inputs.archive.opening import open_source
from seasift.queries.newer_default import current_jobs
from seasift.schemas.deployments import JobRequest
from seasift.services.deployments.registration import submit
from seasift.services.jobs.local_pool import usable_cores
from seasift.services.preview.preview import complete_request
from seasift.services.preview.preview import preview as make_preview
from seasift.services.preview.text import preview_lines
from seasift.store.catalogue import add_model, model_id
from seasift_cli.connection import connect, settings_for
from seasift_cli.fetch_notes import print_spectra_fetch
from seasift_cli.follow import follow
from seasift_cli.model_files import MODEL_HELP, check_model_file, is_file
from seasift_cli.newer_default import print_newer_defaults
from seasift_cli.options import Workers, Workspace, with_deployment_settings
from seasift_cli.output import out, print_lines


@with_deployment_settings
def run(
    source: Annotated[str, typer.Argument(help="A folder, s3://BUCKET/PREFIX/ or gs://BUCKET/PREFIX/.")],
    site: Annotated[str, typer.Option(help="The place where it was recorded.")],
    given: dict[str, Any],
    model: Annotated[str | None, typer.Option(help=MODEL_HELP)] = None,
    workers: Workers = None,
    preview: Annotated[bool, typer.Option("--preview", help="Only show what would be done.")] = False,
    workspace: Workspace = None,
) -> None:
    """Analyse a deployment on this machine's cores. Run it again to resume, or to take up new files."""
    settings = settings_for(workspace)
    request = JobRequest(site=site, source=source, **given)
    open_source(source, None).check()
    checked = check_model_file(model) if model and is_file(model) else None
    with connect(settings, create=True) as database:
        with database() as session:
            request.model = add_model(session, checked).sha256 if checked else model
            if preview:
                completed = complete_request(session, request, None)
                session.rollback()
                found = make_preview(
                    database, completed, workers=workers or usable_cores(), link_mbit_s=settings.link_mbit_s
                )
                print_lines(preview_lines(found))
                out.print("\nOnly listings and headers were read. Run it without --preview to analyse.")
                print_newer_defaults(session, settings, current_jobs(session, request.site))
                return
            job = submit(session, request, None)
            session.commit()
        if request.spectra:
            print_spectra_fetch(database, settings, job.deployment_id, workers)
        follow(database, settings, [job.id], workers)
    words = ["seasift", "detections", "--site", request.site]
    words += [] if job.current else ["--model", model_id(job.model)]
    words += ["--workspace", str(workspace)] if workspace else []
    out.print(f"\nList them with: {shlex.join(words)}")
