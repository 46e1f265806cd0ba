"""Notes on an answer's limits. An empty list must never pass for absence where there was no effort."""

from collections import defaultdict
from collections.abc import Collection
from datetime import datetime, timedelta
from functools import cache
from typing import Any, NamedTuple

from sqlalchemy import Select, bindparam, exists, func, select
from sqlalchemy.dialects.postgresql import array
from sqlalchemy.orm import Session

from seasift.core.spans import to_us
from seasift.core.units import duration
from seasift.derive.unusable import FOREVER_US, overlapping
from seasift.queries.scope.periods import earliest_start, files_starting, may_be_in, overlaps
from seasift.schemas.lost_effort import REASONS
from seasift.schemas.states import FileState
from seasift.store.catalogue import card_of, model_title
from seasift.store.database import in_ids, typed_parameter
from seasift.store.registry import applied_thresholds_of, applied_unusable_of
from seasift.store.tables import Analysis, Job, Recording, Scan, Site, Summary


def mixed_model_notes(jobs: list[Job], classes: list[str]) -> list[str]:
    notes = [note for model in dict.fromkeys(job.model for job in jobs) for note in card_of(model).caveats]
    if len(models := sorted({model_title(job.model) for job in jobs})) > 1:
        notes.append(f"This answer spans different models: {', '.join(models)}.")
    for name in classes:
        thresholds = sorted({applied_thresholds_of(job)[name] for job in jobs if name in job.thresholds})
        if len(thresholds) > 1:
            notes.append(f"This answer spans different thresholds for {name}: {', '.join(map(str, thresholds))}.")
        if without := [str(job.deployment_id) for job in jobs if name not in job.thresholds]:
            notes.append(f"No effort for {name} in deployment {', '.join(without)}: its model lacks that class.")
    return notes


def _of_recordings(value: Any, *conditions: Any) -> Any:
    return select(value).where(Recording.deployment_id == Job.deployment_id, *conditions)


def _has(*states: FileState) -> Any:
    return exists().where(Analysis.job_id == Job.id, Analysis.state.in_(states))


_DATED = Recording.sorts_at == Recording.start  # and not the stand-in that sorts undated files last
_COUNTED = exists().where(
    Analysis.recording_id == Recording.id, Analysis.job_id == Job.id, Analysis.state == FileState.DONE
)
_STAMP_ERROR_S = (
    2  # stamps are out by this much, so a deployment that carries straight on from another seems to overlap it
)
_END = Recording.start + func.greatest(Recording.duration_s - _STAMP_ERROR_S, 1e-6) * timedelta(seconds=1)
_SUMS_LOST_S = array([func.sum(Analysis.lost_s[cause.value].as_float()) for cause in REASONS])
_LOST_S = select(_SUMS_LOST_S).where(
    Analysis.job_id == Job.id, Analysis.state == FileState.DONE, Analysis.lost_s.is_not(None)
)
# Built once, since every answer begins with it.
_PROGRESS = select(
    Job.id,
    exists().where(Scan.deployment_id == Job.deployment_id),
    _has(FileState.PENDING),
    _has(FileState.FAILED, FileState.SKIPPED),
    exists().where(Recording.deployment_id == Job.deployment_id, Recording.missing, _COUNTED.correlate(Recording, Job)),
    _LOST_S.scalar_subquery(),
    _of_recordings(func.min(Recording.rate_hz)).scalar_subquery(),
    _of_recordings(func.min(Recording.sorts_at), _DATED).scalar_subquery(),
    _of_recordings(_END, _DATED).order_by(Recording.sorts_at.desc()).limit(1).scalar_subquery(),
).where(in_ids(Job.id))


class JobProgress(NamedTuple):
    job: Job
    scanning: bool
    pending: bool
    unread: bool
    missing: bool
    lost_s: list[float | None]  # in the order of REASONS
    lowest_rate_hz: int | None
    first_start: datetime | None
    last_end: datetime | None


def progress_of(session: Session, jobs: list[Job]) -> list[JobProgress]:
    rows: dict[int, Any] = {
        job_id: rest for job_id, *rest in session.execute(_PROGRESS, {"ids": [job.id for job in jobs]})
    }
    return [JobProgress(job, *rows[job.id]) for job in jobs if job.id in rows]


def in_period(session: Session, progress: JobProgress, start: datetime | None, end: datetime | None) -> JobProgress:
    """Narrow what is said of a job's files to those of a period."""
    if not (start or end) or not (progress.unread or progress.missing or any(progress.lost_s)):
        return progress
    files = select(Analysis.id).join(Recording).where(Analysis.job_id == progress.job.id)
    files = files.where(may_be_in(progress.job.deployment, start, end))
    done = files.where(Analysis.state == FileState.DONE)
    asked = select(
        files.where(Analysis.state.in_([FileState.FAILED, FileState.SKIPPED])).exists(),
        done.where(Recording.deployment_id == progress.job.deployment_id, Recording.missing).exists(),
        done.where(Analysis.lost_s.is_not(None)).with_only_columns(_SUMS_LOST_S).scalar_subquery(),
    )
    unread, missing, lost_s = session.execute(asked).one()
    return progress._replace(unread=unread, missing=missing, lost_s=lost_s)


def low_rate_notes(progresses: list[JobProgress], classes: list[str]) -> list[str]:
    return [
        f"Deployment {each.job.deployment_id} has files sampled below {card.min_rate_hz} Hz: no effort for {card.name}."
        for each in progresses
        for card in card_of(each.job.model).classes
        if card.name in classes and each.lowest_rate_hz and each.lowest_rate_hz < card.min_rate_hz
    ]


def incomplete_notes(progresses: list[JobProgress]) -> list[str]:
    notes = []
    for job, scanning, pending, unread, missing, lost_s, *_ in progresses:
        deployment = job.deployment
        about = f"Deployment {deployment.id}"
        if deployment.problem and not scanning:
            notes.append(f"{about} is refused, and its results may be partial or out of date: {deployment.problem}")
        elif 0 < deployment.applied_revision < deployment.revision:
            notes.append(f"{about} still shows its earlier settings; the new ones are being applied.")
        elif (scanning and not deployment.derive_again) or pending or (job.hold and not job.fetches_codes):
            notes.append(f"{about} is not fully analysed: job {job.id} is {job.hold or 'unfinished'}.")
        if deployment.derive_again:
            notes.append(
                f"{about} still shows masking as an earlier Seasift worked it out. A running server or worker will "
                f"correct that from stored results. Otherwise run `seasift deployments change {deployment.id}`."
            )
        if job.lacks_files and not job.takes_new_files:
            notes.append(f"{about} has newer files that this model has not scored. Run it again with this model.")
        if unread:
            notes.append(f"{about} has files that failed or were skipped; its recordings say which.")
        if missing:
            notes.append(f"{about} still counts files that have left its source; forget_missing drops them.")
        notes += [
            f"{about}: {duration(seconds)} of its audio is no effort {reason}. The files are flagged {cause}."
            for (cause, reason), seconds in zip(REASONS.items(), lost_s, strict=True)
            if seconds
        ]
    return notes + _overlap_notes(progresses)


def unusable_notes(jobs: list[Job], start: datetime | None, end: datetime | None) -> list[str]:
    notes = []
    asked_us = to_us(start) if start else -FOREVER_US, to_us(end) if end else FOREVER_US
    for job in jobs:
        if periods := [part for part in overlapping(applied_unusable_of(job.deployment), *asked_us) if part.is_period]:
            notes.append(
                f"Deployment {job.deployment_id} has time that is marked unusable, which is no effort and has no "
                f"sound levels ({listed([f'{part.extent}: {part.reason}' for part in periods])})."
            )
    return notes


def listed(texts: list[str], at_most: int = 3) -> str:
    distinct = list(dict.fromkeys(texts))
    return "; ".join(distinct[:at_most]) + (f"; and {len(distinct) - at_most:,} more" if distinct[at_most:] else "")


def no_effort(
    session: Session,
    jobs: list[Job],
    classes: list[str],
    start: datetime | None,
    end: datetime | None,
    *,
    but: Collection[tuple[Site, str]] = (),
) -> list[str]:
    """Return a note for each site with classes that have no effort. `but` names those known to have some."""
    notes = []
    for site in dict.fromkeys(job.deployment.site for job in jobs):
        of_site = [job for job in jobs if job.deployment.site is site]
        if lacking := [
            name
            for name in classes
            if (site, name) not in but and not any(_has_effort(session, job, name, start, end) for job in of_site)
        ]:
            notes.append(
                f"{site.name} has no effort for {', '.join(lacking)}{' in this period' if start or end else ''}, so "
                "nothing can be said of absence. See its recordings and its in-water period."
            )
    return notes


def _has_effort(session: Session, job: Job, name: str, start: datetime | None, end: datetime | None) -> bool:
    period = {"start": start, "end": end, "earliest": earliest_start(job.deployment, start)}
    asked = period | {"deployment": job.deployment_id, "job": job.id, "name": name}
    first_file = _first_with_effort(has_start=start is not None, has_end=end is not None)
    return name in job.thresholds and session.execute(first_file, asked).first() is not None


@cache
def _first_with_effort(*, has_start: bool, has_end: bool) -> Select[Any]:
    """Select the first file with effort. It is nearly always the first one tried."""
    earliest, start, end = (typed_parameter(name, Recording.start) for name in ("earliest", "start", "end"))
    files = files_starting(bindparam("deployment"), earliest if has_start else None, end if has_end else None)
    near = select(Recording.id).where(*files).offset(0).subquery()  # the offset keeps Postgres from joining them all
    effort = (
        select(Summary.effort)
        .join(Analysis)
        .where(Analysis.recording_id == near.c.id, Analysis.job_id == bindparam("job"))
        .where(Summary.class_name == bindparam("name"), overlaps(start, end))
    )
    return select(near).where(effort.limit(1).correlate(near).scalar_subquery().is_not(None)).limit(1)


def _overlap_notes(progresses: list[JobProgress]) -> list[str]:
    periods = defaultdict(list)
    for job, *_, start, end in progresses:
        in_water = [(job.deployment.applied_settings or {}).get(name) for name in ("in_water_start", "in_water_end")]
        if start and end:
            start = max(start, datetime.fromisoformat(in_water[0])) if in_water[0] else start
            periods[job.deployment.site_id].append(
                (job.deployment_id, start, min(end, datetime.fromisoformat(in_water[1])) if in_water[1] else end)
            )
    pairs = []
    for of_site in periods.values():
        latest = None  # of those that began earlier, the one that ends last
        for period in sorted((each for each in of_site if each[1] < each[2]), key=lambda each: each[1]):
            if latest and period[1] < latest[2]:
                pairs.append(sorted((latest[0], period[0])))
            latest = max(latest or period, period, key=lambda each: each[2])
    return [
        f"Deployments {one} and {other} overlap in time. Seconds are counted once, but a sound that both heard "
        "is a detection in each."
        for one, other in sorted(pairs)
    ]
