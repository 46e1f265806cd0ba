"""Say which deployments have a newer default model, with the commands that run it and switch to it."""

import shlex
from collections.abc import Sequence

from sqlalchemy.orm import Session

from seasift.core.settings import Settings
from seasift.queries.newer_default import is_outdated, newer_default
from seasift.schemas.cards import DEFAULT
from seasift.schemas.jobs import JobState
from seasift.store.catalogue import card_of
from seasift.store.tables import Job
from seasift_cli.output import print_notes

_MAX_NAMED = 12  # a site's moorings; a longer list would bury the answer


def print_newer_defaults(session: Session, settings: Settings, current_jobs: Sequence[Job]) -> None:
    outdated = [job for job in current_jobs if is_outdated(job.model)]
    print_notes(_advice(session, settings, job) for job in outdated[:_MAX_NAMED])
    if n_more := len(outdated[_MAX_NAMED:]):
        print_notes([f"And {n_more:,} more likewise. `seasift deployments show ID` gives the commands for each."])


def _advice(session: Session, settings: Settings, current: Job) -> str:
    newer, deployment, card = newer_default(session, current), current.deployment, card_of(current.model)
    assert newer is not None
    commands = [["deployments", "change", str(deployment.id), "--model", DEFAULT]]
    if newer.state == JobState.DONE:
        steps = f"The newer {newer.name} has been run on it. To switch:"
    else:
        commands.insert(0, ["run", deployment.source, "--site", deployment.site.name, "--model", DEFAULT])
        steps = (
            f"To finish job {newer.job} of the newer {newer.name}, and then switch:"
            if newer.job
            else f"To run the newer {newer.name} beside it, which reads the audio again, and then switch:"
        )
    if card.parent:
        commands.append(["adapt", "--site", deployment.site.name])
    where = ["--workspace", str(settings.workspace)] if "workspace" in settings.model_fields_set else []
    uses = f"{card.name}, adapted from an earlier default model" if card.parent else "an earlier default model"
    lines = [*(shlex.join(["seasift", *words, *where]) for words in commands), *newer.notes]
    return "\n  ".join([f"Deployment {deployment.id} uses {uses}. {steps}", *lines])
