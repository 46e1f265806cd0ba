"""Sites and deployments."""

from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import ValidationError

from seasift.core.errors import InvalidInputError
from seasift.core.fields import Name, explain_faults
from seasift.inputs.deployment_sheet.reading import read_sheet
from seasift.inputs.tables.calibration_curve import read_curve
from seasift.queries import overview
from seasift.queries.job_status import describe_job, describe_jobs
from seasift.schemas.calibration import Converter
from seasift.schemas.deployments import DeploymentChange, Removal, Rerun, SiteChange
from seasift.schemas.jobs import JobView
from seasift.schemas.overview import DeploymentDetail, DeploymentQuery, DeploymentView, SiteDetail, SiteView
from seasift.schemas.paging import Page, PageQuery
from seasift.services.deployments import changes, registration, sites
from seasift_api.dependencies import FILE_BODY, NO_PARAMETERS, Body, Config, Db, Id, Readable

router = APIRouter(tags=["deployments"])

_SHEET_BODY = {
    "requestBody": {
        "required": True,
        "content": {
            "text/csv": {
                "schema": {"type": "string"},
                "example": "site,source,timezone\nTolsta,s3://compass/t1/,UTC\n",
            },
            "application/octet-stream": {"schema": {"type": "string", "format": "binary"}},
        },
    }
}


@router.get("/sites")
def get_sites(query: Annotated[PageQuery, Query()], database: Db) -> Page[SiteView]:
    """Every site, with its position and its deployments."""
    with database() as session:
        return overview.list_sites(session, query)


@router.get("/sites/{name:path}", dependencies=NO_PARAMETERS)
def get_site(name: Name, database: Db) -> SiteDetail:
    """One site, with effort and detected time for each class, every second counted once."""
    with database() as session:
        return overview.site_detail(session, name)


@router.patch("/sites/{name:path}", dependencies=NO_PARAMETERS)
def rename_site(name: Name, change: SiteChange, database: Db) -> SiteView:
    """Rename a site. Its deployments, reviews, samples and adapted models follow the new name."""
    with database.begin() as session:
        return overview.describe_site(session, sites.rename_site(session, name, change.name))


@router.get("/deployments")
def get_deployments(query: Annotated[DeploymentQuery, Query()], database: Db) -> Page[DeploymentView]:
    """Every deployment, with its settings and its current model."""
    with database() as session:
        return overview.list_deployments(session, query)


@router.post("/deployments/import", status_code=202, dependencies=NO_PARAMETERS, openapi_extra=_SHEET_BODY)
def import_deployments(sheet: Body, database: Db, settings: Config) -> Page[JobView]:
    """Post a job for each row of a CSV or xlsx file: all of them, or none with the errors by row."""
    rows = read_sheet(sheet)
    with database.begin() as session:
        jobs = registration.submit_all(session, rows, settings.roots)
        return Page(items=describe_jobs(session, jobs), next=None)


@router.get("/deployments/{id}", dependencies=NO_PARAMETERS)
def get_deployment(id: Id, database: Db) -> DeploymentDetail:
    """One deployment, with its settings, and its effort and detected time for each class."""
    with database() as session:
        return overview.deployment_detail(session, id)


@router.patch("/deployments/{id}", status_code=202, dependencies=NO_PARAMETERS)
def change_deployment(id: Id, change: DeploymentChange, database: Db, settings: Config) -> DeploymentView:
    """Change a deployment's settings, site, source or model. Its job is `scanning` until every answer follows."""
    job = changes.change(database, id, change, settings.roots)
    with database() as session:
        return overview.describe_deployment(session, job.deployment)


@router.put("/deployments/{id}/calibration", status_code=202, openapi_extra=FILE_BODY)
def calibrate_deployment(
    id: Id, table: Body, converter: Annotated[Converter, Query()], database: Db, settings: Config
) -> DeploymentView:
    """Replace a deployment's calibration with the curve in a CSV or xlsx file. A hydrophone's curve needs the volts."""
    calibration = {"curve": read_curve(table), **converter.model_dump()}
    try:
        change = DeploymentChange.model_validate({"calibration": calibration})
    except ValidationError as error:
        raise InvalidInputError(explain_faults(error.errors())) from None
    return change_deployment(id, change, database, settings)


@router.post("/deployments/{id}/jobs", status_code=202, dependencies=NO_PARAMETERS)
def rerun_deployment(id: Id, database: Db, roots: Readable, rerun: Rerun | None = None) -> JobView:
    """As `POST /jobs` for its site and source: take up its new files, or run another model on it."""
    model = rerun.model if rerun else None
    with database.begin() as session:
        return describe_job(
            session, registration.submit(session, *registration.rerun_request(session, id, model, roots))
        )


@router.delete("/deployments/{id}", status_code=204)
def delete_deployment(id: Id, removal: Annotated[Removal, Query()], database: Db) -> None:
    """Delete a deployment with its jobs and results. The audio is not touched."""
    with database.begin() as session:
        changes.remove(session, id, delete_reviews=removal.delete_reviews)
