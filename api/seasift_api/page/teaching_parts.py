"""The Search view's parts that teach a class: its rounds, its earlier answers, and where it is applied."""

from typing import NamedTuple

from fastapi import APIRouter, Depends, Request
from fastapi.responses import HTMLResponse
from sqlalchemy import select
from sqlalchemy.orm import Session

from seasift.core.errors import InvalidInputError
from seasift.queries.job_status import describe_job
from seasift.queries.reviews.sample_ranges import describe_ranges
from seasift.queries.teaching import teaching_round
from seasift.schemas.jobs import JobState, JobView
from seasift.schemas.teaching import TeachQuery, TeachRequest
from seasift.services.teaching import apply_class
from seasift.store.catalogue import model_id
from seasift.store.registry import matches_settings, score_alike
from seasift.store.tables import Job, Rescoring
from seasift_api.dependencies import APPLICATIONS, Db, QuickDb
from seasift_api.page.cards import answered_frames, cards_of
from seasift_api.page.queries import SearchAddress, SearchFilters
from seasift_api.page.rendering import html
from seasift_api.page.wording import in_page_words

router = APIRouter(prefix="/app/parts/search", include_in_schema=False)


class Standing(NamedTuple):
    """How a class stands in one deployment."""

    current: Job
    coming: JobView | None  # it takes over when it is done
    earlier: Job | None  # from before the class was applied as it now is


@router.get("/round")
def next_round(query: SearchFilters, request: Request, database: Db) -> HTMLResponse:
    asked = query.model_dump(include={"site", "like", "min_rate_hz", "limit"}) | {"class": _name(query)}
    with database() as session:
        found = teaching_round(session, TeachQuery.model_validate(asked))
        cards = cards_of(session, query, found.items, [None] * len(found.items))  # a score would sway the answer
    return html(request, "parts/search/round.html", query=query, round=found, cards=cards)


@router.post("/apply", dependencies=[Depends(APPLICATIONS)])
def apply(request: TeachRequest, database: Db) -> list[str]:
    """Do as `POST /teach` does, and give its notes in the page's words."""
    with database.begin() as session:
        return list(map(in_page_words, apply_class(session, request).notes))


@router.get("/answers")
def answers(query: SearchFilters, request: Request, database: Db) -> HTMLResponse:
    """The frames that have been answered, the latest first."""
    with database() as session:
        shown, has_more = answered_frames(session, query, _name(query))
        views = describe_ranges(session, shown)
        cards = cards_of(session, query, [views[each] for each in shown], [None] * len(shown))
    return html(
        request, "parts/search/cards.html", kind="answers", query=query, cards=cards, notes=[], has_more=has_more
    )


@router.get("/applied")
def applied(query: SearchFilters, request: Request, database: QuickDb) -> HTMLResponse:
    with database() as session:
        jobs = list(query.scope(session).jobs.values())
        standings = [_standing(session, job, _name(query)) for job in jobs]
        return html(
            request,
            "parts/search/applied.html",
            query=query,
            standings=standings,
            models=" ".join(model_id(job.model) for job in jobs),
            is_in_use=any(query.name in job.thresholds for job in jobs),
        )


def _name(query: SearchAddress) -> str:
    if not query.name:
        raise InvalidInputError("Name the sound first.")
    return query.name


def _standing(session: Session, current: Job, name: str) -> Standing:
    others = [job for job in current.deployment.jobs if job is not current and matches_settings(job)]
    switching = select(Job).join(Rescoring).where(Rescoring.switch, Job.id.in_([job.id for job in others]))
    coming = session.scalar(switching)
    before = (
        job
        for job in sorted(others, key=lambda job: job.id, reverse=True)
        if name in current.thresholds and job.id < current.id and not score_alike(job, current, name)
    )
    return Standing(
        current,
        describe_job(session, coming) if coming and name in coming.thresholds else None,
        next((job for job in before if describe_job(session, job).state == JobState.DONE), None),
    )
