"""`seasift teach`: see how good a new class is, and apply it."""

from typing import Annotated

import typer
from sqlalchemy.orm import Session

from seasift.core.errors import InvalidInputError
from seasift.core.units import counted
from seasift.queries.scope.resolving import jobs_asked
from seasift.queries.teaching import teaching_round
from seasift.schemas.filters import Filters
from seasift.schemas.search import CLIP_PREFIX, MAX_EXAMPLES
from seasift.schemas.teaching import ClassState, TeachQuery, TeachRequest
from seasift.services.teaching import apply_class
from seasift_cli.applications import follow_applications
from seasift_cli.connection import connect, settings_for
from seasift_cli.examples import LIKE_HELP, example_named, split_offset
from seasift_cli.options import Workers, Workspace
from seasift_cli.output import out, print_notes, print_table


def teach(
    site: Annotated[str, typer.Option(help="The site whose answers it learns from.")],
    class_name: Annotated[str, typer.Option("--class", help="The new class, as it is named in the reviews.")],
    like: Annotated[list[str] | None, typer.Option(metavar="FILE", help=LIKE_HELP)] = None,
    min_rate_hz: Annotated[
        int | None, typer.Option(help="Slower audio is no effort. Default: as last stated, or from the yeses.")
    ] = None,
    limit: Annotated[int, typer.Option(help="How many frames to list for answering next.")] = 10,
    apply: Annotated[bool, typer.Option("--apply", help="Store the model, and apply it from stored codes.")] = False,
    deployment: Annotated[
        list[int] | None, typer.Option(help="To apply it to. May be repeated. Default: all of the site's.")
    ] = None,
    workers: Workers = None,
    workspace: Workspace = None,
) -> None:
    """Fit a new class on its reviews, show how good it is, and apply it. No audio is read."""
    if deployment and not apply:
        raise typer.BadParameter("--deployment goes with --apply.")
    settings, asked = settings_for(workspace), {"site": site, "class": class_name, "like": []}
    with connect(settings) as database:
        if like:
            with database() as session:
                asked["like"] = _example_names(session, site, like)
        if apply:
            request = TeachRequest.model_validate(asked | {"min_rate_hz": min_rate_hz, "deployments": deployment or []})
            with database.begin() as session:
                taught = apply_class(session, request)
            _print_state(taught)
            follow_applications(database, settings, taught.applications, taught.notes, workers)
            return
        query = TeachQuery.model_validate(asked | {"min_rate_hz": min_rate_hz, "limit": limit})
        with database() as session:
            found = teaching_round(session, query)
    _print_state(found)
    if found.frames:
        out.print(f"It would detect about {found.frames_detected:,} of the site's {found.frames:,} frames.")
    if found.items:
        out.print("\nAnswer these next, on the page or with POST /reviews:")
        rows = ([each.recording, each.file, each.offset_s, each.score] for each in found.items)
        print_table(["recording", "file", "offset_s", "score"], rows)
    print_notes(found.notes)
    if found.test:
        out.print("It is applied as it now is." if found.applied else "To apply it, add --apply.")


def _example_names(session: Session, site: str, given: list[str]) -> list[str]:
    if len(given) > MAX_EXAMPLES:
        raise InvalidInputError(f"Give at most {MAX_EXAMPLES} of --like.")
    jobs = [job for job in jobs_asked(session, Filters(site=[site]))[0] if job.projection_id]
    if not jobs:
        return []  # the fit says that there are no codes
    names = []
    for text in given:
        if text.startswith(CLIP_PREFIX) and "." not in text:
            names.append(text)
        else:
            example = example_named(session, jobs, *split_offset(text), None)
            print_notes(example.notes)
            names.append(example.name)
    return names


def _print_state(state: ClassState) -> None:
    examples = counted(state.examples, "example")
    out.print(f"{state.class_name} at {state.site}: {state.yes} yes, {state.no} no and {examples}.")
    if test := state.test:
        out.print(
            f"On recordings that it had not learned from, it found {test.found} of {test.positives} yes frames, and "
            f"mistook {test.false} of {test.negatives} no frames. It is {'good' if state.good else 'poor'}."
        )
    else:
        out.print(state.lacking)
    if state.min_rate_hz:
        out.print(f"Audio sampled at under {state.min_rate_hz:,} Hz is no effort for it.")
