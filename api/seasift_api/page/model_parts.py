"""The Model view's parts: accuracy with its thresholds, and the models that were adapted."""

from collections import Counter, defaultdict
from typing import NamedTuple

from fastapi import APIRouter, Depends, Request
from fastapi.responses import HTMLResponse
from sqlalchemy import exists, select
from sqlalchemy.orm import Session

from seasift.acoustics.models.files import default_sha256
from seasift.derive.unusable_ranges import usable_verdicts
from seasift.queries.adaptations import adaptations_at, latest_progress
from seasift.queries.job_status import describe_jobs
from seasift.queries.reviews.accuracy import list_accuracy
from seasift.queries.reviews.sampling import current_sample, scored_as_sampled
from seasift.queries.validation.status import MIN_REVIEWS
from seasift.schemas.accuracy import AccuracyQuery, ThresholdChange
from seasift.schemas.cards import DEFAULT
from seasift.services.thresholds import set_threshold
from seasift.store.catalogue import card_of, describe_model, list_models, model_id
from seasift.store.registry import applied_thresholds_of, matches_settings
from seasift.store.tables import AdaptationRun, Job, Rescoring
from seasift_api.dependencies import Db
from seasift_api.page.rendering import html
from seasift_api.page.views import PageFilters
from seasift_api.routes.adaptation import REQUESTS_TO_ADAPT, submit

router = APIRouter(prefix="/app/parts", include_in_schema=False)


class Thresholds(NamedTuple):
    """Those of one class."""

    # By the threshold in use, the model's own, and those that users had set before.
    in_use: dict[tuple[float, float, tuple[float, ...]], list[Job]]
    sampled: list[Job]  # those for which the sample's threshold is meant
    lowest: float | None  # in use among these
    highest: float | None


class InUse(NamedTuple):
    model: str
    name: str
    parent: str | None  # its id, if there is one to go back to
    parent_reference: str | None  # by which to ask for it: the default may not be stored yet


@router.get("/accuracy")
def accuracy(query: PageFilters, request: Request, database: Db) -> HTMLResponse:
    with database() as session:
        page = list_accuracy(
            session, AccuracyQuery.model_validate({"site": query.site, "precision": query.precision / 100})
        )
        jobs = list(query.scope(session).jobs.values())
        thresholds = {row.class_name: _thresholds(session, jobs, row.class_name) for row in page.items}
        of_site = Job.deployment_id.in_([job.deployment_id for job in jobs]), Job.hold.is_(None)
        is_switching = session.scalar(select(exists().where(Rescoring.job_id == Job.id, Rescoring.switch, *of_site)))
    is_changing = is_switching or any(not (job.deployment.problem or job.deployment.is_up_to_date) for job in jobs)
    values = {"page": page, "thresholds": thresholds, "is_changing": is_changing, "min_reviews": MIN_REVIEWS}
    return html(request, "parts/accuracy.html", query=query, **values)


@router.post("/threshold", status_code=204)
def threshold(change: ThresholdChange, database: Db) -> None:
    with database.begin() as session:
        set_threshold(session, change)


@router.get("/adapted")
def adapted(query: PageFilters, request: Request, database: Db) -> HTMLResponse:
    with database() as session:
        current = list(query.scope(session).jobs.values())
        verdicts = usable_verdicts(session, [job.deployment for job in current])
        of_site = select(Job).where(Job.deployment_id.in_([job.deployment_id for job in current]))
        every = list(filter(matches_settings, session.scalars(of_site).all()))
        runs = {(run.deployment, run.model): run for run in describe_jobs(session, every)}
        made, progress = adaptations_at(session, query.site), latest_progress(session, query.site)
        runs_here = select(AdaptationRun.problem).filter_by(site_id=current[0].deployment.site_id)
        # A run that teaches nothing new ends with the earlier model, and says so only here.
        is_repeat = bool(session.scalar(runs_here.order_by(AdaptationRun.id.desc()).limit(1)))
        at_hand = {model.sha256: model_id(model) for model in list_models(session)} | {default_sha256(): DEFAULT}
    counts = Counter((name, verdict.value) for (_, name), verdict in verdicts.items())
    in_use = {job.deployment_id: _in_use(job, at_hand) for job in current}
    values = {"made": made, "runs": runs, "in_use": in_use, "counts": counts, "progress": progress}
    return html(request, "parts/adapted.html", query=query, is_repeat=is_repeat, **values)


@router.post("/adapt", status_code=204, dependencies=[REQUESTS_TO_ADAPT, Depends(submit)])
def adapt() -> None:
    """Only asks: the part above then shows the progress."""


def _thresholds(session: Session, jobs: list[Job], name: str) -> Thresholds:
    jobs, in_use = [job for job in jobs if name in job.thresholds], defaultdict(list)
    for job in jobs:
        used, own = applied_thresholds_of(job)[name], describe_model(job.model).thresholds[name]
        in_use[used, own, tuple(each for each in job.earlier_thresholds.get(name, ()) if each != used)].append(job)
    sample = current_sample(session, jobs, name)
    sampled = scored_as_sampled(session, sample, jobs) if sample else []
    values = [applied_thresholds_of(job)[name] for job in sampled]
    return Thresholds(in_use, sampled, min(values, default=None), max(values, default=None))


def _in_use(job: Job, references: dict[str, str]) -> InUse:
    card = card_of(job.model)
    return InUse(model_id(job.model), card.name, card.parent and card.parent[:12], references.get(card.parent or ""))
