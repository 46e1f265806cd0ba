"""What an adaptation would learn from, how far one has come, and those that were made."""

import hashlib
from collections import defaultdict
from typing import NamedTuple

import numpy as np
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from seasift.core import errors
from seasift.core.errors import InvalidInputError, NotFoundError
from seasift.derive.unusable_ranges import usable_verdicts
from seasift.queries.reviews.sample_ranges import ScoredFrames, describe_ranges, scored_frames
from seasift.queries.reviews.sampling import taught_as
from seasift.queries.scope.resolving import resolve
from seasift.queries.scope.site_names import find_site
from seasift.schemas.adaptation import AdaptationProgress, AdaptationState, AdaptationView
from seasift.schemas.cards import ClassCard
from seasift.schemas.filters import Filters
from seasift.schemas.reviews import SampleRangeView
from seasift.schemas.states import FileState, Verdict
from seasift.store.catalogue import card_of, find_model, model_id
from seasift.store.codes import original_sha256
from seasift.store.ledger import is_free
from seasift.store.registry import settings_of
from seasift.store.tables import Adaptation, AdaptationRun, Analysis, Job, Site, StoredModel
from seasift.store.verdicts import SampleRange

MAX_REVIEWS = 20_000
_BACKGROUND_FILES, _BACKGROUND_FRAMES_PER_FILE = 60, 2
_RUNS = select(AdaptationRun, Site.name, is_free(AdaptationRun)).join(Site).order_by(AdaptationRun.id.desc()).limit(1)


class AdaptationPlan(NamedTuple):
    jobs: list[Job]
    parent: StoredModel
    thresholds: dict[str, float]
    carried: dict[str, ClassCard]  # the heads of the models in use, which stay unless they are fitted again
    taught: list[str]  # those of them that adapting leaves alone
    gains_db: dict[int, float]  # by deployment
    verdicts: dict[SampleRange, dict[str, bool]]  # whether each class is present; empty for a background frame
    views: dict[SampleRange, SampleRangeView]
    digest: str  # of all but the background frames, which change while a job runs


def plan_adaptation(session: Session, site: Site) -> AdaptationPlan:
    """Gather what a site's model would learn from, or refuse. No audio is read."""
    jobs = list(resolve(session, Filters(site=[site.name])).jobs.values())
    parent = original_of(session, jobs)
    thresholds = _thresholds(session, jobs, parent)
    gains_db = {job.deployment_id: settings_of(job.deployment).input_config(card_of(parent))["gain_db"] for job in jobs}
    consensus = usable_verdicts(session, [job.deployment for job in jobs])
    latest_last = sorted(jobs, key=lambda job: job.model_id)
    carried = {each.name: each for job in latest_last for each in card_of(job.model).classes if each.head}
    taught = [name for name in carried if session.scalar(select(taught_as(name).exists()))]
    verdicts: dict[SampleRange, dict[str, bool]] = defaultdict(dict)
    for (frame, name), verdict in consensus.items():
        if verdict != Verdict.UNSURE and name not in taught:
            verdicts[frame][name] = verdict == Verdict.YES
    if not verdicts:
        but = f", but for those of {', '.join(taught)}, which teaching has used" if taught else ""
        raise InvalidInputError(
            f"There are no reviews here to learn from{but}. Those in unusable periods do not count. "
            "Review the teach queue first."
        )
    if len(verdicts) > MAX_REVIEWS:
        raise InvalidInputError(f"Over {MAX_REVIEWS:,} frames are reviewed. Export them for `seasift train` instead.")
    digest = hashlib.sha256(repr((parent.sha256, thresholds, gains_db, consensus)).encode()).hexdigest()
    reviewed = {frame for frame, _ in consensus}
    verdicts |= {frame: {} for frame in _background_frames(session, jobs) if frame not in reviewed}
    views = describe_ranges(session, verdicts)
    return AdaptationPlan(jobs, parent, thresholds, carried, taught, gains_db, verdicts, views, digest)


def adaptations_at(session: Session, site_name: str) -> list[AdaptationView]:
    """The site's adapted models, the newest first."""
    site = find_site(session, site_name)
    made = session.scalars(select(Adaptation).filter_by(site_id=site.id).order_by(Adaptation.id.desc()))
    return [_view(site.name, each) for each in made]


def latest_progress(session: Session, site_name: str) -> AdaptationProgress | None:
    """How the site's latest request to adapt stands, if there has been one."""
    row = session.execute(_RUNS.where(Site.id == find_site(session, site_name).id)).first()
    return _progress(session, *row) if row else None


def poll_adaptation(session: Session, run_id: int) -> AdaptationProgress:
    """The progress of one request, for whoever waits for it. If it has failed, its error is raised."""
    row = session.execute(_RUNS.where(AdaptationRun.id == run_id)).first()
    if row is None:
        raise NotFoundError("The site was deleted while its model was being adapted.")
    if row[0].error:
        raise getattr(errors, row[0].error)(row[0].problem)
    return _progress(session, *row)


def _progress(session: Session, run: AdaptationRun, site: str, is_unclaimed: bool) -> AdaptationProgress:
    state: AdaptationState = "reading" if run.frames_read < run.frames else "fitting"
    if run.finished_at:
        state = "done" if run.adaptation_id else "failed"
    elif is_unclaimed:
        state = "waiting"
    made = _view(site, session.get_one(Adaptation, run.adaptation_id)) if run.adaptation_id else None
    problem = None if made else run.problem
    return AdaptationProgress(
        site=site, state=state, frames=run.frames, frames_read=run.frames_read, problem=problem, adaptation=made
    )


def _view(site: str, adaptation: Adaptation) -> AdaptationView:
    card = card_of(adaptation.model)
    return AdaptationView(
        site=site,
        model=model_id(adaptation.model),
        name=card.name,
        parent=(card.parent or "")[:12],
        recommended=any(each["better"] for each in adaptation.test["classes"]),
        from_codes=not card.has_embedding_heads,
        made_at=adaptation.made_at,
        **adaptation.test,
    )


def original_of(session: Session, jobs: list[Job]) -> StoredModel:
    """The model that new heads are set on. One adapted from it has learned from the reviews that would test them."""
    originals = {original_sha256(job.model) for job in jobs}
    if len(originals) > 1:
        raise InvalidInputError("The site's deployments use different models. Switch them all to one first.")
    try:
        return find_model(session, originals.pop())
    except InvalidInputError:
        raise InvalidInputError(
            "This model was adapted from one that is not stored here. Add that one first."
        ) from None


def _thresholds(session: Session, jobs: list[Job], parent: StoredModel) -> dict[str, float]:
    of_parent = select(Job.thresholds).where(
        Job.model_id == parent.id, Job.deployment_id.in_([job.deployment_id for job in jobs])
    )
    used = session.scalar(of_parent.order_by(Job.posted_at.desc()))
    return {each.name: each.threshold for each in card_of(parent).classes} | (used or {})


def _background_frames(session: Session, jobs: list[Job]) -> list[SampleRange]:
    """A few ordinary frames from each of some files, the same each time."""
    rng, drawn = np.random.default_rng(0), list[SampleRange]()
    for job in jobs:
        done = select(Analysis.id).filter_by(job_id=job.id, state=FileState.DONE).order_by(func.hashint4(Analysis.id))
        ids = session.scalars(done.limit(-(-_BACKGROUND_FILES // len(jobs)))).all()
        files: dict[int, ScoredFrames] = {}
        # A file may be no effort for some classes, as at a low rate. It is drawn from if it is effort for any.
        for name in card_of(job.model).class_names:
            if len(files) < len(ids):
                scored = scored_frames(session, job, name, ids)
                files = {each.recording_id: each for each in scored if len(each.scores)} | files
        for frames in files.values():
            drawn += map(frames.sample_range, rng.permutation(len(frames.scores))[:_BACKGROUND_FRAMES_PER_FILE])
    return drawn
