"""Which deployments use an earlier default model, and how far each has come towards the one in this package."""

from sqlalchemy import select
from sqlalchemy.orm import Session, joinedload

from seasift.acoustics.models.files import default_sha256, superseded_defaults
from seasift.queries.job_status import describe_job, describe_jobs
from seasift.schemas.jobs import JobState, JobView
from seasift.schemas.models import NewerDefault
from seasift.store.catalogue import card_of, describe_model, model_id, model_title, packaged_model
from seasift.store.registry import job_for, site_key
from seasift.store.tables import Deployment, Job, Site, StoredModel

_CURRENT_JOBS = select(Job).join(Deployment).join(Site).where(Job.current).order_by(Job.deployment_id)


def is_outdated(model: StoredModel) -> bool:
    """Whether it is an earlier default, or was adapted from one."""
    return (card_of(model).parent or model.sha256) in superseded_defaults()


def newer_default(session: Session, current: Job) -> NewerDefault | None:
    if not is_outdated(current.model):
        return None
    model = packaged_model(session)
    job = job_for(current.deployment, model)
    state, notes = None, []
    if card_of(current.model).parent:
        notes.append("What its model was taught stays behind. The reviews carry over: adapt again after the switch.")
    if current.thresholds != describe_model(current.model).thresholds:
        notes.append("The thresholds that you set stay with its present model, since the newer one scores differently.")
    if job:
        before, after = describe_jobs(session, [current, job])
        state = after.state
        if state == JobState.DONE and after.files.done < before.files.done:
            notes.append(
                f"The newer model could analyse only {after.files.done:,} of its {before.files.done:,} files. "
                "The rest would be no effort."
            )
    return NewerDefault(
        model=model_id(model), name=card_of(model).name, job=job.id if job else None, state=state, notes=notes
    )


def current_jobs(session: Session, site: str | None, *, with_others: bool = False) -> list[Job]:
    """Return the current jobs of one site, or of all. `with_others` loads their deployments' other jobs too."""
    jobs = _CURRENT_JOBS.where(Site.key == site_key(site)) if site else _CURRENT_JOBS
    if with_others:
        jobs = jobs.options(joinedload(Job.deployment).selectinload(Deployment.jobs))
    return list(session.scalars(jobs))


def adapted_model_of(session: Session, site: str) -> StoredModel | None:
    """The adapted or taught model that all the site's deployments use, if there is one. A new deployment gets it."""
    in_use = _CURRENT_JOBS.where(Site.key == site_key(site)).with_only_columns(Job.model_id).order_by(None)
    models = session.scalars(select(StoredModel).where(StoredModel.id.in_(in_use)).limit(2)).all()
    return models[0] if len(models) == 1 and card_of(models[0]).parent else None


def rollback_job(session: Session, current: Job) -> JobView | None:
    """For a deployment on the packaged default, the latest outdated job that is done, or soon will be."""
    if current.model.sha256 != default_sha256():
        return None
    deployment = current.deployment
    earlier = (job for job in deployment.jobs if is_outdated(job.model) and job is job_for(deployment, job.model))
    views = (describe_job(session, job) for job in sorted(earlier, key=lambda job: job.posted_at, reverse=True))
    return next((view for view in views if view.is_active or view.state == JobState.DONE), None)


def mixed_models(session: Session, site: str, model: StoredModel) -> list[str]:
    """A warning, if `model` as a deployment's current one differs from another's at that site."""
    others = dict.fromkeys(job.model for job in current_jobs(session, site) if job.model.sha256 != model.sha256)
    if not others:
        return []
    name, *rest = map(model_title, (model, *others))
    return [
        f"This deployment's model is {name}, but others at {site} use {', '.join(rest)}. A change between them may "
        "come from the model and not from the sea. Run one model on them all, and switch to it."
    ]
