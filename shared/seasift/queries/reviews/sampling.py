"""Finds the jobs that have a class at a site, and the random sample that was drawn from them."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from seasift.core.errors import InvalidInputError
from seasift.queries.scope.resolving import resolve
from seasift.queries.scope.site_names import find_site
from seasift.schemas.filters import ClassFilters
from seasift.schemas.reviews import OneClass
from seasift.store.tables import Job, Sample


def current_sample(session: Session, jobs: list[Job], name: str) -> Sample | None:
    """Return the latest sample that was drawn from these jobs alone."""
    of_jobs = select(Sample).where(Sample.class_name == name, Sample.job_ids.contained_by([job.id for job in jobs]))
    return session.scalar(of_jobs.order_by(Sample.id.desc()).limit(1))


def jobs_with_class(session: Session, query: OneClass) -> tuple[list[Job], str]:
    """The site's current jobs that have the class, and its name as they spell it."""
    site = find_site(session, query.site)
    scope = resolve(session, ClassFilters.model_validate({"site": site.name, "class": [query.class_name]}))
    if len(scope.classes) != 1:
        raise InvalidInputError("Review one class at a time.")
    return [job for job in scope.jobs.values() if scope.classes_of(job)], scope.classes[0]
