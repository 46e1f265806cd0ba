"""Draws the random sample of a site's frames for one class, stratified by score."""

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from seasift.core.arrays import Float32s
from seasift.core.errors import InvalidInputError
from seasift.queries.reviews.sample_ranges import scored_frames
from seasift.queries.reviews.sampling import frames_that_taught, jobs_with_class, same_scorer
from seasift.schemas.reviews import SampleRequest, SampleView
from seasift.schemas.states import FileState
from seasift.store.registry import applied_thresholds_of
from seasift.store.tables import Analysis, Sample, SampledFrame
from seasift.store.verdicts import SampleRange

# Where strata meet, in log odds from the threshold: errors gather near it, and the great mass of frames far below.
_EDGE_LOG_ODDS = (-5, -3, -1.5, 0, 1, 2.5)


def strata_edges(threshold: float) -> Float32s:
    threshold = min(threshold, 0.9999)
    odds = threshold / (1 - threshold) * np.exp(_EDGE_LOG_ODDS)
    return np.asarray(odds / (1 + odds), np.float32)


def draw_sample(session: Session, request: SampleRequest) -> SampleView:
    """Draw a sample, which replaces any earlier one. Any first part of it is a random sample too.

    Frames that the model learned from would flatter it. They are not drawn: others of their stratum stand for them.
    """
    jobs, name = jobs_with_class(session, request)
    if not all(same_scorer(name, jobs[0], job) for job in jobs):
        raise InvalidInputError("The site's deployments use different models. Switch them all to one first.")
    edges = strata_edges(applied_thresholds_of(jobs[0])[name])
    rng, n_strata = np.random.default_rng(request.seed), len(edges) + 1
    # Every frame gets a random key, and each stratum keeps those with the lowest.
    kept: list[list[tuple[float, float, SampleRange]]] = [[] for _ in range(n_strata)]
    counts, drawable, max_keys = np.zeros(n_strata, int), np.zeros(n_strata, int), np.ones(n_strata)
    for job in jobs:
        taught = frames_that_taught(session, job, name)
        done = select(Analysis.id).filter_by(job_id=job.id, state=FileState.DONE).order_by(Analysis.id)
        for frames in scored_frames(session, job, name, session.scalars(done).all()):
            strata, keys = np.searchsorted(edges, frames.scores, "right"), rng.random(len(frames.scores))
            counts += np.bincount(strata, minlength=n_strata)
            if (spans := taught.get(frames.recording_id)) is not None:
                firsts = frames.first_samples
                keys[spans.covered_before(firsts + frames.lengths) > spans.covered_before(firsts)] = np.inf
            drawable += np.bincount(strata[keys < 1], minlength=n_strata)
            for index in np.flatnonzero(keys < max_keys[strata]):
                candidates = kept[strata[index]]
                candidates.append((keys[index], float(frames.scores[index]), frames.sample_range(index)))
                if len(candidates) > 2 * request.per_stratum:
                    candidates[:] = sorted(candidates)[: request.per_stratum]
                    max_keys[strata[index]] = candidates[-1][0]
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
        (rank + rng.random(), stratum, score, sample_range)
        for stratum, candidates in enumerate(kept)
        for rank, (_, score, sample_range) in enumerate(sorted(candidates)[: request.per_stratum])
    )
    chances = np.minimum(1, request.per_stratum / np.maximum(drawable, 1)).tolist()
    session.add_all(
        SampledFrame(
            sample_id=sample.id,
            turn=turn,
            stratum=stratum,
            score=score,
            chance=chances[stratum],
            **sample_range._asdict(),
        )
        for turn, (_, stratum, score, sample_range) in enumerate(turns)
    )
    return SampleView(id=sample.id, edges=sample.edges, frames=sample.frames)
