"""Pause, resume, cancel and retry a job."""

from collections.abc import Callable

from sqlalchemy import exists, func, select, update
from sqlalchemy.orm import Session

from seasift.core.errors import ConflictError
from seasift.queries.job_status import describe_job, get_job
from seasift.schemas.jobs import JobState
from seasift.schemas.states import FileState, Hold
from seasift.services.jobs.wanted_facts import mark_lacking
from seasift.store.database import lock_results
from seasift.store.ledger import FILE_IS_PENDING, request_scan
from seasift.store.stored_files import IS_SCORED
from seasift.store.tables import Analysis, Job, Recording, Scan

_UNFINISHED = set(JobState) - {JobState.DONE, JobState.FAILED}


def pause(session: Session, job_id: int) -> Job:
    """Files in hand are finished; no other is begun."""
    job = _job_in(session, job_id, "paused", JobState.SCANNING, JobState.RUNNING, JobState.PAUSED)
    job.hold = Hold.PAUSED
    return job


def resume(session: Session, job_id: int) -> Job:
    """Go on with a job that is paused or cancelled."""
    job = _job_in(session, job_id, "resumed", *_UNFINISHED)
    if job.hold == Hold.CANCELLED:  # which may have cut its listing short
        job.waiting = job.retry_at = None
        request_scan(session, job.deployment_id, relist=True)
    job.hold, job.posted_at = None, session.scalars(select(func.now())).one()
    return job


def cancel(session: Session, job_id: int) -> Job:
    """Files in hand are dropped. Finished ones keep their results, and resuming goes on from there.

    A fetch of codes ends until it is asked for again. If that was all the job's work, the job is done.
    """
    job = _job_in(session, job_id, "cancelled", *_UNFINISHED)
    fetched_codes, job.fetches_codes, job.hold = job.fetches_codes, False, Hold.CANCELLED
    session.flush()
    session.execute(
        update(Analysis)
        .where(Analysis.job_id == job.id, Analysis.lease_until.is_not(None))
        .values(claim=Analysis.claim + 1, lease_until=None)
    )
    if fetched_codes:
        mark_lacking(session, job)
        is_listing = exists().where(Scan.deployment_id == job.deployment_id, Scan.relist)
        if not session.scalar(select(is_listing | exists().where(Analysis.job_id == job.id, FILE_IS_PENDING))):
            job.hold = job.waiting = None
            return job
    still_wanted = exists().where(
        Job.deployment_id == job.deployment_id, Job.takes_new_files, Job.hold.is_distinct_from(Hold.CANCELLED)
    )
    session.execute(
        update(Scan)
        .where(Scan.deployment_id == job.deployment_id, ~still_wanted)
        .values(claim=Scan.claim + 1, lease_until=None, relist=False, waiting=None)
    )
    return job


def retry(session: Session, job_id: int) -> Job:
    """Try the failed files again, from their headers on."""
    job = _job_in(session, job_id, "retried", *(set(JobState) - {JobState.CANCELLED}))
    failed = (Analysis.job_id == job.id, Analysis.state == FileState.FAILED)
    # A header that another job has scored by is sound. Were it out of reach now, that job would lose the file.
    session.execute(
        update(Recording)
        .where(Recording.id.in_(select(Analysis.recording_id).where(*failed)), ~IS_SCORED)
        .values(survey_version="")
    )
    session.execute(
        update(Analysis).where(*failed).values(state=FileState.PENDING, problem=None, crashes=0, finished_at=None)
    )
    job.takes_new_files, job.posted_at = True, session.scalars(select(func.now())).one()
    request_scan(session, job.deployment_id, relist=True)
    return job


ACTIONS: dict[str, Callable[[Session, int], Job]] = {
    action.__name__: action for action in (pause, resume, cancel, retry)
}


def _job_in(session: Session, job_id: int, verb: str, *states: JobState) -> Job:
    lock_results(session, get_job(session, job_id).deployment_id)
    session.expunge_all()
    job = get_job(session, job_id)
    if (state := describe_job(session, job).state) not in states:
        advice = "Resume it first." if state == JobState.CANCELLED else "Run the deployment again to take up new files."
        raise ConflictError(f"Job {job_id} is {state}, so it cannot be {verb}. {advice}")
    return job
