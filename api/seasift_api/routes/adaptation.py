"""Adapt a site's model, and follow that work."""

from typing import Annotated

import anyio
from anyio.to_thread import run_sync
from fastapi import APIRouter, Depends, HTTPException, Query, Request

from seasift.core.errors import NotFoundError
from seasift.queries.adaptations import latest_progress, poll_adaptation
from seasift.schemas.adaptation import (
    AdaptationProgress,
    AdaptationQuery,
    AdaptationView,
    AdaptRequest,
    Application,
    ApplyRequest,
)
from seasift.schemas.paging import Page
from seasift.services.adaptation import request_adaptation
from seasift.services.applying import apply_adaptation
from seasift.services.jobs.kinds import ADAPTATIONS, count_pending
from seasift.store.snapshot import AbandonedError
from seasift.store.tables import AdaptationRun
from seasift_api.dependencies import NO_PARAMETERS, Db, LiveDb, QuickDb, Readable, at_most

router = APIRouter(tags=["reviews"])

MAX_ADAPTING = 2
# Each plans on a thread that writes need, and then asks the database four times a second.
REQUESTS_TO_ADAPT = Depends(at_most(16, "requests are waiting for an adapted model"))
_POLL_S = 0.25


def submit(wanted: AdaptRequest, request: Request, database: LiveDb, roots: Readable) -> int:
    """Write the request to the ledger, and return its row's id."""
    with database.begin() as session:
        run = request_adaptation(session, wanted, roots)
        if count_pending(session, ADAPTATIONS, AdaptationRun.id < run.id) >= MAX_ADAPTING:
            raise HTTPException(429, f"{MAX_ADAPTING} models are being adapted already. Try again when one has ended.")
    request.app.state.standby.wake()
    return run.id


@router.post("/adapt", status_code=201, dependencies=[*NO_PARAMETERS, REQUESTS_TO_ADAPT])
async def post_adapt(wanted: AdaptRequest, request: Request, database: LiveDb, roots: Readable) -> AdaptationView:
    """Fit new heads on a site's reviews, store the model, and test it against its parent. Nothing is rerun.

    The work goes on if the client hangs up or the server restarts; `GET /adapt` shows how far it has come.
    """
    run_id = await run_sync(submit, wanted, request, database, roots)

    def poll() -> AdaptationView | None:
        with database() as session:
            return poll_adaptation(session, run_id).adaptation

    while not (made := await run_sync(poll)):
        request.app.state.standby.wake()  # it may have been falling asleep just as the request came
        await anyio.sleep(_POLL_S)
        if await request.is_disconnected():
            raise AbandonedError("The client has gone.")
    return made


@router.post("/adapt/apply", status_code=202, dependencies=NO_PARAMETERS)
def post_apply(wanted: ApplyRequest, database: Db) -> Page[Application]:
    """Score deployments with an adapted model from their stored codes, and switch them to it. No audio is read."""
    with database.begin() as session:
        return apply_adaptation(session, wanted)


@router.get("/adapt")
def get_adapt(query: Annotated[AdaptationQuery, Query()], database: QuickDb) -> AdaptationProgress:
    """How far the site's latest adaptation has come, with its result or why it failed."""
    with database() as session:
        if progress := latest_progress(session, query.site):
            return progress
    raise NotFoundError(f"No adaptation of {query.site} has been asked for yet. Begin one with `POST /adapt`.")
