"""The cards of Search, Review and Presence, each with the answers that it has had."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from seasift.core.class_titles import title_of
from seasift.schemas.deployments import channel_number
from seasift.schemas.reviews import SampleRangeView
from seasift.store.tables import Recording, Review
from seasift.store.verdicts import SampleRange, active_reviews, latest_by_reviewer, sample_range_of
from seasift_api.page.clips import Display, card_display
from seasift_api.page.queries import SearchAddress, SiteQuery


class Mark(NamedTuple):
    """How a card shows this reviewer's answer."""

    answer: str = ""
    text: str = ""
    other: str = ""  # the class that they named instead


class Answers(NamedTuple):
    mark: Mark
    earlier: list[tuple[list[int], Mark]]  # for each of their answers, the ids of its reviews and the mark before it
    others: str  # what other reviewers said


class Card(NamedTuple):
    item: SampleRangeView
    shown: Display
    figure: str | None  # its similarity or score
    answers: Answers


def cards_of(
    session: Session, query: SearchAddress, items: Sequence[SampleRangeView], figures: Sequence[str | None]
) -> list[Card]:
    """The Search view's, whose answers wait in the address until the sound has a name."""
    if query.name:
        answers = answers_to(session, items, query.name, query.reviewer)
    else:
        answers = [Answers(Mark(waiting, waiting), [], "") for waiting in map(query.waiting_answer, items)]
    shown = [card_display(item, "", query.band_hz) for item in items]
    return [Card(*each) for each in zip(items, shown, figures, answers, strict=True)]


def answers_to(session: Session, items: Sequence[SampleRangeView], name: str, reviewer: str | None) -> list[Answers]:
    of_items = Review.recording_id.in_({item.recording for item in items})
    given = defaultdict[SampleRange, list[Review]](list)
    for review in session.scalars(active_reviews(of_items, Review.class_name == name)):
        given[sample_range_of(review)].append(review)
    # Withdrawn names too, since undoing a later answer brings them back. Each has the time of the no that gave it.
    naming = session.scalars(select(Review).where(of_items, Review.instead_of == name)).all()
    named = {(sample_range_of(each), each.reviewer, each.reviewed_at): each for each in naming}
    of_named = active_reviews(of_items, Review.class_name.in_({each.class_name for each in naming}))
    standing = {each.id for by in latest_by_reviewer(session.scalars(of_named)).values() for each in by.values()}
    found, me = [], (reviewer or "").casefold()
    for item in items:
        frame = SampleRange(item.recording, channel_number(item.channel), item.first_sample, item.n_samples)
        mark, other, earlier, others = Mark(), "", list[tuple[list[int], Mark]](), dict[str, str]()
        for review in given[frame]:
            if review.reviewer.casefold() != me:
                others[review.reviewer] = review.answer.value
                continue
            naming_review = named.get((frame, review.reviewer, review.reviewed_at))
            earlier.append(([review.id, *([naming_review.id] if naming_review else [])], mark))
            other = naming_review.class_name if naming_review and naming_review.id in standing else other
            mark = Mark(review.answer.value, title_of(other) or review.answer.value, other)
        found.append(Answers(mark, earlier, ", ".join(f"{who}: {answer}" for who, answer in others.items())))
    return found


def answered_frames(
    session: Session, query: SiteQuery, name: str, *, only_by: str | None = None
) -> tuple[list[SampleRange], bool]:
    """A page of the site's frames that have been answered, the latest first, and whether there are more."""
    deployments = [job.deployment_id for job in query.scope(session).jobs.values()]
    reviews = active_reviews(Review.class_name == name, Recording.deployment_id.in_(deployments))
    if only_by:
        reviews = reviews.where(func.lower(Review.reviewer) == func.lower(only_by))
    latest: dict[SampleRange, Review] = {}
    for review in reversed(session.scalars(reviews).all()):
        latest.setdefault(sample_range_of(review), review)
    frames = [frame for frame, review in latest.items() if query.said in (None, review.answer.value)]
    end = query.page * query.limit
    return frames[end - query.limit : end], len(frames) > end
