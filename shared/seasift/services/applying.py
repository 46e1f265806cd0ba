"""Put an adapted or taught model to use from stored codes, having checked that no audio is needed."""

from collections.abc import Iterator, Sequence

from sqlalchemy.orm import Session

from seasift.core.errors import ConflictError
from seasift.queries.codes import coverage_of
from seasift.queries.rescoring import find_sources
from seasift.queries.scope.resolving import jobs_asked
from seasift.queries.scope.site_names import find_site
from seasift.schemas.adaptation import Application, ApplyRequest
from seasift.schemas.filters import Filters
from seasift.schemas.paging import Page
from seasift.services.rescoring import request_rescoring
from seasift.store.catalogue import card_of, find_model, model_id
from seasift.store.codes import original_sha256
from seasift.store.database import lock_registry
from seasift.store.registry import get_deployment, job_for
from seasift.store.tables import Job, Site, StoredModel


def apply_adaptation(session: Session, request: ApplyRequest) -> Page[Application]:
    """Have deployments scored by a stored model and switched to it, or refuse with nothing changed."""
    lock_registry(session)
    site, model, notes = find_site(session, request.site), find_model(session, request.model), list[str]()
    jobs, card = jobs_to_change(session, site, request.deployments), card_of(model)
    for job in jobs:
        notes += check_codes(session, site, job, model)
        if not (job_for(job.deployment, model) or find_sources(job.deployment, model)):
            raise ConflictError(
                f"{card.name} cannot be applied to deployment {job.deployment_id} from stored codes. "
                "Run the deployment with it, which reads the audio again."
            )
        if lost := [name for name in card_of(job.model).class_names if name not in card.class_names]:
            notes.append(f"Deployment {job.deployment_id} will no longer have {', '.join(lost)}: this model lacks it.")
    return Page(items=[switch_from_codes(session, job, model) for job in jobs], next=None, notes=notes)


def jobs_to_change(session: Session, site: Site, deployment_ids: Sequence[int]) -> list[Job]:
    """The current jobs of these deployments, or with none named, of all the site's."""
    jobs = [get_deployment(session, each).current_job for each in dict.fromkeys(deployment_ids)]
    return list(filter(None, jobs)) if jobs else jobs_asked(session, Filters(site=[site.name]))[0]


def check_codes(session: Session, site: Site, job: Job, model: StoredModel) -> Iterator[str]:
    """Refuse a job whose codes cannot serve heads that were fitted at `site` on this model; else yield notes on it."""
    deployment = f"Deployment {job.deployment_id}"
    if original_sha256(job.model) != original_sha256(model):
        raise ConflictError(
            f"{deployment} uses {card_of(job.model).name}, whose codes are not those of {card_of(model).name}. "
            "Run it with that model first, or leave it out."
        )
    coverage = coverage_of(session, job)
    if coverage.files_to_fetch > coverage.files_unreadable:
        raise ConflictError(
            f"{deployment} has {coverage.files_to_fetch:,} files with no codes. Fetch codes first, or leave it out."
        )
    if coverage.files_without_codes:
        yield f"{deployment} has {coverage.files_without_codes:,} files with no codes, whose audio is out of reach."
    if (other := job.deployment.site).id != site.id:
        yield f"It is untested at {other.name}. Review a random sample there before you rely on it."


def switch_from_codes(session: Session, job: Job, model: StoredModel) -> Application:
    return Application(
        deployment=job.deployment_id,
        job=request_rescoring(session, job.deployment_id, model, switch=True).id,
        model=model_id(model),
        name=card_of(model).name,
        previous_model=model_id(job.model),
    )
