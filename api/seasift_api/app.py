"""Put the API together."""

import gc
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version

from anyio.to_thread import current_default_thread_limiter, run_sync
from fastapi import Depends, FastAPI
from fastapi.security import HTTPBearer

from seasift.core.settings import Settings
from seasift.store.database import Database
from seasift_api.dependencies import refuse_repeats
from seasift_api.guards import Guards
from seasift_api.lanes import Lanes
from seasift_api.page import (
    api_docs,
    assets,
    deployment_parts,
    export_view,
    job_parts,
    login,
    model_parts,
    review_parts,
    search_parts,
    site_parts,
    teaching_parts,
    views,
)
from seasift_api.problems import RESPONSES, explain_errors
from seasift_api.routes import (
    adaptation,
    audio,
    codes,
    deployments,
    exports,
    findings,
    jobs,
    models,
    operations,
    reviews,
    search,
    spectra,
    teaching,
    unusable,
)
from seasift_api.standby import Standby
from seasift_api.summaries import SummarisedApi

# A spreadsheet of thousands of deployments fits.
MAX_BODY_BYTES = 2_000_000
# Threads beyond those that the lanes can fill, so that no flood of reads holds up a write.
_THREADS_FOR_WRITES = 24

_DESCRIPTION = """\
Register a deployment with `POST /jobs`, follow it at `GET /jobs/{id}`, and read `GET /detections`.
Times are ISO 8601 in UTC, and intervals are half-open. No effort is null, never zero.
"""


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    current_default_thread_limiter().total_tokens = app.state.lanes.width + _THREADS_FOR_WRITES
    # A long page sets off full collections. Walking every imported object in each takes longer than making the page.
    gc.freeze()
    app.state.standby.wake()  # for an adaptation that a restart interrupted
    yield
    await run_sync(app.state.standby.stop)
    gc.unfreeze()


def create_app(database: Database, settings: Settings, *, own_workspace: bool = False) -> FastAPI:
    app = SummarisedApi(
        title="Seasift",
        version=version("seasift"),
        description=_DESCRIPTION,
        # The bearer scheme only documents the token; Guards checks it.
        dependencies=[Depends(refuse_repeats), Depends(HTTPBearer(auto_error=False))],
        responses=RESPONSES,
        docs_url=None,  # FastAPI's own pages load their scripts from the internet
        redoc_url=None,
        max_body_size=MAX_BODY_BYTES,
        lifespan=_lifespan,
    )
    app.state.database, app.state.settings, app.state.own_workspace = database, settings, own_workspace
    app.state.lanes, app.state.standby = Lanes(settings), Standby(database, settings)
    for routes in (
        jobs,
        deployments,
        unusable,
        codes,
        spectra,
        models,
        findings,
        search,
        reviews,
        teaching,
        adaptation,
        audio,
        exports,
        operations,
    ):
        app.include_router(routes.router)
    for page in (
        views,
        export_view,
        deployment_parts,
        job_parts,
        site_parts,
        model_parts,
        review_parts,
        search_parts,
        teaching_parts,
        login,
        api_docs,
        assets,
    ):
        app.include_router(page.router)
    explain_errors(app)
    app.add_middleware(Guards, database=database, settings=settings)
    return app
