"""What an export rests on: models, thresholds, settings, the question, and the notes on its limits."""

from importlib.metadata import version
from typing import Any

from sqlalchemy.orm import Session

from seasift.queries.scope.resolving import Scope, resolve
from seasift.queries.validation.status import validation_note
from seasift.schemas.deployments import DeploymentSettings, channel_label
from seasift.schemas.filters import Filters
from seasift.store.catalogue import card_of, model_id
from seasift.store.registry import applied_settings_of, applied_thresholds_of, settings_of
from seasift.store.tables import Job

About = dict[str, Any]

_MAX_CURVE_POINTS = 50


def describe(session: Session, query: Filters) -> About:
    scope = resolve(session, query)
    return {
        "seasift": version("seasift"),
        "query": query.model_dump(mode="json", by_alias=True, exclude={"limit", "cursor"}, exclude_none=True),
        "notes": [validation_note(scope.validations), *scope.notes],
        "models": {
            model_id(model): {"sha256": model.sha256}
            | card_of(model).model_dump(mode="json", include={"name", "frame_s", "hop_s"})
            for model in dict.fromkeys(job.model for job in scope.jobs.values())
        },
        "deployments": _deployments(scope),
    }


def with_notes(about: About, notes: list[str]) -> About:
    return about | {"notes": list(dict.fromkeys([*notes, *about["notes"]]))}


def settings_behind(job: Job) -> DeploymentSettings:
    """Return the settings that a job's results follow. A new channel or gain applies at once, as another job."""
    input_config = settings_of(job.deployment).model_dump(include={"channel", "model_gain_db"})
    return applied_settings_of(job.deployment).model_copy(update=input_config)


def _deployments(scope: Scope) -> list[About]:
    return [
        {
            "id": job.deployment_id,
            "site": job.deployment.site.name,
            "source": job.deployment.source,
            "model": model_id(job.model),
            "thresholds": applied_thresholds_of(job),
            **_briefly(settings_behind(job).behind_results(exclude_defaults=True)),
            "channel": channel_label(job.channel),
            "revision": job.deployment.applied_revision,
        }
        for job in scope.jobs.values()
    ]


def _briefly(settings: About) -> About:
    """A long calibration curve would crowd all else out of a cell, so only its ends and its length are given."""
    curve = (settings.get("calibration") or {}).get("curve") or []
    if len(curve) > _MAX_CURVE_POINTS:
        settings["calibration"]["curve"] = {"n_points": len(curve), "first": curve[0], "last": curve[-1]}
    return settings
