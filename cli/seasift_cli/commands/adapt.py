"""`seasift adapt`: teach a site's model from its reviews."""

import shlex
from typing import Annotated

import typer

from seasift.queries.overview import describe_site
from seasift.queries.scope.site_names import find_site
from seasift.schemas.adaptation import AdaptRequest
from seasift.services.deployments.registration import rerun_request
from seasift.services.jobs.local_pool import usable_cores
from seasift.services.preview.preview import complete_request, preview
from seasift.services.preview.text import preview_lines
from seasift_cli.connection import connect, settings_for
from seasift_cli.options import Workspace
from seasift_cli.output import out, print_lines, print_notes, print_table
from seasift_cli.progress import stages


def adapt(
    site: Annotated[str, typer.Option(help="The site whose reviews it learns from.")],
    name: Annotated[str | None, typer.Option(help="Of the new model. Default: the site's, with a number.")] = None,
    workspace: Workspace = None,
) -> None:
    """Fit new heads on a site's reviews, store the new model, and test it against its parent. Nothing is rerun."""
    from seasift.services import adaptation

    settings, request = settings_for(workspace), AdaptRequest(site=site, name=name)
    with connect(settings) as database:
        with stages() as stage:
            made = adaptation.adapt(database, request, None, stage)
        out.print("On reviewed recordings that it had not learned from:")
        print_table(
            ["class", "yes", "no", "parent found", "parent false", "found", "false", "better"],
            ([*each.model_dump().values()] for each in made.classes),
        )
        print_notes(made.notes)
        verdict = "It is recommended." if made.recommended else "It is not clearly better, so it is not recommended."
        out.print(f"\n{made.name} is stored as {made.model}. {verdict}")
        with database() as session:
            deployments = describe_site(session, find_site(session, site)).deployments
        for each in deployments if made.recommended else ():
            with database() as session:
                intent = complete_request(session, *rerun_request(session, each, made.model, None))
            out.print(f"\nA rerun of deployment {each}:")
            lines = preview_lines(preview(intent, workers=usable_cores(), link_mbit_s=settings.link_mbit_s))
            print_lines(line for line in lines if line[0] in {"Hours", "To read", "Time"})
            where = ["--model", made.model, *(["--workspace", str(workspace)] if workspace else [])]
            out.print(f"  {shlex.join(['seasift', 'run', intent.source, '--site', made.site, *where])}")
            out.print(f"  {shlex.join(['seasift', 'deployments', 'change', str(each), *where])}")
