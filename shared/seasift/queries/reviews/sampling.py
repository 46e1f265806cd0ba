"""The random sample of a site's frames for one class, stratified by score."""

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, Field
from sqlalchemy import select
from sqlalchemy.orm import Session

from seasift.core.errors import InvalidInputError
from seasift.core.fields import Input, Name
from seasift.queries.reviews.places import scored_frames
from seasift.queries.scope import ClassFilters, resolve
from seasift.queries.site_names import find_site
from seasift.store.registry import applied_thresholds_of
from seasift.store.tables import Analysis, FileState, Job, Sample, SampledFrame
from seasift.store.verdicts import Place

# Where strata meet, in log odds from the threshold: errors gather near it, and the great mass of frames far below.
_EDGE_LOG_ODDS = (-5, -3, -1.5, 0, 1, 2.5)


class OneClass(Input):
    site: Name = Field(examples=["Tolsta"])
    class_name: Name = Field(alias="class", examples=["tonal"])

    def jobs(self, session: Session) -> tuple[list[Job], str]:
        """The site's current jobs that have the class, and its name as they spell it."""
        site = find_site(session, self.site)
        scope = resolve(session, ClassFilters.model_validate({"site": site.name, "class": [self.class_name]}))
        if len(scope.classes) != 1:
            raise InvalidInputError("Review one class at a time.")
        return [job for job in scope.jobs.values() if scope.classes_of(job)], scope.classes[0]


class SampleRequest(OneClass):
    per_stratum: int = Field(100, ge=10, le=2000, description="Frames drawn. You need not review them all.")
    seed: int | None = Field(None, ge=0, lt=2**32, description="To draw the same frames again.")


class SampleView(BaseModel):
    id: int
    edges: list[float] = Field(description="The scores at which strata meet.")
    frames: list[int] = Field(description="How many each stratum holds in all.")


def strata_edges(threshold: float) -> NDArray[np.float32]:
    threshold = min(threshold, 0.9999)
    odds = threshold / (1 - threshold) * np.exp(_EDGE_LOG_ODDS)
    return np.asarray(odds / (1 + odds), np.float32)


def current_sample(session: Session, jobs: list[Job], name: str) -> Sample | None:
    """The latest, of those drawn from none but these jobs."""
    of_jobs = select(Sample).where(Sample.class_name == name, Sample.job_ids.contained_by([job.id for job in jobs]))
    return session.scalar(of_jobs.order_by(Sample.id.desc()).limit(1))


def draw_sample(session: Session, request: SampleRequest) -> SampleView:
    """It takes the place of any earlier one. Its order is random too, so any first part of it is a sample."""
    jobs, name = request.jobs(session)
    if len({job.model_id for job in jobs}) > 1:
        raise InvalidInputError("The site's deployments use different models. Switch them all to one first.")
    edges = strata_edges(applied_thresholds_of(jobs[0])[name])
    rng, n_strata = np.random.default_rng(request.seed), len(edges) + 1
    # Every frame gets a random key, and each stratum keeps those with the lowest.
    kept: list[list[tuple[float, float, Place]]] = [[] for _ in range(n_strata)]
    counts, bars = np.zeros(n_strata, int), np.ones(n_strata)
    for job in jobs:
        done = select(Analysis.id).filter_by(job_id=job.id, state=FileState.DONE).order_by(Analysis.id)
        for frames in scored_frames(session, job, name, session.scalars(done).all()):
            strata, keys = np.searchsorted(edges, frames.scores, "right"), rng.random(len(frames.scores))
            counts += np.bincount(strata, minlength=n_strata)
            for index in np.flatnonzero(keys < bars[strata]):
                (own := kept[strata[index]]).append((keys[index], float(frames.scores[index]), frames.place(index)))
                if len(own) > 2 * request.per_stratum:
                    own[:] = sorted(own)[: request.per_stratum]
                    bars[strata[index]] = own[-1][0]
    if not counts.any():
        raise InvalidInputError(f"{request.site} has no effort for {name} yet, so there is nothing to draw.")
    sample = Sample(
        site_id=jobs[0].deployment.site_id,
        class_name=name,
        job_ids=[job.id for job in jobs],
        edges=edges.tolist(),
        frames=counts.tolist(),
    )
    session.add(sample)
    session.flush()
    # One from each stratum in turn, shuffled so that a frame's position does not give its score away.
    turns = sorted(
        (rank + rng.random(), stratum, score, place)
        for stratum, own in enumerate(kept)
        for rank, (_, score, place) in enumerate(sorted(own)[: request.per_stratum])
    )
    chances = np.minimum(1, request.per_stratum / np.maximum(counts, 1)).tolist()
    session.add_all(
        SampledFrame(
            sample_id=sample.id, turn=turn, stratum=stratum, score=score, chance=chances[stratum], **place._asdict()
        )
        for turn, (_, stratum, score, place) in enumerate(turns)
    )
    return SampleView(id=sample.id, edges=sample.edges, frames=sample.frames)
