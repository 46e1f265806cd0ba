"""The Review view's parts: a queue's cards, earlier answers, and how far reviewing has come."""

from collections import Counter

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse
from sqlalchemy import select
from sqlalchemy.orm import Session

from seasift.derive.unusable_ranges import usable_verdicts
from seasift.queries.reviews.queues import next_to_review
from seasift.queries.reviews.sample_ranges import describe_ranges
from seasift.queries.reviews.sampling import current_sample, jobs_with_class
from seasift.queries.validation.sample_answers import read_answers
from seasift.queries.validation.status import MIN_REVIEWS
from seasift.schemas.reviews import OneClass, QueueQuery
from seasift.store.tables import Job, Review
from seasift_api.dependencies import Db
from seasift_api.page.cards import Answers, Card, Mark, answered_frames, answers_to
from seasift_api.page.clips import card_display
from seasift_api.page.queries import SiteQuery
from seasift_api.page.rendering import html
from seasift_api.page.views import PageFilters

router = APIRouter(prefix="/app/parts", include_in_schema=False)


@router.get("/queue")
def queue(query: PageFilters, request: Request, database: Db) -> HTMLResponse:
    with database() as session:
        jobs, name = _first_class(session, query)
        if query.queue == "confirm":
            name = query.chosen_classes(query.scope(session))
        given = query.model_dump(include={"site", "timezone", "queue", "bin", "reviewer", "limit"}) | query.period()
        queue_query = QueueQuery.model_validate(given | {"class": name})
        undrawn = query.queue == "random" and current_sample(session, jobs, name) is None
        items = [] if undrawn else next_to_review(session, queue_query).items
        others = _other_classes(session, query, name)
    cards = []
    for item in items:
        shown, score = card_display(item, item.class_name, query.band_hz), item.score
        figure = None if score is None else f"{score:.3f}"
        cards.append((Card(item, shown, figure, Answers(Mark(), [], "")), item.class_name))
    return html(request, "parts/queue.html", query=query, name=name, cards=cards, undrawn=undrawn, others=others)


@router.get("/answers")
def answers(query: PageFilters, request: Request, database: Db) -> HTMLResponse:
    """A reviewer sees only frames that they have answered, so that the second opinion on others stays blind."""
    with database() as session:
        _, name = _first_class(session, query)
        frames, has_more = answered_frames(session, query, name, only_by=query.reviewer)
        views = describe_ranges(session, frames)
        items = [views[frame] for frame in frames]
        cards = [
            (Card(item, card_display(item, name, query.band_hz), None, given), name)
            for item, given in zip(items, answers_to(session, items, name, query.reviewer), strict=True)
        ]
        values = {"name": name, "cards": cards, "others": _other_classes(session, query, name), "has_more": has_more}
    return html(request, "parts/queue.html", query=query, undrawn=False, **values)


@router.get("/reviewed")
def reviewed(query: PageFilters, request: Request, database: Db) -> HTMLResponse:
    progress, counts = None, None
    with database() as session:
        jobs, name = _first_class(session, query)
        if query.queue == "random" and (sample := current_sample(session, jobs, name)):
            given = read_answers(session, sample, jobs)
            progress = len(given.reviewed.scores), given.n_drawn
        elif query.queue in {"teach", "answers"}:
            verdicts = usable_verdicts(session, [job.deployment for job in jobs], Review.class_name == name)
            counts = Counter(verdict.value for verdict in verdicts.values())
    return html(request, "parts/reviewed.html", sample=progress, counts=counts, min_reviews=MIN_REVIEWS)


def _first_class(session: Session, query: SiteQuery) -> tuple[list[Job], str]:
    name = query.chosen_classes(query.scope(session)).split(",")[0]
    return jobs_with_class(session, OneClass.model_validate({"site": query.site, "class": name}))


def _other_classes(session: Session, query: SiteQuery, name: str) -> list[str]:
    return sorted({*query.scope(session).classes, *session.scalars(select(Review.class_name).distinct())} - {name})
