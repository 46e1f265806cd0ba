"""Finds the jobs that have a class at a site, the random sample of them, and the frames that it must pass over."""

from collections import defaultdict

import numpy as np
from sqlalchemy import Select, func, select
from sqlalchemy.orm import Session

from seasift.acoustics.codes.rescoring import is_same_class
from seasift.core.errors import InvalidInputError
from seasift.core.spans import Spans
from seasift.queries.scope.resolving import resolve
from seasift.queries.scope.site_names import find_site
from seasift.queries.validation.sample_answers import covered_jobs, moved_jobs, sampled_jobs
from seasift.schemas.filters import ClassFilters
from seasift.schemas.reviews import OneClass
from seasift.store.catalogue import card_of
from seasift.store.codes import original_sha256
from seasift.store.tables import Adaptation, Job, Recording, Review, Sample
from seasift.store.verdicts import SampleRange, active_reviews, sample_range_of


def current_sample(session: Session, jobs: list[Job], name: str) -> Sample | None:
    """Return the latest sample that was drawn from these jobs' scores alone, but for any that moved away."""
    of_sites = Sample.class_name == name, Sample.site_id.in_({job.deployment.site_id for job in jobs})
    samples = session.scalars(select(Sample).where(*of_sites).order_by(Sample.id.desc())).all()
    for each in samples:
        if 0 < len(covered_jobs(session, each, jobs)) == len(each.job_ids) - len(moved_jobs(session, each)):
            return each
    return None


def same_scorer(name: str, first: Job, second: Job) -> bool:
    """Models that differ only in other classes, as when one deployment lacks a taught class, score this one alike."""
    return first.model_id == second.model_id or (
        original_sha256(first.model) == original_sha256(second.model)
        and is_same_class(name, card_of(first.model), card_of(second.model))
    )


def scored_as_sampled(session: Session, sample: Sample, jobs: list[Job]) -> list[Job]:
    """Those of the jobs whose model scores the class as the sample's did. A threshold from it is for them alone."""
    sampled = sampled_jobs(session, sample)
    return [job for job in jobs if any(same_scorer(sample.class_name, each, job) for each in sampled)]


def jobs_with_class(session: Session, query: OneClass) -> tuple[list[Job], str]:
    """The site's current jobs that have the class, and its name as they spell it."""
    by_class = jobs_by_class(session, query)
    if len(by_class) != 1:
        raise InvalidInputError("Review one class at a time.")
    ((name, jobs),) = by_class.items()
    return jobs, name


def jobs_by_class(session: Session, query: OneClass) -> dict[str, list[Job]]:
    """The same for each of several classes, given with commas."""
    site = find_site(session, query.site)
    scope = resolve(session, ClassFilters.model_validate({"site": site.name, "class": [query.class_name]}))
    return {name: [job for job in scope.jobs.values() if name in scope.classes_of(job)] for name in scope.classes}


def frames_that_taught(session: Session, job: Job, name: str) -> dict[int, Spans]:
    """By recording, the samples that the job's head for this class may have learned from."""
    card = card_of(job.model)
    made_at = session.scalar(select(func.min(Adaptation.made_at)).filter_by(model_id=job.model_id))
    if not (made_at and (card.classes[card.class_names.index(name)].head or card.has_embedding_heads)):
        return {}
    earlier = Recording.deployment_id == job.deployment_id, Review.class_name == name, Review.reviewed_at <= made_at
    ranges = list(map(sample_range_of, session.scalars(active_reviews(*earlier))))
    for taught in session.scalars(taught_as(name).where(Adaptation.made_at <= made_at)):
        ranges += [SampleRange(*each) for each in taught.test["examples"]]
    bounds = defaultdict(list)
    for each in sorted(ranges):
        bounds[each.recording_id].append((each.first_sample, each.first_sample + each.n_samples))
    return {recording_id: Spans.union_of(*np.array(each).T) for recording_id, each in bounds.items()}


def taught_as(name: str) -> Select[Adaptation]:
    """Select the adaptations that came of teaching this class."""
    return select(Adaptation).where(Adaptation.test["taught"].astext == name)
