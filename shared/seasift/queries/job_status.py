"""A job's state, counts, speed and time left. They are worked out from the ledger, so they cannot drift."""

from collections.abc import Callable, Sequence
from datetime import timedelta
from functools import cache, partial
from typing import Any

from sqlalchemy import case, exists, func, select
from sqlalchemy.orm import Session

from seasift.core.errors import NotFoundError
from seasift.schemas.deployments import channel_label
from seasift.schemas.jobs import FileCounts, JobState, JobView
from seasift.schemas.paging import Page, PageQuery
from seasift.schemas.states import FileState
from seasift.store.catalogue import model_id
from seasift.store.database import in_ids
from seasift.store.ledger import FILE_IS_PENDING, JOB_LAST_CLAIMED_AT
from seasift.store.paging import page_by_id
from seasift.store.tables import Analysis, Deployment, Job, Recording, Rescoring, Scan

# Recent enough to show a worker that has just joined.
_SPEED_WINDOW = timedelta(minutes=2)
_IDLE_AFTER = timedelta(seconds=15)
_LISTED = select(func.count()).where(Recording.deployment_id == Job.deployment_id, ~Recording.replaced)
_HAS_UNSCORED = exists().where(Analysis.job_id == Job.id, Analysis.state == FileState.PENDING).correlate(Job)
_LACKING_FACTS = select(func.count()).where(Analysis.job_id == Job.id, Analysis.lacks_facts).correlate(Job)
_IS_LISTING = Scan.id.is_not(None) | Rescoring.id.is_not(None)
_STATUS_ROWS = (
    select(Job.id, Scan.id.label("scan"), Scan.waiting, Deployment.problem, Rescoring.is_filled)
    .add_columns(case((_IS_LISTING & Job.takes_new_files, _LISTED.correlate(Job).scalar_subquery())))
    .add_columns(Job.posted_at > func.now() - _IDLE_AFTER)
    .add_columns(exists().where(Analysis.job_id == Job.id, Analysis.finished_at >= Job.posted_at).correlate(Job))
    .add_columns(case((_HAS_UNSCORED, 0), else_=_LACKING_FACTS.scalar_subquery()))  # only then is it quick to count
    .join_from(Job, Deployment)
    .outerjoin(Scan)
    .outerjoin(Rescoring, Rescoring.job_id == Job.id)
    .where(in_ids(Job.id))
)
_COUNTS = select(Analysis.job_id, Analysis.state, func.count()).where(in_ids(Analysis.job_id))
_COUNTS = _COUNTS.group_by(Analysis.job_id, Analysis.state)


def get_job(session: Session, job_id: int) -> Job:
    if job := session.get(Job, job_id):
        return job
    raise NotFoundError(f"There is no job {job_id}.")


def list_jobs(session: Session, query: PageQuery) -> Page[JobView]:
    return page_by_id(session, select(Job), Job.id, query, lambda job: describe_job(session, job))


def describe_job(session: Session, job: Job) -> JobView:
    return describe_jobs(session, [job])[0]


def describe_jobs(session: Session, jobs: Sequence[Job]) -> list[JobView]:
    """Describe many jobs at once. Those that are not running take a few statements in all."""
    ids = {"ids": [job.id for job in jobs]}
    # Read before the counts: a scan that ends in between must not show as a job with nothing to do.
    status_rows = {row.id: row for row in session.execute(_STATUS_ROWS, ids)}
    counts = {job.id: dict.fromkeys(FileState, 0) for job in jobs}
    for job_id, state, count in session.execute(_COUNTS, ids):
        counts[job_id][state] = count
    has_workers = cache(partial(_has_workers, session))
    return [_describe(session, job, status_rows.get(job.id), counts[job.id], has_workers) for job in jobs]


def _describe(
    session: Session, job: Job, status_row: Any, counts: dict[FileState, int], has_workers: Callable[[], bool]
) -> JobView:
    if status_row is None:
        raise NotFoundError(f"There is no job {job.id}.")
    _, scan, scan_waiting, refusal, is_filled, n_listed, just_posted, has_progress, n_lacking = status_row
    counts[FileState.PENDING] += n_lacking
    counts[FileState.DONE] -= n_lacking
    counts[FileState.PENDING] += max(0, (n_listed or 0) - sum(counts.values()))
    files = FileCounts(total=sum(counts.values()), **counts)

    if not (job.current or job.takes_new_files or files.pending):
        scan = None  # it was put aside when it was done, and the scan that follows a switch gives it no files

    problem = None
    if job.hold:
        state = JobState(job.hold.value)
    elif is_filled is False and job.deployment.is_up_to_date and (scan_waiting or not scan):
        state, scan = JobState.RUNNING, None  # rescoring needs no source, whatever is wrong with that
    elif scan:
        state = JobState.SCANNING
    elif refusal or not (files.pending or files.done):
        state, problem = JobState.FAILED, refusal or _why_nothing_was_done(session, job)
    else:
        state = JobState.RUNNING if files.pending or is_filled is not None else JobState.DONE

    waiting = job.waiting if state == JobState.PAUSED and is_filled is not None else None
    if state in {JobState.SCANNING, JobState.RUNNING}:
        waiting = scan_waiting if scan else job.waiting
        if not (waiting or just_posted or has_workers()):
            waiting = f"No worker is running. Start `seasift worker`, or on a laptop `seasift jobs resume {job.id}`."
    analysed, speed = _progress(session, job, running=state == JobState.RUNNING) if has_progress else (0, None)
    if state == JobState.RUNNING and n_lacking:
        speed = _fetch_speed(session, job)
    time_left_s = 0.0 if state == JobState.DONE else None
    if state == JobState.RUNNING and speed and not waiting:
        time_left_s = round(_pending_audio_s(session, job, files) / speed, 1)
    return JobView(
        id=job.id,
        state=state,
        site=job.deployment.site.name,
        deployment=job.deployment_id,
        source=job.deployment.source,
        model=model_id(job.model),
        channel=channel_label(job.channel),
        gain_db=job.gain_db,
        files=files,
        analysed_since_posted=analysed,
        speed=speed and round(speed, 1),
        time_left_s=time_left_s,
        waiting=waiting,
        problem=problem,
        posted_at=job.posted_at,
    )


def _has_workers(session: Session) -> bool:
    lately = func.now() - _IDLE_AFTER
    signs_of_life = (
        exists().where(Scan.lease_until > lately),
        exists().where(Job.id > 0, lately < JOB_LAST_CLAIMED_AT),
        exists().where(FILE_IS_PENDING, Analysis.lease_until > func.now()),
    )
    return any(session.scalar(select(sign)) for sign in signs_of_life)


def _why_nothing_was_done(session: Session, job: Job) -> str:
    commonest = session.execute(
        select(Analysis.problem, func.count(), func.min(Recording.file))
        .join(Recording)
        .where(Analysis.job_id == job.id)
        .group_by(Analysis.problem)
        .order_by(func.count().desc(), Analysis.problem)
        .limit(1)
    ).first()
    if commonest is None:
        return "No file could be analysed."
    reason, count, file = commonest
    return f"No file could be analysed. {file}{f' and {count - 1} more' if count > 1 else ''}: {reason}"


def _progress(session: Session, job: Job, *, running: bool) -> tuple[int, float | None]:
    """Files scored since the job was posted, and seconds of audio a second."""
    recent = Analysis.finished_at >= (func.now() - _SPEED_WINDOW if running else job.posted_at)
    count, audio_s, began, ended = session.execute(
        select(
            func.count(),
            func.sum(Analysis.duration_s).filter(recent),
            func.min(Analysis.claimed_at).filter(recent),
            func.max(Analysis.finished_at),
        ).where(Analysis.job_id == job.id, Analysis.state == FileState.DONE, Analysis.finished_at >= job.posted_at)
    ).one()
    return count, audio_s / (ended - began).total_seconds() if audio_s and began and ended else None


def _fetch_speed(session: Session, job: Job) -> float | None:
    """The same speed, while finished files are read again for other facts. They keep their `finished_at`."""
    recent = Analysis.claimed_at >= func.greatest(job.posted_at, func.now() - _SPEED_WINDOW)
    fetched = select(func.sum(Analysis.duration_s), func.min(Analysis.claimed_at), func.now())
    fetched = fetched.where(Analysis.job_id == job.id, recent, ~Analysis.lacks_facts)
    audio_s, began, now = session.execute(fetched).one()
    return audio_s / (now - began).total_seconds() if audio_s and began and now > began else None


def _pending_audio_s(session: Session, job: Job, files: FileCounts) -> float:
    # A mean, since a FLAC may not state its length.
    pending = select(func.avg(Recording.duration_s)).join(Analysis).filter_by(job_id=job.id, state=FileState.PENDING)
    mean_s = session.scalar(pending) or session.scalar(select(func.avg(Analysis.duration_s)).filter_by(job_id=job.id))
    return float(mean_s or 0) * files.pending
