"""Find the files of a period through the index on their starts, however long the deployment."""

from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import ColumnElement, Select, func, select

from seasift.store.tables import Analysis, Deployment, Job, Recording, Summary

_UNKNOWN_LENGTH = timedelta(days=3650)


def reach_of(deployment: Deployment) -> timedelta:
    """No recording ends later than this after its start. A hundredth is added for a drifting clock."""
    return timedelta(seconds=1.01 * deployment.longest_s) if deployment.longest_s else _UNKNOWN_LENGTH


def files_near(job: Job, start: datetime | None, end: datetime | None) -> list[ColumnElement[bool]]:
    """Conditions on analyses and recordings that keep every file in the period, and few others."""
    conditions = [Analysis.job_id == job.id, Recording.deployment_id == job.deployment_id]
    if start:
        conditions.append(Recording.sorts_at >= start - reach_of(job.deployment))
    if end:
        conditions.append(Recording.sorts_at < end)
    return conditions


def effort_in(job: Job, name: str, start: datetime | None, end: datetime | None) -> Select[Any]:
    """The effort of each file that has some for the class in the period."""
    return (
        select(Summary.effort)
        .join_from(Recording, Analysis)
        .join(Summary)
        .where(*files_near(job, start, end), Summary.class_name == name)
        .where(Summary.effort.op("&&", is_comparison=True)(func.tstzrange(start, end)))
    )
