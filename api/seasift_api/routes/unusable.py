"""A deployment's unusable periods and bands."""

from fastapi import APIRouter

from seasift.queries.overview import list_unusable
from seasift.schemas.paging import Page
from seasift.schemas.unusable import PartRequest, UnusablePart
from seasift.services.deployments import unusable
from seasift_api.dependencies import NO_PARAMETERS, Db, Id

router = APIRouter(prefix="/deployments/{id}/unusable", tags=["deployments"], dependencies=NO_PARAMETERS)


@router.get("")
def get_unusable(id: Id, database: Db) -> Page[UnusablePart]:
    """A deployment's unusable periods and bands, in one page."""
    with database() as session:
        return list_unusable(session, id)


@router.post("", status_code=202)
def add_unusable(id: Id, request: PartRequest, database: Db) -> UnusablePart:
    """Mark a period, a band, or a band for a period. The job is `scanning` until every answer leaves it out."""
    with database.begin() as session:
        return unusable.add_part(session, id, request)


@router.patch("/{part}", status_code=202)
def change_unusable(id: Id, part: Id, request: PartRequest, database: Db) -> UnusablePart:
    """Change an unusable part. Only the fields that are given change; null clears one."""
    with database.begin() as session:
        return unusable.change_part(session, id, part, request)


@router.delete("/{part}", status_code=202)
def remove_unusable(id: Id, part: Id, database: Db) -> UnusablePart:
    """Remove an unusable part, and return it. What it left out counts again, from stored results."""
    with database.begin() as session:
        return unusable.remove_part(session, id, part)
