"""For whoever keeps the service running."""

from anyio import CapacityLimiter
from anyio.to_thread import run_sync
from fastapi import APIRouter
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST
from sqlalchemy import select

from seasift.services.jobs.metrics import render_metrics
from seasift_api.dependencies import LiveDb, QuickDb

router = APIRouter(tags=["operations"])

_HEALTH_THREADS = CapacityLimiter(2)  # its own, so that it waits behind no other request


@router.get("/health")
async def get_health(database: LiveDb) -> dict[str, str]:
    """200 while the database answers, 503 otherwise. It needs no token."""

    def ask() -> None:
        with database() as session:
            session.execute(select(1))

    await run_sync(ask, limiter=_HEALTH_THREADS)
    return {"status": "ok"}


@router.get("/metrics", response_class=PlainTextResponse)
def get_metrics(database: QuickDb) -> PlainTextResponse:
    """Metrics for Prometheus. Scale workers by the sum of the `seasift_*_pending` figures."""
    with database() as session:
        return PlainTextResponse(render_metrics(session), media_type=CONTENT_TYPE_LATEST)
