"""Whether a model has been reviewed at a site, which every finding says of itself."""

from collections.abc import Collection, Iterable
from enum import StrEnum

from sqlalchemy import exists, func, select
from sqlalchemy.orm import Session, aliased

from seasift.reviews.verdicts import IS_SUPERSEDED
from seasift.store.tables import Job, Queue, Recording, Review, Sample, SampledFrame, Verdict

LEAST_REVIEWS = 50  # of the random sample, or all of a smaller one


class Validation(StrEnum):
    UNVALIDATED = "unvalidated"
    REVIEWED = "reviewed"


def reviewed_classes(session: Session, jobs: Collection[Job]) -> set[str]:
    """The classes whose latest random sample was drawn from all these jobs of one site, and answered."""
    drawn = select(func.count()).where(SampledFrame.sample_id == Sample.id).correlate(Sample).scalar_subquery()
    answered = func.count(func.row(Review.recording_id, Review.first_sample).distinct())
    job_ids, later = [job.id for job in jobs], aliased(Sample)
    replaced = exists().where(
        later.id > Sample.id, later.class_name == Sample.class_name, later.job_ids.overlap(job_ids)
    )
    return set(
        session.scalars(
            select(Sample.class_name)
            .join(Review, (Review.sample_id == Sample.id) & (Review.queue == Queue.RANDOM))
            .join(Recording)
            .where(Sample.job_ids.contains(job_ids), ~replaced, ~IS_SUPERSEDED)
            .where(Review.answer != Verdict.UNSURE, Review.class_name == Sample.class_name)
            .group_by(Sample.id)
            .having(answered >= func.least(drawn, LEAST_REVIEWS))
        )
    )


def validation_note(session: Session, jobs: Iterable[Job], classes: Collection[str]) -> str:
    by_site: dict[str, list[Job]] = {}
    for job in jobs:
        by_site.setdefault(job.deployment.site.name, []).append(job)
    reviewed = {site: reviewed_classes(session, own) & set(classes) for site, own in by_site.items()}
    if not any(reviewed.values()):
        return "The model is unvalidated at this site: nobody has reviewed a random sample of its frames here."
    done = "; ".join(f"{', '.join(sorted(own))} at {site}" for site, own in reviewed.items() if own)
    rest = "" if all(own == set(classes) for own in reviewed.values()) else " For the rest the model is unvalidated."
    return f"A random sample has been reviewed for {done}: see its accuracy.{rest}"
