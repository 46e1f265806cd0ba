"""Teach a new class from stored codes, and apply it."""

from typing import Annotated

from fastapi import APIRouter, Depends, Query

from seasift.queries.teaching import teaching_round
from seasift.schemas.teaching import TaughtClass, TeachingRound, TeachQuery, TeachRequest
from seasift.services.teaching import apply_class
from seasift_api.dependencies import APPLICATIONS, NO_PARAMETERS, Db

router = APIRouter(tags=["search"])


@router.get("/teach")
def get_teach(query: Annotated[TeachQuery, Query()], database: Db) -> TeachingRound:
    """Refit a new class from its answers so far, and list the frames to answer next with `POST /reviews`."""
    with database() as session:
        return teaching_round(session, query)


@router.post("/teach", status_code=202, dependencies=[*NO_PARAMETERS, Depends(APPLICATIONS)])
def post_teach(request: TeachRequest, database: Db) -> TaughtClass:
    """Store a model with the class, and apply it to deployments from their codes. Follow the jobs that it names."""
    with database.begin() as session:
        return apply_class(session, request)
