"""The work on one claimed rescoring: fill a batch of a job's files from codes, or end it and switch to the job."""

import logging

from sqlalchemy import delete, exists, func, select, update
from sqlalchemy.orm import Session, aliased

from seasift.queries.rescoring import Source, find_sources
from seasift.schemas.states import FileState, Hold
from seasift.services.jobs.lease import Lease
from seasift.services.jobs.reconcile import list_files
from seasift.services.jobs.rescored_files import fill_batch
from seasift.services.jobs.wanted_facts import mark_lacking
from seasift.store.database import Database, lock_registry, lock_results
from seasift.store.ledger import (
    JOB_IS_BEHIND,
    RESCORING_MAY_RUN,
    Claim,
    ClaimLostError,
    release,
    request_scan,
    update_claimed,
)
from seasift.store.registry import carried_thresholds, matches_settings
from seasift.store.switching import apply_thresholds, make_current
from seasift.store.tables import Analysis, Deployment, Job, Recording, Rescoring

log = logging.getLogger(__name__)

_STORED = aliased(Analysis)


def run_rescoring(database: Database, lease: Lease, *_: object) -> None:
    """Each claim does one batch, so a restart loses little, and a pause or a scan need not wait."""
    claim = lease.claim
    with database.begin() as session:
        if (work := _locked(session, claim, shared=True)) is None:
            return
        rescoring, job = work
        if rescoring.after_analysis_id is not None and not rescoring.is_filled:
            job.waiting = None
            if last := fill_batch(session, job, _sources(job), Analysis.id > rescoring.after_analysis_id):
                release(session, claim, after_analysis_id=last)
                return
    with database.begin() as session:
        if (work := _locked(session, claim, shared=False)) is None:
            return
        rescoring, job = work
        if rescoring.after_analysis_id is None:
            _begin(session, job)
            release(session, claim, after_analysis_id=0)
        else:
            _end(session, lease, rescoring, job)


def give_up_rescoring(database: Database, claim: Claim, fault: str) -> None:
    """Pause the job, so that a fault does not turn a minute's work into a week of reading."""
    with database.begin() as session:
        job_id = select(Rescoring.job_id).where(claim.is_current).scalar_subquery()
        waiting = f"Scoring from stored codes {fault}. Resume the job to retry."
        session.execute(update(Job).where(Job.id == job_id).values(hold=Hold.PAUSED, waiting=waiting))
        release(session, claim)


def _locked(session: Session, claim: Claim, *, shared: bool) -> tuple[Rescoring, Job] | None:
    """Lock the deployment's results. None, with the claim handed back, if the work must now wait."""
    deployment_id = session.scalar(select(Job.deployment_id).join(Rescoring).where(claim.is_current))
    if deployment_id is None:
        raise ClaimLostError
    lock_results(session, deployment_id, shared=shared)
    if work := session.execute(select(Rescoring, Job).join(Job).where(claim.is_current, RESCORING_MAY_RUN)).first():
        return work[0], work[1]
    release(session, claim)
    return None


def _sources(job: Job) -> list[Source]:
    return find_sources(job.deployment, job.model, {"channel": job.channel, "gain_db": job.gain_db})


def _begin(session: Session, job: Job) -> None:
    """Give the job the files that the last scan found, and the projection of its codes."""
    list_files(session, job)
    job.applied_thresholds = job.thresholds
    if sources := _sources(job):
        job.projection_id = sources[0].job.projection_id
    elif not job.projection_id:  # a scan settles whether the files that it reads can have codes
        request_scan(session, job.deployment_id, relist=False)


def _end(session: Session, lease: Lease, rescoring: Rescoring, job: Job) -> None:
    # Another job may have finished files behind the batches. It can commit no more under this lock.
    sources, last = _sources(job), 0
    lately = _STORED.recording_id == Recording.id, _STORED.job_id != job.id
    is_late = exists().where(*lately, _STORED.finished_at >= rescoring.looked_at).correlate(Recording)
    while last := fill_batch(session, job, sources, Analysis.id > last, is_late):
        lease.check()
    lock_registry(session)
    session.execute(select(Deployment.id).filter_by(id=job.deployment_id).with_for_update(key_share=True))
    update_claimed(session, lease.claim, looked_at=func.clock_timestamp())
    session.expire_all()  # requests now wait, so what is read from here on is their last word
    is_behind = session.scalar(select(JOB_IS_BEHIND).select_from(Job).join(Rescoring).where(Job.id == job.id))
    if rescoring.switch and (is_behind or not job.deployment.is_up_to_date):
        release(session, lease.claim, is_filled=True)
        return
    release(session, lease.claim)
    session.execute(delete(Rescoring).filter_by(id=rescoring.id))
    has_files = exists().where(Analysis.job_id == job.id, Analysis.state.in_([FileState.DONE, FileState.PENDING]))
    former = job.deployment.current_job
    if (
        rescoring.switch
        and former
        and former is not job
        and matches_settings(job)
        and session.scalar(select(has_files))
    ):
        _switch(session, former, job)
    log.info("job=%d rescoring done", job.id)


def _switch(session: Session, former: Job, job: Job) -> None:
    apply_thresholds(job, carried_thresholds(former, job))
    job.fetches_codes |= former.fetches_codes
    make_current(session, job)
    if session.scalar(select(exists().where(Analysis.job_id == former.id, Analysis.state == FileState.PENDING))):
        former.hold = Hold.CANCELLED  # the new job reads those files, and once is enough
    session.flush()
    if not job.deployment.is_up_to_date:
        request_scan(session, job.deployment_id, relist=False)
    for each in (former, job):
        mark_lacking(session, each)
