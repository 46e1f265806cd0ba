"""Start, watch and steer jobs."""

from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Query, Response

from seasift.queries.job_status import describe_job, get_job, list_jobs
from seasift.schemas.deployments import JobRequest
from seasift.schemas.jobs import JobView
from seasift.schemas.paging import Page, PageQuery
from seasift.schemas.previews import Preview, PreviewQuery
from seasift.services.deployments.registration import submit
from seasift.services.jobs.control import ACTIONS
from seasift.services.jobs.local_pool import usable_cores
from seasift.services.preview.preview import complete_request, preview
from seasift_api.dependencies import NO_PARAMETERS, PREVIEWS, Config, Db, Id, QuickDb

router = APIRouter(prefix="/jobs", tags=["jobs"])


@router.post("", status_code=202, dependencies=NO_PARAMETERS)
def post_job(request: JobRequest, response: Response, database: Db, settings: Config) -> JobView:
    """Register a deployment and analyse it. Posted again, the same job takes up new and changed files."""
    with database.begin() as session:
        job = describe_job(session, submit(session, request, settings.roots))
    response.headers["Location"] = f"/jobs/{job.id}"
    return job


@router.post("/preview", dependencies=[Depends(PREVIEWS)])
def preview_job(
    request: JobRequest, query: Annotated[PreviewQuery, Query()], database: Db, settings: Config
) -> Preview:
    """What `POST /jobs` would do, from listings and headers alone. Nothing is stored."""
    with database() as session:
        intent = complete_request(session, request, settings.roots)
    return preview(database, intent, workers=query.workers or usable_cores(), link_mbit_s=settings.link_mbit_s)


@router.get("")
def get_jobs(query: Annotated[PageQuery, Query()], database: QuickDb) -> Page[JobView]:
    """Every job, with its state and progress."""
    with database() as session:
        return list_jobs(session, query)


@router.get("/{id}", dependencies=NO_PARAMETERS)
def get_one_job(id: Id, database: QuickDb) -> JobView:
    """One job, with its state, counts of files, speed and time left."""
    with database() as session:
        return describe_job(session, get_job(session, id))


@router.post("/{id}/{action}", dependencies=NO_PARAMETERS)
def steer_job(id: Id, action: Literal["pause", "resume", "cancel", "retry"], database: Db) -> JobView:
    """Pause, resume or cancel a job, or retry its failed files. Results so far are always kept."""
    with database.begin() as session:
        return describe_job(session, ACTIONS[action](session, id))
