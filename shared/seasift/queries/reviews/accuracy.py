"""How good a model is at a site, from the random sample alone, and how well reviewers agree."""

from collections import Counter
from collections.abc import Iterable, Iterator

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from seasift.core.errors import InvalidInputError
from seasift.queries.reviews.sampling import current_sample, scored_as_sampled
from seasift.queries.scope.resolving import resolve
from seasift.queries.validation.estimates import precision_and_recall, threshold_for
from seasift.queries.validation.sample_answers import read_answers
from seasift.queries.validation.status import MIN_REVIEWS
from seasift.schemas.accuracy import AccuracyQuery, AccuracyView
from seasift.schemas.paging import Page
from seasift.schemas.states import Queue, Validation, Verdict
from seasift.store.catalogue import model_id
from seasift.store.registry import applied_thresholds_of
from seasift.store.tables import Analysis, Job, Recording, Review, Sample, SampledFrame, Summary
from seasift.store.verdicts import active_reviews, latest_by_reviewer

_METHOD = (
    "Precision and recall are of frames, from the random sample alone, weighted by its strata, with 95% intervals."
)


def list_accuracy(session: Session, query: AccuracyQuery) -> Page[AccuracyView]:
    if query.start or query.end or query.deployment:
        raise InvalidInputError("A sample is of a whole site, so accuracy takes no deployment, start or end.")
    scope, items, notes = resolve(session, query), [], [_METHOD]
    for site in dict.fromkeys(job.deployment.site for job in scope.jobs.values()):
        for name in scope.classes:
            if jobs := [job for job in scope.jobs.values() if job.deployment.site is site and name in job.thresholds]:
                sample = current_sample(session, jobs, name)
                validation = scope.validations[site.name].state([name])
                items.append(view := _accuracy(session, jobs, name, sample, query.precision, validation))
                notes += _notes(session, jobs, sample, view) if sample else []
    return Page(items=items, next=None, notes=notes + scope.notes)


def _accuracy(
    session: Session, jobs: list[Job], name: str, sample: Sample | None, wanted: float, validation: Validation
) -> AccuracyView:
    thresholds = {job.deployment_id: applied_thresholds_of(job)[name] for job in jobs}
    here = (Recording.deployment_id.in_(thresholds), Review.class_name == name)
    pairs = _blind_pairs(session.scalars(active_reviews(*here)).all())
    observed, kappa = agreement(pairs)
    view = AccuracyView(
        site=jobs[0].deployment.site.name,
        class_name=name,
        model=";".join(sorted({model_id(job.model) for job in jobs})),
        threshold=applied_thresholds_of(jobs[0])[name] if len(set(thresholds.values())) == 1 else None,
        validation=validation,
        wanted_precision=wanted,
        relabelled=len(pairs),
        agreement=observed,
        kappa=kappa,
    )
    if sample is None:
        return view
    answers = read_answers(session, sample, jobs)
    reviewed = answers.reviewed
    view.drawn, view.reviewed, view.unsure = answers.n_drawn, len(reviewed.scores), answers.n_unsure
    if view.reviewed:
        view.precision, view.recall = precision_and_recall(reviewed, answers.thresholds)
    if reviewed.covers_every_stratum:
        in_use = [thresholds[job.deployment_id] for job in scored_as_sampled(session, sample, jobs)]
        view.wanted_threshold = threshold_for(reviewed, wanted, in_use)
        if view.wanted_threshold:
            view.precision_there, view.recall_there = precision_and_recall(reviewed, view.wanted_threshold)
    return view


def _notes(session: Session, jobs: list[Job], sample: Sample, view: AccuracyView) -> Iterator[str]:
    about = f"{view.class_name} at {view.site}"
    if view.reviewed < min(view.drawn, MIN_REVIEWS):
        yield f"{about}: {view.reviewed} of the sample are answered; {min(view.drawn, MIN_REVIEWS)} are needed."
    elif view.precision is None and view.validation == Validation.UNVALIDATED:
        yield f"{about}: no reviewed frame reaches the threshold, so its precision is not known. Draw anew."
    if view.recall is None and view.reviewed == view.drawn and not _draws_every_stratum(session, sample):
        yield (
            f"{about}: in some range of scores every frame taught the class, so none could be drawn, and recall is "
            "not known. Draw anew once there is more audio."
        )
    alike = scored_as_sampled(session, sample, jobs)
    if others := [f"deployment {job.deployment_id}" for job in jobs if job not in alike]:
        yield (
            f"{about}: another model is in use on {', '.join(others)}. The sample says nothing of it, and the "
            "threshold found here is not for it."
        )
    frames = select(func.sum(Summary.frames)).join(Analysis).where(Analysis.job_id.in_([job.id for job in alike]))
    now, then = session.scalar(frames.where(Summary.class_name == view.class_name)) or 0, sum(sample.frames)
    if now != then:
        yield f"{about}: the sample speaks for the {then:,} frames that there were; now there are {now:,}. Draw anew."


def _draws_every_stratum(session: Session, sample: Sample) -> bool:
    drawn = set(session.scalars(select(SampledFrame.stratum).filter_by(sample_id=sample.id).distinct()))
    return all(stratum in drawn for stratum, frames in enumerate(sample.frames) if frames)


def _blind_pairs(reviews: Iterable[Review]) -> list[tuple[Verdict, Verdict]]:
    pairs = []
    for by_reviewer in latest_by_reviewer(reviews).values():
        first, *others = by_reviewer.values()
        pairs += [(first.answer, other.answer) for other in others if other.queue == Queue.BLIND][:1]
    return pairs


def agreement(pairs: list[tuple[Verdict, Verdict]]) -> tuple[float | None, float | None]:
    """Return the share of the pairs that agree, and Cohen's kappa."""
    if not pairs:
        return None, None
    firsts, seconds = Counter(first for first, _ in pairs), Counter(second for _, second in pairs)
    observed = sum(first == second for first, second in pairs) / len(pairs)
    by_chance = sum(firsts[each] * seconds[each] for each in Verdict) / len(pairs) ** 2
    kappa = round((observed - by_chance) / (1 - by_chance), 4) if by_chance < 1 else None
    return round(observed, 4), kappa
