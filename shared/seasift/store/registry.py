"""Look up registered deployments, their settings and their jobs."""

import unicodedata
from collections.abc import Sequence

from sqlalchemy import select
from sqlalchemy.orm import Session

from seasift.acoustics.codes.rescoring import is_same_class
from seasift.core.errors import NotFoundError
from seasift.inputs.archive.location import confine, normalise
from seasift.schemas.deployments import DeploymentSettings
from seasift.schemas.unusable import UnusablePart
from seasift.store.catalogue import card_of
from seasift.store.codes import original_sha256
from seasift.store.tables import Deployment, Job, Site, StoredModel

Roots = Sequence[str] | None


def site_key(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", name).casefold().split())


def settings_of(deployment: Deployment) -> DeploymentSettings:
    return DeploymentSettings.model_validate(deployment.settings)


def applied_settings_of(deployment: Deployment) -> DeploymentSettings:
    """The settings that the derived rows follow. Answers use these, since a change takes effect only at its scan."""
    return DeploymentSettings.model_validate(deployment.applied_settings or deployment.settings)


def applied_unusable_of(deployment: Deployment) -> list[UnusablePart]:
    """Every answer asks, and most deployments have none, so those skip the reading of their settings."""
    has_any = (deployment.applied_settings or deployment.settings).get("unusable")
    return applied_settings_of(deployment).unusable if has_any else []


def applied_thresholds_of(job: Job) -> dict[str, float]:
    return job.applied_thresholds or job.thresholds


def checked_source(source: str, roots: Roots) -> str:
    """Normalise a source, and refuse it if outside `roots`. None is for a user's command, which may read anything."""
    return normalise(source) if roots is None else confine(source, roots)


def get_deployment(session: Session, deployment_id: int) -> Deployment:
    if deployment := session.get(Deployment, deployment_id):
        return deployment
    raise NotFoundError(f"There is no deployment {deployment_id}.")


def find_deployment(session: Session, site: str, source: str) -> Deployment | None:
    return session.scalar(select(Deployment).join(Site).where(Site.key == site_key(site), Deployment.source == source))


def matches_settings(job: Job) -> bool:
    """Whether a job has its deployment's present channel and gain."""
    return settings_of(job.deployment).input_config(card_of(job.model)) == {
        "channel": job.channel,
        "gain_db": job.gain_db,
    }


def job_for(deployment: Deployment, model: StoredModel) -> Job | None:
    return next((job for job in deployment.jobs if job.model is model and matches_settings(job)), None)


def score_alike(first: Job, second: Job, class_name: str) -> bool:
    """Whether two jobs give a class the same scores: one model is the other with only other classes changed."""
    inputs = {(job.deployment_id, job.channel, job.gain_db, original_sha256(job.model)) for job in (first, second)}
    return first is second or (
        len(inputs) == 1 and is_same_class(class_name, card_of(first.model), card_of(second.model))
    )


def carried_thresholds(former: Job, job: Job) -> dict[str, float]:
    """The former job's thresholds, for the classes that the other leaves as they are."""
    return {name: value for name, value in former.thresholds.items() if score_alike(former, job, name)}
