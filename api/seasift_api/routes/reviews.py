"""Queues to review, and the answers to them."""

from typing import Annotated

from fastapi import APIRouter, Depends, Query

from seasift.queries.reviews.listing import describe_reviews
from seasift.queries.reviews.queues import next_to_review
from seasift.schemas.paging import Page
from seasift.schemas.reviews import NewReview, QueueItem, QueueQuery, ReviewView, SampleRequest, SampleView
from seasift.services.reviews import add_review, remove_review
from seasift.services.sampling import draw_sample
from seasift_api.dependencies import NO_PARAMETERS, Db, Id, at_most

router = APIRouter(tags=["reviews"])


@router.get("/reviews/queue")
def get_queue(query: Annotated[QueueQuery, Query()], database: Db) -> Page[QueueItem]:
    """The next frames to review. Ask again when they are answered."""
    with database() as session:
        return next_to_review(session, query)


@router.post(
    "/reviews/samples", status_code=201, dependencies=[*NO_PARAMETERS, Depends(at_most(2, "samples are being drawn"))]
)
def post_sample(request: SampleRequest, database: Db) -> SampleView:
    """Draw the random queue for a class at a site. It replaces the earlier draw; the reviews stay."""
    with database.begin() as session:
        return draw_sample(session, request)


@router.post("/reviews", status_code=201, dependencies=NO_PARAMETERS)
def post_review(review: NewReview, database: Db) -> Page[ReviewView]:
    """Store an answer. A frame that is rejected leaves detected time at once, and stays effort."""
    with database.begin() as session:
        return Page(items=describe_reviews(session, add_review(session, review)), next=None)


@router.delete("/reviews/{id}", status_code=204, dependencies=NO_PARAMETERS)
def delete_review(id: Id, database: Db) -> None:
    """Withdraw an answer. Findings and accuracy follow at once."""
    with database.begin() as session:
        remove_review(session, id)
