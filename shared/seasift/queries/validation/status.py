"""What the random sample says of a model at a site: unvalidated, reviewed or failed. Every finding carries it."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass

from sqlalchemy import exists, select
from sqlalchemy.orm import Session

from seasift.queries.validation.estimates import precision_of
from seasift.queries.validation.sample_answers import covered_jobs, read_answers
from seasift.schemas.accuracy import Estimate
from seasift.schemas.states import Validation
from seasift.store.database import in_ids
from seasift.store.tables import Job, Review, Sample

MIN_REVIEWS = 50  # of the random sample, or all of a smaller one
MIN_PRECISION = 0.5  # under it, a detected frame is more often wrong than right

_SAMPLES = (
    select(Sample, exists().where(Review.sample_id == Sample.id))
    .where(in_ids(Sample.site_id))
    .order_by(Sample.id.desc())
)


@dataclass(frozen=True)
class ClassValidation:
    state: Validation = Validation.UNVALIDATED
    precision: Estimate | None = None
    n_reviewed: int = 0


@dataclass(frozen=True)
class SiteValidation:
    by_class: dict[str, ClassValidation]

    def failures(self, classes: Iterable[str] | None = None) -> dict[str, ClassValidation]:
        named = self.by_class.keys() if classes is None else set(classes)
        return {name: each for name, each in self.by_class.items() if name in named and each.state == Validation.FAILED}

    def state(self, classes: Collection[str]) -> Validation:
        """Return the state of several classes together, which is that of the worst."""
        if self.failures(classes):
            return Validation.FAILED
        states = {self.by_class[name].state for name in classes if name in self.by_class}
        return Validation.REVIEWED if states == {Validation.REVIEWED} else Validation.UNVALIDATED


def validate_sites(session: Session, jobs: Collection[Job], classes: Collection[str]) -> dict[str, SiteValidation]:
    """Return each site's validation by name, at the thresholds in use. With no reviews it costs one query."""
    site_ids = {job.deployment.site_id for job in jobs}
    samples = [(sample, has_answers) for sample, has_answers in session.execute(_SAMPLES, {"ids": site_ids})]
    by_site: dict[str, list[Job]] = {}
    for job in jobs:
        by_site.setdefault(job.deployment.site.name, []).append(job)
    return {
        site: SiteValidation(
            {
                name: _validate(session, name, with_class, samples)
                for name in classes
                if (with_class := [job for job in of_site if name in job.thresholds])
            }
        )
        for site, of_site in by_site.items()
    }


def _validate(session: Session, name: str, jobs: list[Job], samples: list[tuple[Sample, bool]]) -> ClassValidation:
    """A pass needs the latest sample, drawn from all the jobs. A failure stands until a later sample passes.

    So neither drawing anew nor adding a deployment clears a failure. `samples` are the latest first.
    """
    is_latest, not_passed = True, set(jobs)
    for sample, has_answers in samples:
        if (sample.site_id, sample.class_name) != (jobs[0].deployment.site_id, name):
            continue
        if not (covered := covered_jobs(session, sample, not_passed)):
            continue
        judged = _judge(session, sample, jobs) if has_answers else ClassValidation()
        if judged.state == Validation.FAILED:
            return judged
        if judged.state == Validation.REVIEWED:
            not_passed = not_passed.difference(covered)
            if is_latest and not not_passed:
                return judged
        is_latest = False
    return ClassValidation()


def _judge(session: Session, sample: Sample, jobs: list[Job]) -> ClassValidation:
    answers = read_answers(session, sample, jobs)
    n_reviewed = len(answers.reviewed.scores)
    if not n_reviewed:
        return ClassValidation()
    precision = precision_of(answers.reviewed, answers.thresholds)
    is_enough = n_reviewed >= min(answers.n_drawn, MIN_REVIEWS)
    if precision is None:  # either nothing is detected, or the threshold has been raised past every reviewed frame
        is_enough &= not answers.reviewed.may_hold_detected(answers.thresholds).any()
    elif (precision.value if is_enough else precision.high) < MIN_PRECISION:
        return ClassValidation(Validation.FAILED, precision, n_reviewed)
    return ClassValidation(Validation.REVIEWED if is_enough else Validation.UNVALIDATED, precision, n_reviewed)


def failure_notes(sites: Mapping[str, SiteValidation]) -> Iterator[str]:
    for site, validation in sites.items():
        for name, each in validation.failures().items():
            assert each.precision
            yield (
                f"The model failed validation for {name} at {site}: in a random sample of {each.n_reviewed} reviewed "
                f"frames its precision is {each.precision.value:.0%} (95% interval {each.precision.low:.0%} to "
                f"{each.precision.high:.0%}). Do not report these detections as presence: raise the threshold, adapt "
                "the model, or count only what a reviewer confirmed."
            )


def validation_note(sites: Mapping[str, SiteValidation]) -> str:
    """Summarise the states of validation. `failure_notes` give the figures."""

    def listed(state: Validation) -> str:
        named = {site: [name for name in each.by_class if each.state([name]) == state] for site, each in sites.items()}
        return "; ".join(f"{', '.join(names)} at {site}" for site, names in named.items() if names)

    failed, reviewed = listed(Validation.FAILED), listed(Validation.REVIEWED)
    if not (failed or reviewed):
        where = "these sites" if len(sites) > 1 else "this site"
        return f"The model is unvalidated at {where}: too few of its frames have been reviewed at random."
    sentences = [
        failed and f"The model failed validation for {failed}.",
        reviewed and f"A random sample has been reviewed for {reviewed}: see its accuracy.",
        listed(Validation.UNVALIDATED) and "For the rest the model is unvalidated.",
    ]
    return " ".join(filter(None, sentences))
