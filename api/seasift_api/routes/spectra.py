"""See which files have millidecade spectra."""

from typing import Annotated

from fastapi import APIRouter, Query

from seasift.schemas.fetches import FetchQuery
from seasift.schemas.paging import Page
from seasift.schemas.spectra import SpectraCoverage
from seasift.services.jobs.local_pool import usable_cores
from seasift.services.spectra import preview_spectra
from seasift_api.dependencies import Config, Db

router = APIRouter(tags=["deployments"])


@router.get("/spectra")
def get_spectra(query: Annotated[FetchQuery, Query()], database: Db, settings: Config) -> Page[SpectraCoverage]:
    """For each deployment: its files with and without spectra, and the bytes and time that fetching would take.

    To fetch them, change the deployment's `spectra` to `millidecade`.
    """
    workers = query.workers or usable_cores()
    with database() as session:
        items = preview_spectra(session, query.as_filters(), workers=workers, link_mbit_s=settings.link_mbit_s)
    return Page(items=items, next=None)
