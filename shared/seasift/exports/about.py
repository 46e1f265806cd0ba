"""What an export rests on: models, thresholds, settings, the question, and what it must own up to."""

from importlib.metadata import version
from typing import Any

from sqlalchemy.orm import Session

from seasift.deployments.registry import settings_of
from seasift.deployments.request import channel_label
from seasift.errors import ConflictError
from seasift.findings.scope import Filters, Scope, resolve
from seasift.reviews.validation import validation_note
from seasift.store.catalogue import card_of, model_id
from seasift.store.database import Database

About = dict[str, Any]


def describe(session: Session, query: Filters) -> About:
    scope = resolve(session, query)
    return {
        "seasift": version("seasift"),
        "query": query.model_dump(mode="json", by_alias=True, exclude={"limit", "cursor"}, exclude_none=True),
        "notes": [validation_note(session, scope.jobs.values(), scope.classes), *scope.notes],
        "models": {
            model_id(model): {"sha256": model.sha256}
            | card_of(model).model_dump(mode="json", include={"name", "frame_s", "hop_s"})
            for model in dict.fromkeys(job.model for job in scope.jobs.values())
        },
        "deployments": _deployments(scope),
    }


def with_notes(about: About, notes: list[str]) -> About:
    return about | {"notes": list(dict.fromkeys([*notes, *about["notes"]]))}


def require_unchanged(database: Database, query: Filters, about: About) -> None:
    """An export is read a page at a time, so a change of settings on the way would mix old rows with new."""
    with database() as session:
        if _deployments(resolve(session, query)) != about["deployments"]:
            raise ConflictError("The deployments or their settings changed during the export. Run it again.")


def _deployments(scope: Scope) -> list[About]:
    return [
        {
            "id": job.deployment_id,
            "site": job.deployment.site.name,
            "source": job.deployment.source,
            "model": model_id(job.model),
            "thresholds": job.thresholds,
            **settings_of(job.deployment).model_dump(mode="json", exclude_defaults=True),
            "channel": channel_label(job.channel),
            "revision": job.deployment.applied_revision,
        }
        for job in scope.jobs.values()
    ]
