"""Pages of reviews. As an export, they are labels for `seasift train`."""

from collections.abc import Sequence
from datetime import timedelta

from pydantic import TypeAdapter
from sqlalchemy import ColumnElement, Float, cast, func, select
from sqlalchemy.orm import Session

from seasift.core.errors import InvalidInputError
from seasift.queries.reviews.sample_ranges import describe_ranges
from seasift.queries.scope.resolving import Scope, resolve
from seasift.schemas.filters import Filters
from seasift.schemas.paging import Page, RowId
from seasift.schemas.reviews import ReviewQuery, ReviewView
from seasift.schemas.states import Verdict
from seasift.store.paging import next_cursor, read_cursor
from seasift.store.tables import Recording, Review, StoredSegment
from seasift.store.verdicts import IS_SUPERSEDED, active_reviews, consensus_verdicts, sample_range_of


def list_reviews(session: Session, query: ReviewQuery) -> Page[ReviewView]:
    scope = resolve(session, query)
    conditions = reviews_in(session, scope, query, query.classes)
    after: int = read_cursor(query.cursor, TypeAdapter(RowId)) or 0
    rows = session.scalars(active_reviews(Review.id > after, *conditions).limit(query.limit + 1)).all()
    stale = select(func.count()).select_from(Review).join(Recording).where(IS_SUPERSEDED, conditions[0])
    n_stale = session.scalar(stale)
    notes = query.period_notes()
    notes += [f"{n_stale:,} reviews are left out: other audio has taken their file's name."] if n_stale else []
    items = describe_reviews(session, rows[: query.limit])
    return Page(items=items, next=next_cursor(rows, query.limit, lambda row: row.id), notes=notes)


def reviews_in(session: Session, scope: Scope, filters: Filters, classes: Sequence[str]) -> list[ColumnElement[bool]]:
    """Conditions on reviews and their recordings. The first is on the deployment."""
    conditions: list[ColumnElement[bool]] = [
        Recording.deployment_id.in_([job.deployment_id for job in scope.jobs.values()])
    ]
    if classes:
        known = {*scope.classes, *session.scalars(select(Review.class_name).distinct())}
        if unknown := [name for name in classes if name.casefold() not in known]:
            raise InvalidInputError(f"Unknown class {unknown[0]!r}. Known classes: {', '.join(sorted(known))}.")
        conditions.append(Review.class_name.in_([name.casefold() for name in classes]))
    into_file_s = (
        select(
            StoredSegment.offset_s + cast(Review.first_sample - StoredSegment.first_sample, Float) / Recording.rate_hz
        )
        .where(StoredSegment.recording_id == Review.recording_id, StoredSegment.first_sample <= Review.first_sample)
        .order_by(StoredSegment.number.desc())
        .limit(1)
        .correlate(Review, Recording)
    )
    start = Recording.start + into_file_s.scalar_subquery() * timedelta(seconds=1)
    if filters.start:
        conditions.append(
            start + cast(Review.n_samples, Float) / Recording.rate_hz * timedelta(seconds=1) > filters.start
        )
    if filters.end:
        conditions.append(start < filters.end)
    return conditions


def describe_reviews(session: Session, reviews: Sequence[Review]) -> list[ReviewView]:
    ranges = describe_ranges(session, set(map(sample_range_of, reviews)))
    verdicts = consensus_verdicts(session, Review.recording_id.in_({review.recording_id for review in reviews}))
    copied = ("id", "class_name", "answer", "reviewer", "reviewed_at", "queue", "chance")
    return [
        ReviewView(
            **dict(ranges[sample_range_of(review)]),
            **{name: getattr(review, name) for name in copied},
            verdict=verdicts.get((sample_range_of(review), review.class_name), Verdict.UNSURE),  # undone meanwhile
        )
        for review in reviews
    ]
