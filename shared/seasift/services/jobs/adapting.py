"""The work on one claimed adaptation: read the reviewed audio, fit heads, and store the new model with its test."""

import logging
import time
from collections.abc import Callable, Collection, Iterator
from itertools import groupby
from typing import cast

import numpy as np
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from seasift.acoustics.audio.clips import read_clip
from seasift.acoustics.codes.projection import Projection
from seasift.acoustics.models.model import Model
from seasift.core.errors import (
    BadFileError,
    ConflictError,
    FileChangedError,
    InvalidInputError,
    SeasiftError,
    UnavailableError,
)
from seasift.core.text import printable
from seasift.inputs.labels.recordings import fingerprint
from seasift.lab.adapt.teaching import BACKGROUND_FRAMES
from seasift.lab.adapt.training_sets import Excerpt
from seasift.queries.adaptations import AdaptationPlan, adaptations_at, plan_adaptation
from seasift.queries.search.scanning import random_codes
from seasift.schemas.adaptation import HeadInput
from seasift.schemas.cards import Card
from seasift.services.excerpts import open_recording
from seasift.services.jobs.lease import Lease
from seasift.services.jobs.projections import store_projection
from seasift.store.catalogue import add_model, card_of, model_id
from seasift.store.codes import find_projection
from seasift.store.database import Database
from seasift.store.ledger import Claim, release, update_claimed
from seasift.store.stored_files import audio_marks
from seasift.store.tables import Adaptation, AdaptationRun, Site, StoredModel

log = logging.getLogger(__name__)

# One that takes its process down with it must not go round all the workers for ever.
MAX_STARTS = 5
_PROGRESS_EVERY_S = 0.5


def run_adaptation(database: Database, lease: Lease, *_: object) -> None:
    """One that is taken over begins again, since nothing is stored before its last transaction."""
    with database.begin() as session:
        update_claimed(session, lease.claim, starts=AdaptationRun.starts + 1, frames_read=0)
        run = session.get_one(AdaptationRun, lease.claim.id)
        site = session.get_one(Site, run.site_id)
    log.info("adapting at %r started", site.name)
    try:
        if run.starts > MAX_STARTS:
            raise UnavailableError(f"Adapting was interrupted {MAX_STARTS} times. See the log, and then ask again.")
        _adapt(database, lease, run, site)
        log.info("adapting at %r ended", site.name)
    except SeasiftError as error:
        log.warning("adapting at %r failed: %s", site.name, printable(str(error)))
        with database.begin() as session:
            fail_adaptation(session, lease.claim, error)


def give_up_adaptation(database: Database, claim: Claim, fault: str) -> None:
    with database.begin() as session:
        fail_adaptation(session, claim, UnavailableError(f"Adapting {fault}. Ask again to retry."))


def fail_adaptation(session: Session, claim: Claim, error: SeasiftError, **values: object) -> None:
    """Store the error, so that whoever waits for the adaptation can raise it again."""
    base = next(each for each in type(error).__mro__ if each.__module__ == SeasiftError.__module__)
    release(session, claim, finished_at=func.now(), error=base.__name__, problem=printable(str(error)), **values)


def _adapt(database: Database, lease: Lease, run: AdaptationRun, site: Site) -> None:
    from seasift.lab.adapt import fitting
    from seasift.lab.adapt.assembly import assemble  # it imports onnx, which is slow to load

    with database.begin() as session:
        plan = plan_adaptation(session, site)
        onnx, earlier = plan.parent.onnx, adaptations_at(session, site.name)
        update_claimed(session, lease.claim, digest=plan.digest, frames=len(plan.verdicts))
        background = random_codes(session, plan.jobs, BACKGROUND_FRAMES)
        in_use = [model.onnx for model in {job.model for job in plan.jobs}] if plan.carried else []
        learned = audio_marks(session, {frame.recording_id for frame in plan.verdicts})
    projection = _projection(database, lease, plan.parent)
    learned += [mark for each in in_use for mark in Model.load(each).learned_from]
    unreadable: list[str] = []
    excerpts = _read_excerpts(database, lease, plan, run.roots, learned.append, unreadable.append)
    facts = fitting.SiteFacts(plan.thresholds, projection, background)
    fitted = fitting.fit_heads(Model.load(onnx), excerpts, facts, cast(HeadInput, run.heads), lease.check)
    notes = fitted.notes
    if unreadable:
        notes.append(f"{len(unreadable)} recordings could not be read, such as {unreadable[0]}")
    if not fitted.classes:
        advice = "Adapting needs the reviewed audio." if unreadable else "Review the teach queue."
        raise InvalidInputError(" ".join(["There is nothing to learn from yet.", advice, *notes]))
    result = fitted.outcomes, model_id(plan.parent), not fitted.embedding_heads
    if earlier and (earlier[0].classes, earlier[0].parent, earlier[0].from_codes) == result:
        # It ends with the earlier result, so that a retry after a lost answer does not show as a failure.
        latest = select(func.max(Adaptation.id)).filter_by(site_id=site.id).scalar_subquery()
        refusal = ConflictError(
            f"These reviews teach nothing that {earlier[0].name} has not learned. That model is stored as "
            f"{earlier[0].model}, and is {'' if earlier[0].recommended else 'not '}recommended. Review more to go on."
        )
        with database.begin() as session:
            fail_adaptation(session, lease.claim, refusal, adaptation_id=latest)
        return
    own = [each.model_copy(update={"threshold": plan.thresholds[each.name]}) for each in card_of(plan.parent).classes]
    model = assemble(
        onnx,
        projection,
        [*own, *plan.carried.values(), *fitted.classes.values()],
        name=run.name or f"{site.name[:80]} {len(earlier) + 1}",
        learned_from=learned,
        embedding_heads=fitted.embedding_heads,
    )
    notes += _notes_on_heads(plan, fitted.classes, model.card)
    test = {"classes": [each.model_dump() for each in fitted.outcomes], "notes": notes}
    with database.begin() as session:
        release(session, lease.claim, finished_at=func.now())
        session.add(adaptation := Adaptation(site_id=site.id, model=add_model(session, model), test=test))
        session.flush()
        session.get_one(AdaptationRun, run.id).adaptation_id = adaptation.id


def _projection(database: Database, lease: Lease, parent: StoredModel) -> Projection:
    store_projection(database, parent, lease.check)
    with database() as session:
        stored = find_projection(session, parent)
    if stored is None:
        raise UnavailableError("The model's codes could not be prepared. See the log, and then ask again.")
    if stored.values is None:
        raise InvalidInputError(f"The model {card_of(parent).name} has no embedding to learn from. Adapt another.")
    return Projection.from_bytes(stored.values)


def _notes_on_heads(plan: AdaptationPlan, fitted: Collection[str], card: Card) -> Iterator[str]:
    if card.has_embedding_heads:
        yield (
            "Its heads read the whole embedding, so applying it reads all the audio again, and no class can be taught "
            "on top of it. To avoid both, adapt with heads that read codes."
        )
    if kept := [name for name in plan.carried if name not in fitted]:
        yield f"It keeps {', '.join(kept)} as in the model in use."
    in_use = [card_of(job.model) for job in plan.jobs if job.model_id != plan.parent.id]
    if in_use:
        parent = card_of(plan.parent).name
        yield f"It learned from all the reviews afresh, so its parent is {parent}, not the model in use."
    if lost := sorted({name for each in in_use for name in each.class_names} - set(card.class_names)):
        yield f"It lacks {', '.join(lost)}, which the model in use has."


def _read_excerpts(
    database: Database,
    lease: Lease,
    plan: AdaptationPlan,
    roots: list[str] | None,
    on_opened: Callable[[str], None],
    on_unreadable: Callable[[str], None],
) -> Iterator[Excerpt]:
    """Yield the plan's audio file by file, and keep the run's count of frames up to date."""
    n_read, reported_s = 0, time.monotonic()
    for recording_id, group in groupby(sorted(plan.verdicts), key=lambda each: each.recording_id):
        frames = list(group)
        try:
            with open_recording(database, recording_id, roots) as opened:
                on_opened(fingerprint(*opened))
                for frame in frames:
                    view = plan.views[frame]
                    clip = read_clip(*opened, offset_s=view.offset_s, duration_s=view.duration_s, channel=frame.channel)
                    samples = clip.samples * np.float32(10 ** (plan.gains_db[view.deployment] / 20))
                    yield Excerpt(recording_id, samples, clip.rate_hz, plan.verdicts[frame])
                    n_read += 1
                    if time.monotonic() - reported_s > _PROGRESS_EVERY_S:
                        reported_s = time.monotonic()
                        with database.begin() as session:
                            update_claimed(session, lease.claim, frames_read=n_read)
        except (BadFileError, FileChangedError) as error:
            on_unreadable(f"{plan.views[frames[0]].file}: {error}")
            lease.check()
    with database.begin() as session:
        update_claimed(session, lease.claim, frames_read=len(plan.verdicts))
