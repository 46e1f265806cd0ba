"""See which files have codes, and fetch the rest."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from seasift.queries.job_status import describe_job
from seasift.schemas.codes import CodeCoverage
from seasift.schemas.fetches import FetchQuery
from seasift.schemas.jobs import JobView
from seasift.schemas.paging import Page
from seasift.services.codes import preview_codes, request_codes
from seasift.services.jobs.local_pool import usable_cores
from seasift_api.dependencies import NO_PARAMETERS, Config, Db, Id, Readable

router = APIRouter(tags=["deployments"])


@router.get("/codes")
def get_codes(query: Annotated[FetchQuery, Query()], database: Db, settings: Config) -> Page[CodeCoverage]:
    """For each deployment: its files with and without codes, and the bytes and time that fetching would take."""
    workers = query.workers or usable_cores()
    with database() as session:
        items = preview_codes(session, query.as_filters(), workers=workers, link_mbit_s=settings.link_mbit_s)
    return Page(items=items, next=None)


@router.post("/deployments/{id}/codes", status_code=202, dependencies=NO_PARAMETERS)
def fetch_codes(id: Id, response: Response, database: Db, roots: Readable) -> JobView:
    """Read the files that lack codes. Findings stay as they are. Watch, pause or cancel the job that is returned."""
    with database.begin() as session:
        job = describe_job(session, request_codes(session, id, roots))
    response.headers["Location"] = f"/jobs/{job.id}"
    return job
