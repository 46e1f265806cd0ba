"""Bring a deployment in line with its files and settings: times, the ledger's files, derived rows.

It all happens in one transaction, so a query sees the old settings or the new, never a mixture.
"""

from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

from sqlalchemy import (
    ARRAY,
    ColumnElement,
    Double,
    Integer,
    any_,
    case,
    cast,
    exists,
    func,
    insert,
    literal,
    or_,
    select,
    update,
)
from sqlalchemy.orm import Session

from seasift.acoustics.audio.header import MAX_DURATION_S
from seasift.core.errors import InvalidInputError
from seasift.derive.timeline import FileFacts, time_files_lazily
from seasift.schemas.states import FileState
from seasift.services.jobs.copies import refuse_copies
from seasift.services.jobs.rederiving import derive_again
from seasift.services.jobs.renames import drop_replaced, follow_duplicates, follow_renames
from seasift.services.jobs.wanted_facts import mark_lacking
from seasift.store.database import lock_results
from seasift.store.facts import delete_unused_facts
from seasift.store.ledger import ClaimLostError
from seasift.store.registry import settings_of
from seasift.store.stored_files import DECODING_FAILED, IS_SCORED
from seasift.store.tables import Analysis, Deployment, Job, Recording, StoredSegment

_TIMING = ("start", "start_origin", "name_difference_s", "left_out", "stray")
_BATCH_ROWS = 2000
_GONE = "It left the source before it was analysed."


def reconcile(session: Session, deployment_id: int, unseen: list[int] | None, check: Callable[[], None]) -> None:
    """Apply a deployment's listing and settings, or raise InvalidInputError to refuse it all.

    `unseen` has the recordings that a whole listing lacked, and is None if there was no listing.
    """
    lock_results(session, deployment_id)
    # One statement, so that the thresholds and the settings are those of one revision.
    jobs = session.scalars(select(Job).filter_by(deployment_id=deployment_id)).all()
    if not jobs:
        raise ClaimLostError
    deployment = jobs[0].deployment
    if unseen is not None:
        follow_renames(session, deployment_id, unseen)
    drop_replaced(session, Recording.deployment_id == deployment_id)
    delete_unused_facts(session, deployment_id)
    _time_recordings(session, deployment)
    refuse_copies(session, deployment)
    for job in jobs:
        list_files(session, job)
        derive_again(session, job, check)
        mark_lacking(session, job)
    length_s = func.coalesce(StoredSegment.n_samples / cast(Recording.rate_hz, Double), MAX_DURATION_S)
    longest_s = (
        select(func.max(StoredSegment.offset_s + length_s)).join(Recording).filter_by(deployment_id=deployment_id)
    )
    applied = {
        "applied_revision": deployment.revision,
        "applied_settings": deployment.settings,
        "derive_again": False,
        "longest_s": longest_s.scalar_subquery(),
    }
    session.execute(update(Deployment).filter_by(id=deployment_id).values(applied))
    for job in jobs:
        session.execute(update(Job).filter_by(id=job.id).values(applied_thresholds=job.thresholds))


def _time_recordings(session: Session, deployment: Deployment) -> None:
    n_facts = len(FileFacts._fields)
    scored = exists().where(Analysis.recording_id == Recording.id, Analysis.job_id == Job.id, Analysis.duration_s > 0)
    lost = Recording.missing & exists().where(
        Job.deployment_id == deployment.id, Job.takes_new_files, ~scored.correlate(Recording, Job)
    )
    worked_out = {"lost": lost, "scored": IS_SCORED & ~DECODING_FAILED}
    names = (*FileFacts._fields, *_TIMING, "id")
    files = (
        select(*(worked_out[name].label(name) if name in worked_out else getattr(Recording, name) for name in names))
        .where(Recording.deployment_id == deployment.id, ~Recording.replaced | IS_SCORED)
        .order_by(Recording.id)
    )
    if deployment.problem and not session.scalar(select(files.exists())):
        raise InvalidInputError(deployment.problem)

    def read() -> Iterator[tuple[tuple[Any, ...], FileFacts]]:
        for row in session.execute(files.execution_options(yield_per=_BATCH_ROWS)):
            yield tuple(row[n_facts:]), FileFacts(*row[:n_facts])

    changed = (
        (recording_id, timing)
        for (*stored, recording_id), timing in time_files_lazily(read, settings_of(deployment))
        if [getattr(timing, name) for name in _TIMING] != stored
    )
    while batch := dict(islice(changed, _BATCH_ROWS)):
        changes = [{name: getattr(each, name) for name in _TIMING} | {"id": id_} for id_, each in batch.items()]
        session.execute(update(Recording), changes)
        stale = Analysis.recording_id == any_(literal(list(batch), ARRAY(Integer)))
        session.execute(update(Analysis).where(stale).values(derived_revision=None))
        copies = {id_: each.duplicate_of for id_, each in batch.items() if each.duplicate_of}
        follow_duplicates(session, deployment.id, copies)


def list_files(session: Session, job: Job) -> None:
    """Give the job a row for each recording."""
    if job.takes_new_files:
        # Not ON CONFLICT, which spends an id on every row that it does not add.
        listed = exists().where(Analysis.job_id == job.id, Analysis.recording_id == Recording.id)
        recordings = (
            select(literal(job.id), Recording.id)
            .where(Recording.deployment_id == job.deployment_id, ~Recording.replaced, ~listed)
            .order_by(Recording.sorts_at, Recording.id)
        )
        session.execute(insert(Analysis).from_select(["job_id", "recording_id"], recordings))
    update_states(session, job)


def update_states(session: Session, job: Job, *among: ColumnElement[bool]) -> None:
    """Put the job's files in the states that their recordings' facts call for."""
    scored = Analysis.duration_s.is_not(None)
    # The first rule that holds decides. Scores are kept through all of them, and count again when they may.
    rules = [
        (Recording.missing & ~scored, FileState.SKIPPED, _GONE),
        (Recording.problem.is_not(None), FileState.FAILED, Recording.problem),
        (Recording.left_out.is_not(None), FileState.SKIPPED, Recording.left_out),
        (scored, FileState.DONE, None),
        ((Analysis.state == FileState.FAILED) & Analysis.finished_at.is_not(None), FileState.FAILED, Analysis.problem),
    ]
    state = cast(case(*((when, then.value) for when, then, _ in rules), else_="pending"), Analysis.state.type)
    problem = case(*((when, why) for when, _, why in rules))
    session.execute(
        update(Analysis)
        .where(Analysis.job_id == job.id, Analysis.recording_id == Recording.id, *among)
        .where(or_(Analysis.state != state, Analysis.problem.is_distinct_from(problem)))
        .values(state=state, problem=problem, claim=Analysis.claim + 1, lease_until=None, derived_revision=None),
        execution_options={"synchronize_session": False},
    )
