"""Which reviews count, and the verdict that they give on each range of samples."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Select, and_, exists, func, select
from sqlalchemy.orm import Session, aliased

from seasift.schemas.states import Verdict
from seasift.store.tables import Analysis, Job, Recording, Review

# Other audio has taken the recording's name, and its results have gone. Its reviews wait in case it comes back.
IS_SUPERSEDED = Recording.replaced & ~(
    exists().where(Analysis.recording_id == Recording.id, Analysis.job_id == Job.id, Job.current).correlate(Recording)
)
_LATER, _ASKED = aliased(Review), aliased(Review)


def _of_same_frame_and_reviewer(other: type[Review]) -> ColumnElement[bool]:
    return and_(
        other.recording_id == Review.recording_id,
        other.channel == Review.channel,
        other.first_sample == Review.first_sample,
        other.n_samples == Review.n_samples,
        func.lower(other.reviewer) == func.lower(Review.reviewer),
    )


# The no that came with the name was stored in the same transaction, and so at the same time.
_IN_ANOTHER_SAMPLE = (
    exists()
    .where(_of_same_frame_and_reviewer(_ASKED), _ASKED.reviewed_at == Review.reviewed_at)
    .where(_ASKED.sample_id != _LATER.sample_id)
    .correlate_except(_ASKED)
)
_IS_CORRECTION = (_LATER.answer == Verdict.YES) | ((_LATER.queue == Review.queue) & ~_IN_ANOTHER_SAMPLE)
# The first test spares nearly every review the search.
_WITHDRAWN = Review.instead_of.is_not(None) & exists().where(
    _LATER.id > Review.id,
    _of_same_frame_and_reviewer(_LATER),
    (_LATER.instead_of == Review.instead_of) | ((_LATER.class_name == Review.instead_of) & _IS_CORRECTION),
)


class SampleRange(NamedTuple):
    recording_id: int
    channel: int
    first_sample: int
    n_samples: int


def sample_range_of(row: Any) -> SampleRange:
    return SampleRange(row.recording_id, row.channel, row.first_sample, row.n_samples)


def active_reviews(*conditions: ColumnElement[bool]) -> Select[Review]:
    """Select the reviews whose audio has not been replaced, oldest first.

    A review that names another class is withdrawn when its reviewer answers the original question with a yes or
    another name, or again in the same queue. A plain no elsewhere is given without seeing the name, and agrees with it.
    """
    return select(Review).join(Recording).where(~IS_SUPERSEDED, ~_WITHDRAWN, *conditions).order_by(Review.id)


def latest_by_reviewer(reviews: Iterable[Review]) -> dict[tuple[SampleRange, str], dict[str, Review]]:
    """Each reviewer's latest review, by range of samples and class."""
    latest: dict[tuple[SampleRange, str], dict[str, Review]] = defaultdict(dict)
    for review in reviews:
        latest[sample_range_of(review), review.class_name][review.reviewer.casefold()] = review
    return latest


def consensus_verdicts(session: Session, *conditions: ColumnElement[bool]) -> dict[tuple[SampleRange, str], Verdict]:
    """The reviewers' joint verdict, by range of samples and class."""
    latest = latest_by_reviewer(session.scalars(active_reviews(*conditions)))
    return {key: consensus(review.answer for review in reviews.values()) for key, reviews in latest.items()}


def consensus(answers: Iterable[Verdict]) -> Verdict:
    """Combine each reviewer's latest answer. Where they contradict each other it is unsure."""
    definite = set(answers) - {Verdict.UNSURE}
    return definite.pop() if len(definite) == 1 else Verdict.UNSURE
