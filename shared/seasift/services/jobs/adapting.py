"""The work on one claimed adaptation: read the reviewed audio, fit heads, and store the new model with its test."""

import logging
import time
from collections.abc import Callable, Iterator
from itertools import groupby

import numpy as np
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from seasift.acoustics.audio.clips import read_clip
from seasift.acoustics.models.checking import CheckedModel
from seasift.acoustics.models.model import Model
from seasift.core.errors import BadFileError, ConflictError, FileChangedError, SeasiftError, UnavailableError
from seasift.core.text import printable
from seasift.inputs.labels.recordings import fingerprint
from seasift.lab.adapt.training_sets import Excerpt
from seasift.queries.adaptations import AdaptationPlan, adaptations_at, plan_adaptation
from seasift.services.excerpts import open_recording
from seasift.services.jobs.lease import Lease
from seasift.store.catalogue import add_model, model_id
from seasift.store.database import Database
from seasift.store.ledger import Claim, release, update_claimed
from seasift.store.tables import Adaptation, AdaptationRun, Site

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
    from seasift.acoustics.models.stamp import with_card  # these import onnx, which is slow to load
    from seasift.lab.adapt.fitting import fit_heads

    with database.begin() as session:
        plan = plan_adaptation(session, site)
        onnx, earlier = plan.parent.onnx, adaptations_at(session, site.name)
        update_claimed(session, lease.claim, digest=plan.digest, frames=len(plan.verdicts))
    fingerprints, unreadable = list[str](), list[str]()
    excerpts = _read_excerpts(database, lease, plan, run.roots, fingerprints.append, unreadable.append)
    fitted = fit_heads(onnx, excerpts, plan.thresholds, run.name or f"{site.name[:80]} {len(earlier) + 1}", lease.check)
    if earlier and (earlier[0].classes, earlier[0].parent) == (fitted.outcomes, model_id(plan.parent)):
        # It ends with the earlier result, so that a retry after a lost answer does not show as a failure.
        latest = select(func.max(Adaptation.id)).filter_by(site_id=site.id).scalar_subquery()
        refusal = ConflictError(
            f"These reviews teach nothing that {earlier[0].name} has not learned. That model is stored as "
            f"{earlier[0].model}, and is {'' if earlier[0].recommended else 'not '}recommended. Review more to go on."
        )
        with database.begin() as session:
            fail_adaptation(session, lease.claim, refusal, adaptation_id=latest)
        return
    finished = with_card(fitted.graph, fitted.card, [*fingerprints, *Model.load(onnx).learned_from])
    model, notes = CheckedModel(finished, Model.load(finished).card), fitted.notes
    if unreadable:
        notes.append(f"{len(unreadable)} recordings could not be read, such as {unreadable[0]}")
    if plan.parent.id != plan.jobs[0].model_id:
        parent_name = plan.parent.card["name"]
        notes.append(f"It learned from all the reviews afresh, so its parent is {parent_name}, not the model in use.")
    test = {"classes": [each.model_dump() for each in fitted.outcomes], "notes": notes}
    with database.begin() as session:
        release(session, lease.claim, finished_at=func.now())
        session.add(adaptation := Adaptation(site_id=site.id, model=add_model(session, model), test=test))
        session.flush()
        session.get_one(AdaptationRun, run.id).adaptation_id = adaptation.id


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
