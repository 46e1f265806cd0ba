"""The whole pages. Whatever is slow or changes is a part, which the page then loads."""

from typing import Annotated, Any

from fastapi import APIRouter, Query, Request
from fastapi.responses import HTMLResponse

from seasift.queries.job_status import describe_job, get_job
from seasift_api.dependencies import Id, QuickDb
from seasift_api.page.queries import SiteQuery, groups_of
from seasift_api.page.rendering import html

router = APIRouter(include_in_schema=False)

PageFilters = Annotated[SiteQuery, Query()]


@router.get("/")
def home(request: Request) -> HTMLResponse:
    return html(request, "home.html")


@router.get("/app/jobs/{id}")
def job(id: Id, request: Request, database: QuickDb) -> HTMLResponse:
    with database() as session:
        return html(request, "job.html", job=describe_job(session, get_job(session, id)))


@router.get("/app/site")
def site(query: PageFilters, request: Request, database: QuickDb) -> HTMLResponse:
    if not query.classes:  # the other tabs must get the class that is shown, though the address names none
        with database() as session:
            query = query.model_copy(update={"classes": query.chosen_classes(query.scope(session))})
    return site_page(request, "site_page.html", query, database)


@router.get("/app/review")
def review(query: PageFilters, request: Request, database: QuickDb) -> HTMLResponse:
    return site_page(request, "review.html", query, database)


@router.get("/app/model")
def model(query: PageFilters, request: Request, database: QuickDb) -> HTMLResponse:
    return site_page(request, "model.html", query, database)


def site_page(request: Request, template: str, query: SiteQuery, database: QuickDb, **values: Any) -> HTMLResponse:
    with database() as session:
        scope = query.scope(session)
    lacking = query.lacking_classes(scope)
    query = query.model_copy(update={"classes": None}) if lacking else query
    name = next(iter(scope.jobs.values())).deployment.site.name
    common = {"site": name, "classes": scope.classes, "groups": groups_of(scope), "chosen": query.chosen_classes(scope)}
    return html(request, template, query=query, lacking=lacking, **common, **values)
