"""What an answer must own up to. An empty list must never pass for absence where nothing was heard."""

from collections.abc import Collection
from datetime import datetime
from itertools import combinations
from typing import Any

from sqlalchemy import exists, func, select
from sqlalchemy.orm import Session, aliased

from seasift.findings.periods import effort_in
from seasift.store.catalogue import card_of, model_id
from seasift.store.tables import Analysis, FileState, Job, Recording, Scan, Site


def unevenness(jobs: list[Job], classes: list[str]) -> list[str]:
    notes = [note for model in dict.fromkeys(job.model for job in jobs) for note in card_of(model).caveats]
    if len(models := sorted({model_id(job.model) for job in jobs})) > 1:
        notes.append(f"This answer spans different models: {', '.join(models)}.")
    for name in classes:
        thresholds = sorted({job.thresholds[name] for job in jobs if name in job.thresholds})
        if len(thresholds) > 1:
            notes.append(f"This answer spans different thresholds for {name}: {', '.join(map(str, thresholds))}.")
        if without := [str(job.deployment_id) for job in jobs if name not in job.thresholds]:
            notes.append(f"No effort for {name} in deployment {', '.join(without)}: its model lacks that class.")
    return notes


def low_rates(session: Session, jobs: list[Job], classes: list[str]) -> list[str]:
    return [
        f"Deployment {job.deployment_id} has files sampled below {each.min_rate_hz} Hz: no effort for {each.name}."
        for job, rate_hz in _for_each(session, jobs, _of_recordings(func.min(Recording.rate_hz)))
        for each in card_of(job.model).classes
        if each.name in classes and rate_hz and rate_hz < each.min_rate_hz
    ]


def incompleteness(session: Session, jobs: list[Job]) -> list[str]:
    def has(*states: FileState) -> Any:
        return exists().where(Analysis.job_id == Job.id, Analysis.state.in_(states))

    own, analysis = Recording.deployment_id == Job.deployment_id, aliased(Analysis)
    of_job = (analysis.recording_id == Recording.id, analysis.job_id == Job.id)
    notes = []
    for job, scanning, pending, unread, missing, behind in _for_each(
        session,
        jobs,
        exists().where(Scan.deployment_id == Job.deployment_id),
        has(FileState.PENDING),
        has(FileState.FAILED, FileState.SKIPPED),
        exists().where(own, Recording.missing, *of_job, analysis.state == FileState.DONE),
        ~Job.takes_new_files & exists().where(own, ~exists().where(*of_job).correlate(Recording, Job)),
    ):
        deployment = job.deployment
        about = f"Deployment {deployment.id}"
        if deployment.problem and not scanning:
            notes.append(f"{about} is refused, and its results may be partial or out of date: {deployment.problem}")
        elif 0 < deployment.applied_revision < deployment.revision:
            notes.append(f"{about} still shows its earlier settings; the new ones are being applied.")
        elif scanning or pending or job.hold:
            notes.append(f"{about} is not fully analysed: job {job.id} is {job.hold or 'unfinished'}.")
        if behind:
            notes.append(f"{about} has newer files that this model has not heard. Post it again with this model.")
        if unread:
            notes.append(f"{about} has files that failed or were skipped; its recordings say which.")
        if missing:
            notes.append(f"{about} still counts files that have left its source; forget_missing drops them.")
    return notes + _overlaps(session, jobs)


def no_effort(
    session: Session,
    jobs: list[Job],
    classes: list[str],
    start: datetime | None,
    end: datetime | None,
    *,
    but: Collection[tuple[Site, str]],
) -> list[str]:
    """`but` names the sites and classes that are known to have been heard."""
    notes = []
    for site in dict.fromkeys(job.deployment.site for job in jobs):
        own = [job for job in jobs if job.deployment.site is site]
        if unheard := [
            name
            for name in classes
            if (site, name) not in but and not any(_has_effort(session, job, name, start, end) for job in own)
        ]:
            notes.append(
                f"{site.name} has no effort for {', '.join(unheard)}{' in this period' if start or end else ''}, so "
                "nothing can be said of absence. See its recordings and its in-water period."
            )
    return notes


def _has_effort(session: Session, job: Job, name: str, start: datetime | None, end: datetime | None) -> bool:
    first = effort_in(job, name, start, end).order_by(Recording.sorts_at).limit(1)
    return name in job.thresholds and session.execute(first).first() is not None


def _overlaps(session: Session, jobs: list[Job]) -> list[str]:
    if len(jobs) < 2:
        return []
    dated = Recording.sorts_at == Recording.start  # and not the stand-in that sorts undated files last
    first, last = (_of_recordings(end(Recording.sorts_at), dated) for end in (func.min, func.max))
    stays = []
    for job, start, end in _for_each(session, jobs, first, last):
        wet = [job.deployment.settings.get(name) for name in ("in_water_start", "in_water_end")]
        if start:
            start = max(start, datetime.fromisoformat(wet[0])) if wet[0] else start
            stays.append((job.deployment, start, min(end, datetime.fromisoformat(wet[1])) if wet[1] else end))
    return [
        f"Deployments {one.id} and {other.id} overlap in time. Seconds are counted once, but a sound that both heard "
        "is a detection in each."
        for (one, start, end), (other, other_start, other_end) in combinations(stays, 2)
        if max(start, other_start) <= min(end, other_end) and one.site_id == other.site_id
    ]


def _of_recordings(value: Any, *conditions: Any) -> Any:
    return select(value).where(Recording.deployment_id == Job.deployment_id, *conditions).scalar_subquery()


def _for_each(session: Session, jobs: list[Job], *columns: Any) -> Any:
    by_id = {job.id: job for job in jobs}
    rows = session.execute(select(Job.id, *columns).where(Job.id.in_(by_id)).order_by(Job.deployment_id))
    return [(by_id[job_id], *values) for job_id, *values in rows]
