"""Find the files of a period through the index on their starts, however long the deployment."""

from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import ColumnElement, func, true

from seasift.store.tables import Analysis, Deployment, Recording, Summary

_UNKNOWN_LENGTH = timedelta(days=3650)


def reach_of(deployment: Deployment) -> timedelta:
    """Return the most by which a recording's end can follow its start, with 1% added for a drifting clock."""
    return timedelta(seconds=1.01 * deployment.longest_s) if deployment.longest_s else _UNKNOWN_LENGTH


def files_near(deployment: Deployment, start: datetime | None, end: datetime | None) -> list[ColumnElement[bool]]:
    """Conditions on recordings that keep every one in the period, and few others."""
    return files_starting(deployment.id, earliest_start(deployment, start), end)


def earliest_start(deployment: Deployment, start: datetime | None) -> datetime | None:
    """Return the earliest start of a recording that may still be running at `start`."""
    return start - reach_of(deployment) if start else None


def files_starting(deployment_id: Any, earliest: Any, end: Any) -> list[ColumnElement[bool]]:
    """Return conditions on a recording's start. A bound is a value, a bound parameter, or None for no bound."""
    conditions = [Recording.deployment_id == deployment_id]
    if earliest is not None:
        conditions.append(Recording.sorts_at >= earliest)
    if end is not None:
        conditions.append(Recording.sorts_at < end)
    return conditions


def may_be_in(deployment: Deployment, start: datetime | None, end: datetime | None) -> ColumnElement[bool]:
    """Return the condition that an analysis and its recording may hold some of the period, read or not.

    A file with no date, or one that is not believed, may belong anywhere. One of unknown length may be the longest.
    """
    length_s = func.coalesce(func.nullif(Recording.duration_s, 0), deployment.longest_s or 0)
    last = func.coalesce(Analysis.audio_end, Recording.start + length_s * timedelta(seconds=1))
    after = (Recording.start >= start) | (last > start) if start else true()
    in_time = Recording.start.is_(None) | Recording.stray | (after & (Recording.start < end if end else true()))
    return (Recording.deployment_id == deployment.id) & in_time


def overlaps(start: datetime | ColumnElement[datetime], end: datetime | ColumnElement[datetime]) -> ColumnElement[bool]:
    """Return the condition that a summary has effort in the period. A null leaves that side open."""
    return Summary.effort.op("&&", is_comparison=True)(func.tstzrange(start, end))
