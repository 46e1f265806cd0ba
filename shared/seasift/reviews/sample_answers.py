"""Read the answers to a random sample. Every finding does, so it takes bare columns and only the answered frames."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import and_, bindparam, func, select
from sqlalchemy.orm import Session

from seasift.deployments.registry import applied_thresholds_of
from seasift.reviews.estimates import Reviewed
from seasift.reviews.verdicts import Place, consensus, standing
from seasift.store.tables import Job, Recording, Review, Sample, SampledFrame, Verdict

_DRAWN = select(func.count()).where(SampledFrame.sample_id == bindparam("sample"))
_REVIEWS = (
    standing(SampledFrame.sample_id == bindparam("sample"), Review.class_name == bindparam("name"))
    .join(SampledFrame, and_(*(getattr(SampledFrame, part) == getattr(Review, part) for part in Place._fields)))
    .with_only_columns(
        SampledFrame.turn, SampledFrame.score, Recording.deployment_id, Review.sample_id, Review.reviewer, Review.answer
    )
)


class SampleAnswers(NamedTuple):
    reviewed: Reviewed
    thresholds: NDArray[np.float32]  # in use for each reviewed frame
    n_drawn: int
    n_unsure: int


def read_answers(session: Session, sample: Sample) -> SampleAnswers:
    """A frame counts once it has been answered in its turn, and then everyone's answer to it counts."""
    jobs = filter(None, (session.get(Job, job_id) for job_id in sample.job_ids))
    in_use = {job.deployment_id: applied_thresholds_of(job)[sample.class_name] for job in jobs}
    by_reviewer: dict[int, dict[str, Verdict]] = {}
    answered: dict[int, tuple[float, float]] = {}
    reviews = session.execute(_REVIEWS, {"sample": sample.id, "name": sample.class_name})
    for turn, score, deployment_id, sample_id, reviewer, answer in reviews.all():
        by_reviewer.setdefault(turn, {})[reviewer.casefold()] = answer
        if sample_id == sample.id and deployment_id in in_use:
            answered[turn] = score, in_use[deployment_id]
    rows = [
        (score, threshold, verdict == Verdict.YES)
        for turn, (score, threshold) in answered.items()
        if (verdict := consensus(by_reviewer[turn].values())) != Verdict.UNSURE
    ]
    scores, thresholds, present = np.array(rows, np.float32).reshape(-1, 3).T
    reviewed = Reviewed(np.array(sample.edges, np.float32), np.array(sample.frames), scores, present == 1)
    n_drawn = session.scalar(_DRAWN, {"sample": sample.id}) or 0
    return SampleAnswers(reviewed, thresholds, n_drawn, len(answered) - len(rows))
