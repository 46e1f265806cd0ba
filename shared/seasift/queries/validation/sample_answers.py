"""Read the answers to a random sample. Every finding does, so it takes bare columns."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from sqlalchemy import any_, bindparam, select
from sqlalchemy.orm import Session

from seasift.core.arrays import Float32s, Integers
from seasift.derive.unusable_ranges import unusable_ranges
from seasift.queries.validation.estimates import Reviewed
from seasift.schemas.states import Verdict
from seasift.store.registry import applied_thresholds_of, score_alike
from seasift.store.tables import Job, Recording, Review, Sample, SampledFrame
from seasift.store.verdicts import SampleRange, active_reviews, consensus

# Frames and reviews are matched here, not joined: until Postgres has analysed a new sample, its plan is quadratic.
_DRAWN = select(*(getattr(SampledFrame, part) for part in SampleRange._fields), SampledFrame.score).where(
    SampledFrame.sample_id == bindparam("sample")
)
_REVIEWS = active_reviews(Review.class_name == bindparam("name"), Review.recording_id == any_(bindparam("recordings")))
_ANSWERS = _REVIEWS.with_only_columns(
    *(getattr(Review, part) for part in SampleRange._fields),
    *(Recording.deployment_id, Review.sample_id, Review.reviewer, Review.answer),
)


class SampleAnswers(NamedTuple):
    reviewed: Reviewed
    thresholds: Float32s  # in use for each reviewed frame
    n_drawn: int
    n_unsure: int


def sampled_jobs(session: Session, sample: Sample) -> list[Job]:
    """The jobs that it was drawn from, but for those of deployments that were deleted or have left its site."""
    return [job for job in _drawn_from(session, sample) if job.deployment.site_id == sample.site_id]


def moved_jobs(session: Session, sample: Sample) -> list[Job]:
    """The jobs that it was drawn from whose deployments are now at another site."""
    return [job for job in _drawn_from(session, sample) if job.deployment.site_id != sample.site_id]


def moved_recordings(session: Session, sample: Sample) -> set[int]:
    """The recordings whose drawn frames no longer tell of the sample's site."""
    if not (moved := [job.deployment_id for job in moved_jobs(session, sample)]):
        return set()
    drawn = select(SampledFrame.recording_id).filter_by(sample_id=sample.id).join(Recording)
    return set(session.scalars(drawn.where(Recording.deployment_id.in_(moved))))


def _drawn_from(session: Session, sample: Sample) -> list[Job]:
    return [job for job_id in sample.job_ids if (job := session.get(Job, job_id))]


def covered_jobs(session: Session, sample: Sample, jobs: Iterable[Job]) -> list[Job]:
    """Those of these jobs for which a sample speaks: it was drawn from their scores, or from the same in another job.

    So teaching or adapting one class neither loses the others' accuracy nor clears their failure.
    """
    sampled = sampled_jobs(session, sample)
    return [job for job in jobs if any(score_alike(each, job, sample.class_name) for each in sampled)]


def read_answers(session: Session, sample: Sample, jobs: Iterable[Job]) -> SampleAnswers:
    """Read a sample's verdicts. A frame counts once answered in the random queue, and then by everyone's answers.

    The thresholds are those of `jobs`, and in the sample's other deployments those of the job that is in use there.
    """
    sampled, asked_jobs = sampled_jobs(session, sample), covered_jobs(session, sample, jobs)
    others = {job.deployment for job in sampled} - {job.deployment for job in asked_jobs}
    current = covered_jobs(session, sample, filter(None, (each.current_job for each in others)))
    in_use = {
        job.deployment_id: applied_thresholds_of(job)[sample.class_name] for job in (*sampled, *current, *asked_jobs)
    }
    drawn = {row[:-1]: row[-1] for row in session.execute(_DRAWN, {"sample": sample.id}).all()}
    edges, frames = np.array(sample.edges, np.float32), np.array(sample.frames)
    ranges, moved = [SampleRange(*each) for each in drawn], moved_recordings(session, sample)
    gone = unusable_ranges(session, {job.deployment for job in sampled}, ranges)
    if gone := gone.union(each for each in ranges if each.recording_id in moved):
        # The draw was random, so each stratum has shrunk by about the share of its drawn frames that went.
        usable = {frame: score for frame, score in drawn.items() if frame not in gone}
        kept_share = _count_by_stratum(edges, usable.values()) / np.maximum(_count_by_stratum(edges, drawn.values()), 1)
        drawn, frames = usable, np.ceil(frames * kept_share).astype(np.int64)
    asked = {"name": sample.class_name, "recordings": list({frame[0] for frame in drawn})}
    by_reviewer: dict[tuple[int, ...], dict[str, Verdict]] = {}
    answered: dict[tuple[int, ...], tuple[float, float]] = {}
    for *parts, deployment_id, sample_id, reviewer, answer in session.execute(_ANSWERS, asked).all():
        by_reviewer.setdefault(frame := tuple(parts), {})[reviewer.casefold()] = answer
        if sample_id == sample.id and frame in drawn and deployment_id in in_use:
            answered[frame] = drawn[frame], in_use[deployment_id]
    rows = [
        (score, threshold, verdict == Verdict.YES)
        for frame, (score, threshold) in answered.items()
        if (verdict := consensus(by_reviewer[frame].values())) != Verdict.UNSURE
    ]
    scores, thresholds, present = np.array(rows, np.float32).reshape(-1, 3).T
    reviewed = Reviewed(edges, frames, scores, present == 1)
    return SampleAnswers(reviewed, thresholds, len(drawn), len(answered) - len(rows))


def _count_by_stratum(edges: Float32s, scores: Iterable[float]) -> Integers:
    return np.bincount(np.searchsorted(edges, np.fromiter(scores, np.float32), "right"), minlength=len(edges) + 1)
