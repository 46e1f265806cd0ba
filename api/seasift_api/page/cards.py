"""The Search view's cards, each with the answers that it has had."""

from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy.orm import Session

from seasift.schemas.deployments import channel_number
from seasift.schemas.reviews import SampleRangeView
from seasift.store.tables import Review
from seasift.store.verdicts import SampleRange, active_reviews, sample_range_of
from seasift_api.page.clips import Display, card_display
from seasift_api.page.queries import SearchAddress


class Card(NamedTuple):
    item: SampleRangeView
    shown: Display
    figure: str | None  # its similarity or score
    answer: str  # this reviewer's own, or empty
    earlier: list[tuple[int, str]]  # the id of each of their reviews, and their answer before it
    others: str  # what other reviewers said


def cards_of(
    session: Session, query: SearchAddress, items: Sequence[SampleRangeView], figures: Sequence[str | None]
) -> list[Card]:
    of_items = Review.class_name == query.name, Review.recording_id.in_({item.recording for item in items})
    reviews: dict[SampleRange, list[Review]] = {}
    for review in session.scalars(active_reviews(*of_items)) if query.name else []:
        reviews.setdefault(sample_range_of(review), []).append(review)
    cards, me = [], (query.reviewer or "").casefold()
    for item, figure in zip(items, figures, strict=True):
        given = reviews.get(
            SampleRange(item.recording, channel_number(item.channel), item.first_sample, item.n_samples), []
        )
        own = [review for review in given if review.reviewer.casefold() == me]
        answers = [query.waiting_answer(item), *(review.answer.value for review in own)]
        others = {review.reviewer: review.answer.value for review in given if review not in own}
        cards.append(
            Card(
                item,
                card_display(item, "", query.band_hz),
                figure,
                answer=answers[-1],
                earlier=[(review.id, before) for review, before in zip(own, answers, strict=False)],
                others=", ".join(f"{reviewer}: {answer}" for reviewer, answer in others.items()),
            )
        )
    return cards
