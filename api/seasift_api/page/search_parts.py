"""The Search view, and its parts that find sounds: the examples, their matches, and the codes that a search needs."""

from collections import Counter, defaultdict
from typing import NamedTuple

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse
from sqlalchemy.orm import Session

from seasift.core.errors import InvalidInputError
from seasift.queries.job_status import describe_job, get_job
from seasift.queries.reviews.sample_ranges import describe_ranges
from seasift.queries.scope.resolving import jobs_asked
from seasift.queries.search.examples import read_examples
from seasift.queries.search.matches import search
from seasift.schemas.filters import Filters
from seasift.schemas.reviews import SampleRangeView
from seasift.schemas.search import MAX_CLIP_BYTES, SearchQuery
from seasift.services.codes import preview_codes
from seasift.services.jobs.local_pool import usable_cores
from seasift.store.catalogue import card_of
from seasift.store.tables import Job, Recording, Review
from seasift.store.verdicts import consensus_verdicts
from seasift_api.dependencies import Config, Db, QuickDb
from seasift_api.page.cards import cards_of
from seasift_api.page.clips import Display, card_display
from seasift_api.page.queries import SearchAddress, SearchFilters
from seasift_api.page.rendering import html
from seasift_api.page.views import site_page

router = APIRouter(include_in_schema=False)


class ShownExample(NamedTuple):
    side: str  # like or unlike
    value: str
    clip: SampleRangeView | None = None
    shown: Display | None = None
    problem: str | None = None


@router.get("/app/search")
def view(query: SearchFilters, request: Request, database: QuickDb) -> HTMLResponse:
    with database() as session:
        jobs = list(query.scope(session).jobs.values())
        being_taught = {} if query.name else _being_taught(session, jobs)
    deployments = [job.deployment for job in jobs]
    return site_page(
        request,
        "search.html",
        query,
        database,
        being_taught=being_taught,
        deployments=deployments,
        max_clip_bytes=MAX_CLIP_BYTES,
    )


@router.get("/app/parts/search/examples")
def examples(query: SearchFilters, request: Request, database: Db) -> HTMLResponse:
    with database() as session:
        jobs, _ = jobs_asked(session, Filters.model_validate(query.where()))
        shown = [
            _example(session, jobs, query, side, value)
            for side, values in (("like", query.like), ("unlike", query.unlike))
            for value in dict.fromkeys(values)
        ]
    return html(request, "parts/search/examples.html", examples=shown)


@router.get("/app/parts/search/similar")
def similar(query: SearchFilters, request: Request, database: Db) -> HTMLResponse:
    cards, notes = [], []
    if query.like:
        asked = query.where() | query.period() | query.model_dump(include={"like", "unlike", "limit"})
        with database() as session:
            found = search(session, SearchQuery.model_validate(asked))
            figures = [f"similarity {each.similarity:.2f}" for each in found.items]
            cards, notes = cards_of(session, query, found.items, figures), found.notes
    has_more = len(cards) == query.limit <= 250
    return html(
        request, "parts/search/cards.html", kind="similar", query=query, cards=cards, notes=notes, has_more=has_more
    )


@router.get("/app/parts/search/codes")
def codes(query: SearchFilters, request: Request, database: Db, settings: Config) -> HTMLResponse:
    """The deployments that cannot be searched in full, and what it takes to change that."""
    with database() as session:
        filters = Filters.model_validate(query.where())
        lacking = [
            (each, describe_job(session, get_job(session, each.job)))
            for each in preview_codes(session, filters, workers=usable_cores(), link_mbit_s=settings.link_mbit_s)
            if each.files_without_codes
        ]
    return html(request, "parts/search/codes.html", lacking=lacking)


def _example(session: Session, jobs: list[Job], query: SearchAddress, side: str, value: str) -> ShownExample:
    """One that cannot be used is still listed, so that it can be removed."""
    try:
        samples = read_examples(session, jobs, [value])[0].samples
    except InvalidInputError as error:
        return ShownExample(side, value, problem=str(error))
    clip = describe_ranges(session, [samples])[samples] if samples else None
    return ShownExample(side, value, clip, card_display(clip, "", query.band_hz) if clip else None)


def _being_taught(session: Session, jobs: list[Job]) -> dict[str, Counter[str]]:
    """The site's answers to each class that its models were not made with."""
    built_in = {each.name for job in jobs for each in card_of(job.model).classes if not each.is_taught}
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    at_site = Recording.deployment_id.in_([job.deployment_id for job in jobs])
    for (_, name), verdict in consensus_verdicts(session, at_site, Review.class_name.not_in(built_in)).items():
        counts[name][verdict.value] += 1
    return dict(sorted(counts.items()))
