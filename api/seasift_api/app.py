"""Put the API together."""

from importlib.metadata import version

from fastapi import Depends, FastAPI
from fastapi.security import HTTPBearer

from seasift.settings import Settings
from seasift.store.database import Database
from seasift_api.dependencies import refuse_repeats
from seasift_api.guards import Guards
from seasift_api.problems import RESPONSES, explain_errors
from seasift_api.routes import deployments, exports, findings, jobs, models, operations

# A spreadsheet of thousands of deployments fits.
MAX_BODY_BYTES = 2_000_000

_DESCRIPTION = """\
Register a deployment with `POST /jobs`, follow it at `GET /jobs/{id}`, and read `GET /detections`.
Times are ISO 8601 in UTC, and intervals are half-open. No effort is null, never zero.
"""


def create_app(database: Database, settings: Settings) -> FastAPI:
    app = FastAPI(
        title="Seasift",
        version=version("seasift"),
        description=_DESCRIPTION,
        # The bearer scheme only documents the token; Guards checks it.
        dependencies=[Depends(refuse_repeats), Depends(HTTPBearer(auto_error=False))],
        responses=RESPONSES,
        redoc_url=None,
        max_body_size=MAX_BODY_BYTES,
    )
    app.state.database, app.state.settings = database, settings
    for routes in (jobs, deployments, models, findings, exports, operations):
        app.include_router(routes.router)
    explain_errors(app)
    app.add_middleware(Guards, settings=settings)
    return app
