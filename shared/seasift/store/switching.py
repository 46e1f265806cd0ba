"""Changes which of a deployment's jobs is current, and a job's thresholds. Callers hold the registry's lock."""

from collections.abc import Collection, Iterable, Mapping

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from seasift.core.errors import InvalidInputError
from seasift.store.catalogue import describe_model
from seasift.store.tables import Deployment, Job, Rescoring

_MAX_EARLIER = 3  # thresholds of a class that the page offers to go back to


def make_current(session: Session, job: Job) -> None:
    drop_switches(session, job.deployment)
    if former := job.deployment.current_job:
        former.current = former.takes_new_files = False
        session.flush()  # an index allows one current job at any moment
    job.current = job.takes_new_files = True


def drop_switches(session: Session, deployment: Deployment) -> None:
    """The user's latest choice of model stands, so no job that is being rescored takes over later."""
    jobs = select(Job.id).filter_by(deployment_id=deployment.id)
    session.execute(update(Rescoring).where(Rescoring.job_id.in_(jobs)).values(switch=False))


def check_classes(given: Iterable[str], known: Collection[str]) -> None:
    if unknown := [name for name in given if name.casefold() not in map(str.casefold, known)]:
        raise InvalidInputError(f"Unknown class {unknown[0]!r}. Known classes: {', '.join(known)}.")


def apply_thresholds(job: Job, given: Mapping[str, float | None]) -> None:
    check_classes(given, job.thresholds)
    names = {name.casefold(): name for name in job.thresholds}
    defaults = describe_model(job.model).thresholds
    wanted = {names[name.casefold()]: value for name, value in given.items()}
    thresholds = job.thresholds | {name: defaults[name] if value is None else value for name, value in wanted.items()}
    if thresholds != job.thresholds:
        job.earlier_thresholds = {
            name: _earlier(job, name, besides=(value, defaults[name])) for name, value in thresholds.items()
        }
        job.thresholds = thresholds
        job.deployment.revision += 1


def _earlier(job: Job, name: str, besides: Collection[float]) -> list[float]:
    used = job.thresholds[name], *(job.earlier_thresholds or {}).get(name, ())  # None until a new job is flushed
    return [each for each in used if each not in besides][:_MAX_EARLIER]
