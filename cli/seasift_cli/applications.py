"""Show and follow the jobs that apply a model from stored codes."""

from collections.abc import Sequence

from seasift.core.settings import Settings
from seasift.schemas.adaptation import Application
from seasift.store.database import Database
from seasift_cli.follow import follow_unless_served
from seasift_cli.output import out, print_notes


def follow_applications(
    database: Database, settings: Settings, applications: Sequence[Application], notes: list[str], workers: int | None
) -> None:
    for each in applications:
        out.print(f"Deployment {each.deployment} gets the model {each.model} ({each.name}).")
        if each.model != each.previous_model:
            out.print(f"  To go back: seasift deployments change {each.deployment} --model {each.previous_model}")
    print_notes(notes)
    follow_unless_served(database, settings, [each.job for each in applications], workers)
