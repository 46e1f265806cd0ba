"""What to review next: to estimate, to teach, to confirm presence, or to check another reviewer."""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, zip_longest

import numpy as np
from sqlalchemy import exists, func, select
from sqlalchemy.orm import Session

from seasift.core.bins import Bin
from seasift.core.errors import InvalidInputError
from seasift.core.spans import to_us
from seasift.derive.unusable_ranges import unusable_ranges
from seasift.queries.detections import overlaps_period
from seasift.queries.presence.bins import stream_presence
from seasift.queries.reviews.sample_ranges import describe_ranges, scored_frames
from seasift.queries.reviews.sampling import current_sample, jobs_by_class, jobs_with_class
from seasift.queries.validation.sample_answers import moved_recordings
from seasift.schemas.filters import Filters
from seasift.schemas.paging import Page
from seasift.schemas.presence import PresenceQuery, Status
from seasift.schemas.reviews import QueueItem, QueueQuery
from seasift.store.catalogue import card_of
from seasift.store.registry import applied_thresholds_of
from seasift.store.tables import Analysis, Detection, Job, Recording, Review, SampledFrame, Summary
from seasift.store.verdicts import SampleRange, active_reviews, latest_by_reviewer, sample_range_of

_FILES_TO_TEACH = 150
_FILES_TO_CONFIRM = 5  # of a bin, those with its best detections
_BINS_AT_ONCE = 1000
_NEAR_LOG_ODDS = 2.5
# A file may have been cut short or damaged since the draw. Some headers state no length.
_STILL_THERE = ~exists().where(Recording.id == SampledFrame.recording_id, Recording.replaced, Recording.missing)

Scored = tuple[SampleRange, float | None]


@dataclass(frozen=True)
class _Context:
    session: Session
    query: QueueQuery
    jobs: list[Job]
    name: str
    reviews: dict[SampleRange, dict[str, Review]]  # by reviewer


def next_to_review(session: Session, query: QueueQuery) -> Page[QueueItem]:
    """Return the next frames of a queue. Nothing is reserved: what has been answered is left out the next time."""
    if query.queue == "confirm":  # it alone takes several classes, since any of them confirms a bin of them all
        found = _confirm([_context(session, query, jobs, name) for name, jobs in jobs_by_class(session, query).items()])
    else:
        context = _context(session, query, *jobs_with_class(session, query))
        queue = {"random": _random, "teach": _teach, "blind": _blind}[query.queue]
        found = ((context.name, *each) for each in queue(context))
    chosen = {(name, frame): score for name, frame, score in islice(found, query.limit)}
    views = describe_ranges(session, {frame for _, frame in chosen})
    items = [QueueItem(**dict(views[frame]), class_name=name, score=score) for (name, frame), score in chosen.items()]
    return Page(items=items, next=None)


def _context(session: Session, query: QueueQuery, jobs: list[Job], name: str) -> _Context:
    here = Recording.deployment_id.in_([job.deployment_id for job in jobs])
    reviews = latest_by_reviewer(session.scalars(active_reviews(here, Review.class_name == name)))
    return _Context(session, query, jobs, name, {frame: each for (frame, _), each in reviews.items()})


def _random(context: _Context) -> Iterator[Scored]:
    sample = current_sample(context.session, context.jobs, context.name)
    if sample is None:
        raise InvalidInputError(f"No random sample of {context.name} has been drawn here. POST /reviews/samples first.")
    # A frame that was met in another queue is asked again: it counts only in its turn.
    answered = set(map(sample_range_of, context.session.scalars(active_reviews(Review.sample_id == sample.id))))
    of_sample = select(SampledFrame).filter_by(sample_id=sample.id).where(_STILL_THERE)
    of_sample = of_sample.where(SampledFrame.recording_id.not_in(moved_recordings(context.session, sample)))
    drawn = context.session.scalars(of_sample.order_by(SampledFrame.turn))
    return _usable(context, [frame for frame in map(sample_range_of, drawn.all()) if frame not in answered])


def _blind(context: _Context) -> Iterator[Scored]:
    if not context.query.reviewer:
        raise InvalidInputError("The blind queue needs the name of the reviewer.")
    reviewer = context.query.reviewer.casefold()
    unseen = [frame for frame, reviewers in context.reviews.items() if reviewer not in reviewers]
    return _usable(context, sorted(unseen, key=lambda frame: zlib.crc32(repr(frame).encode())))


def _usable(context: _Context, frames: list[SampleRange]) -> Iterator[Scored]:
    """A period may have been marked since these were drawn or answered."""
    unusable = unusable_ranges(context.session, [job.deployment for job in context.jobs], frames)
    return ((frame, None) for frame in frames if frame not in unusable)


def _teach(context: _Context) -> Iterator[Scored]:
    """From as many files as possible, in turn: a detected frame, then the frame that the model was least sure of."""
    reviewed_in = [frame.recording_id for frame in context.reviews]
    by_file: dict[tuple[int, int], list[Scored]] = {}
    for job in context.jobs:
        threshold = _log_odds(np.array(applied_thresholds_of(job)[context.name]))
        near = Summary.top_score >= float(1 / (1 + np.exp(_NEAR_LOG_ODDS - threshold)))
        files = select(Analysis.id).join(Summary).where(Analysis.job_id == job.id, Summary.class_name == context.name)
        order = (near.desc(), Analysis.recording_id.in_(set(reviewed_in)), func.hashint4(Analysis.id))
        ids = context.session.scalars(files.order_by(*order).limit(_FILES_TO_TEACH)).all()
        for frames in scored_frames(context.session, job, context.name, ids):
            distances = _log_odds(frames.scores) - threshold
            detected = np.random.default_rng(frames.recording_id).permutation(np.flatnonzero(distances >= 0))
            uncertain = np.argsort(np.abs(distances), kind="stable")
            uncertain = uncertain[: max(1, np.count_nonzero(np.abs(distances) < _NEAR_LOG_ODDS))]
            n_most = context.query.limit + (n_reviewed := reviewed_in.count(frames.recording_id))
            pairs = zip_longest(detected[:n_most], uncertain[:n_most])
            turns = dict.fromkeys(index for pair in pairs for index in pair if index is not None)
            scored = [(frames.sample_range(index), float(frames.scores[index])) for index in turns]
            is_far = not len(distances) or distances.max() < -_NEAR_LOG_ODDS
            key = (n_reviewed + 1000 * is_far, zlib.crc32(b"%d" % frames.recording_id))
            by_file.setdefault(key, []).extend(each for each in scored if each[0] not in context.reviews)
    turns_of_files = [(had + turn, tie, each) for (had, tie), rest in by_file.items() for turn, each in enumerate(rest)]
    return (each for _, _, each in sorted(turns_of_files, key=lambda row: row[:2]))


def _confirm(contexts: list[_Context]) -> Iterator[tuple[str, SampleRange, float | None]]:
    """The best unreviewed frame of each positive bin that is not yet confirmed. After a no, its next best.

    Between classes, the best is the one furthest over its own threshold.
    """
    session, asked, names = contexts[0].session, contexts[0].query, ",".join(each.name for each in contexts)
    given = asked.model_dump(include={"site", "timezone", "start", "end"})
    query = PresenceQuery.model_validate(given | {"class": [names], "bin": Bin(asked.bin), "limit": _BINS_AT_ONCE})
    for _, each in stream_presence(session, query).rows:
        if each.status == Status.DETECTED and not each.confirmed_s:
            period = Filters.model_validate({"start": each.start, "end": each.end})
            candidates = [
                (_margin(score, applied_thresholds_of(job)[context.name]), score, context.name, frame)
                for context in contexts
                for job in context.jobs
                for frame, score in _best_frames(context, job, period)
            ]
            if candidates:
                _, score, name, frame = max(candidates, key=lambda found: found[:2])
                yield name, frame, score


def _best_frames(context: _Context, job: Job, period: Filters) -> Iterator[tuple[SampleRange, float]]:
    assert period.start and period.end
    card = card_of(job.model)
    inside = overlaps_period(job.id, context.name, max(card.frame_s, card.hop_s), period.start, period.end)
    files = select(Detection.analysis_id).where(*inside).group_by(Detection.analysis_id)
    ids = context.session.scalars(files.order_by(func.max(Detection.score).desc()).limit(_FILES_TO_CONFIRM)).all()
    for frames in scored_frames(context.session, job, context.name, ids):
        within = (frames.starts_us >= to_us(period.start)) & (frames.starts_us < to_us(period.end))
        hits = np.flatnonzero(within & (frames.scores >= np.float32(applied_thresholds_of(job)[context.name])))
        ranked = (
            (frames.sample_range(index), float(frames.scores[index]))
            for index in hits[np.argsort(-frames.scores[hits])]
        )
        yield from islice((each for each in ranked if each[0] not in context.reviews), 1)


def _margin(score: float, threshold: float) -> float:
    return float(np.diff(_log_odds(np.array([threshold, score])))[0])


def _log_odds(scores: np.ndarray) -> np.ndarray:
    kept = np.clip(scores.astype(np.float32).astype(float), 1e-7, 1 - 1e-7)
    return np.asarray(np.log(kept / (1 - kept)))
