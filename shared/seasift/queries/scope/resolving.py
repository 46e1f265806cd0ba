"""Which jobs and classes a question is about."""

from dataclasses import dataclass
from typing import NamedTuple

from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import Session

from seasift.acoustics.models.files import superseded_defaults
from seasift.core.errors import InvalidInputError
from seasift.queries.scope.notes import (
    in_period,
    incomplete_notes,
    low_rate_notes,
    mixed_model_notes,
    progress_of,
    unusable_notes,
)
from seasift.queries.scope.site_names import find_sites
from seasift.queries.validation.status import SiteValidation, failure_notes, validate_sites
from seasift.schemas.deployments import Channel, channel_label
from seasift.schemas.filters import ClassFilters, Filters
from seasift.schemas.states import FileState
from seasift.store.catalogue import card_of, find_model, is_default, model_id
from seasift.store.database import in_ids
from seasift.store.registry import matches_settings
from seasift.store.tables import Analysis, Deployment, Job, Recording

_JOBS = select(Job).join(Deployment).order_by(Job.deployment_id)
_JOBS_OF_SITES = _JOBS.where(in_ids(Deployment.site_id))


@dataclass(frozen=True)
class Scope:
    jobs: dict[int, Job]  # at most one for each deployment
    classes: list[str]
    completeness: list[str]  # what the answer covers and why it is partial, whatever the class
    class_notes: list[str]
    validations: dict[str, SiteValidation]  # by site name

    @property
    def notes(self) -> list[str]:
        return self.completeness + self.class_notes

    def classes_of(self, job: Job) -> list[str]:
        return [name for name in self.classes if name in job.thresholds]


class Origin(NamedTuple):
    """What each row of a list says of where it came from."""

    site: str
    deployment: int
    channel: Channel
    model: str


def origin_of(job: Job) -> Origin:
    return Origin(job.deployment.site.name, job.deployment_id, channel_label(job.channel), model_id(job.model))


def resolve(session: Session, filters: Filters) -> Scope:
    jobs, notes = jobs_asked(session, filters)
    classes = _known_classes(jobs, filters.classes_of_models() if isinstance(filters, ClassFilters) else [])
    progresses = [in_period(session, each, filters.start, filters.end) for each in progress_of(session, jobs)]
    validations = validate_sites(session, jobs, classes)
    class_notes = [*failure_notes(validations), *mixed_model_notes(jobs, classes), *low_rate_notes(progresses, classes)]
    completeness = filters.period_notes() + notes + incomplete_notes(progresses)
    completeness += unusable_notes(jobs, filters.start, filters.end)
    return Scope({job.id: job for job in jobs}, classes, completeness, class_notes, validations)


def jobs_asked(session: Session, filters: Filters) -> tuple[list[Job], list[str]]:
    """Return the jobs that a query is about, in order of deployment, and a note for each deployment without one."""
    ids = [site.id for site in find_sites(session, filters.sites)]
    candidates = (session.scalars(_JOBS_OF_SITES, {"ids": ids}) if ids else session.scalars(_JOBS)).all()
    jobs = [job for job in candidates if job.current]
    if filters.deployment:
        known = ", ".join(str(job.deployment_id) for job in jobs) or "none yet"
        jobs = [job for job in jobs if job.deployment_id == filters.deployment]
        if not jobs:
            raise InvalidInputError(f"Unknown deployment {filters.deployment}. Known deployments: {known}.")
    notes = []
    if filters.model:
        model = find_model(session, filters.model)
        # An upgrade brings a new default. What was asked of the earlier one is still answered, until that is run.
        earlier = superseded_defaults() if is_default(filters.model) else []
        wanted = {job.deployment_id for job in jobs}
        latest = {
            job.deployment_id: job
            for sha256 in (*earlier, model.sha256)
            for job in candidates
            if job.model.sha256 == sha256 and job.deployment_id in wanted and matches_settings(job)
        }
        jobs = [latest[each] for each in sorted(latest)]
        if not jobs:
            raise InvalidInputError(
                f"Model {model_id(model)} has not been run there. Run the deployment with it first."
            )
        left_out = wanted - {job.deployment_id for job in jobs}
        notes += [f"Deployment {each} is left out: this model has not been run on it." for each in sorted(left_out)]
        notes += [
            f"Deployment {job.deployment_id} answers with the earlier default model {model_id(job.model)}: the newer "
            "one has not been run on it."
            for job in jobs
            if job.model.sha256 in earlier
        ]
    return jobs, notes


def recordings_named(session: Session, file: str, scope: Scope) -> list[int]:
    deployments = [job.deployment_id for job in scope.jobs.values()]
    ids = session.scalars(select(Recording.id).where(Recording.deployment_id.in_(deployments), Recording.file == file))
    if found := list(ids):
        return found
    raise InvalidInputError(f"Unknown file {file!r}. Give its path within the source, as the recordings list it.")


def analysed_files(session: Session, scope: Scope, filters: Filters, file: str | None) -> list[ColumnElement[bool]]:
    """Return conditions on analyses and their recordings: done, and with audio in the period."""
    conditions = [Analysis.job_id.in_(scope.jobs), Analysis.state == FileState.DONE, Analysis.audio_end.is_not(None)]
    if file:
        conditions.append(Recording.id.in_(recordings_named(session, file, scope)))
    if filters.start:
        conditions.append(Analysis.audio_end > filters.start)
    if filters.end:
        conditions.append(Recording.sorts_at < filters.end)
    return conditions


def _known_classes(jobs: list[Job], asked: list[str]) -> list[str]:
    models = dict.fromkeys(job.model for job in jobs)
    known = {each.name.casefold(): each.name for model in models for each in card_of(model).classes}
    if unknown := [name for name in asked if name.casefold() not in known]:
        listed = ", ".join(known.values()) or "none yet"
        raise InvalidInputError(f"Unknown class {unknown[0]!r}. Known classes: {listed}.")
    return list(dict.fromkeys(known[name.casefold()] for name in asked or known))
