"""The parts of the page for reviewing and adapting: a queue's cards, accuracy, and the models that were adapted."""

from collections import Counter

from fastapi import APIRouter, Depends, Request
from fastapi.responses import HTMLResponse
from sqlalchemy import select

from seasift.queries.adaptations import adaptations_at, latest_progress
from seasift.queries.job_status import describe_job
from seasift.queries.reviews.accuracy import list_accuracy
from seasift.queries.reviews.queues import next_to_review
from seasift.queries.reviews.sampling import current_sample, jobs_with_class
from seasift.queries.validation.status import MIN_REVIEWS
from seasift.schemas.accuracy import AccuracyQuery
from seasift.schemas.reviews import QueueQuery
from seasift.store.catalogue import model_id
from seasift.store.registry import matches_settings
from seasift.store.tables import Job, Recording, Review
from seasift.store.verdicts import consensus_verdicts
from seasift_api.dependencies import Db
from seasift_api.page.clips import card_display
from seasift_api.page.rendering import html
from seasift_api.page.views import PageFilters
from seasift_api.routes.adaptation import REQUESTS_TO_ADAPT, submit

router = APIRouter(prefix="/app/parts", include_in_schema=False)


@router.get("/queue")
def queue(query: PageFilters, request: Request, database: Db) -> HTMLResponse:
    with database() as session:
        scope = query.scope(session)
        given = query.model_dump(include={"site", "timezone", "queue", "bin", "reviewer", "limit"}) | query.period()
        queue_query = QueueQuery.model_validate(given | {"class": query.chosen_classes(scope).split(",")[0]})
        jobs, name = jobs_with_class(session, queue_query)
        undrawn = query.queue == "random" and current_sample(session, jobs, name) is None
        items = [] if undrawn else next_to_review(session, queue_query).items
        others = sorted({*scope.classes, *session.scalars(select(Review.class_name).distinct())} - {name})
    cards = [(item, card_display(item, name, query.band_hz)) for item in items]
    return html(request, "parts/queue.html", query=query, name=name, cards=cards, undrawn=undrawn, others=others)


@router.get("/accuracy")
def accuracy(query: PageFilters, request: Request, database: Db) -> HTMLResponse:
    with database() as session:
        page = list_accuracy(
            session, AccuracyQuery.model_validate({"site": query.site, "precision": query.precision / 100})
        )
        jobs = list(query.scope(session).jobs.values())
    return html(request, "parts/accuracy.html", query=query, page=page, jobs=jobs, min_reviews=MIN_REVIEWS)


@router.get("/adapted")
def adapted(query: PageFilters, request: Request, database: Db) -> HTMLResponse:
    with database() as session:
        current = list(query.scope(session).jobs.values())
        ids = [job.deployment_id for job in current]
        verdicts = consensus_verdicts(session, Recording.deployment_id.in_(ids))
        every = filter(matches_settings, session.scalars(select(Job).where(Job.deployment_id.in_(ids))).all())
        runs = {(job.deployment_id, model_id(job.model)): describe_job(session, job) for job in every}
        made, progress = adaptations_at(session, query.site), latest_progress(session, query.site)
    counts = Counter((name, verdict.value) for (_, name), verdict in verdicts.items())
    in_use = {job.deployment_id: (model_id(job.model), job.model.card["name"]) for job in current}
    return html(
        request,
        "parts/adapted.html",
        query=query,
        made=made,
        runs=runs,
        in_use=in_use,
        counts=counts,
        progress=progress,
    )


@router.post("/adapt", status_code=204, dependencies=[REQUESTS_TO_ADAPT, Depends(submit)])
def adapt() -> None:
    """Only asks: the part above then shows the progress."""
