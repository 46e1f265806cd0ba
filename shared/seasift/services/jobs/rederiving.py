"""Derive again the rows of those files, and only those, on which a change of settings or thresholds can tell."""

from collections.abc import Callable, Sequence
from itertools import compress
from typing import Any

import numpy as np
from sqlalchemy import select, update
from sqlalchemy.orm import Session

from seasift.core.spans import SECOND_US, to_us
from seasift.derive.rows import delete_derived_rows, write_derived_rows
from seasift.derive.unusable import Unusable, bounds_us
from seasift.schemas.deployments import DeploymentSettings
from seasift.schemas.states import FileState
from seasift.store.database import in_ids
from seasift.store.registry import applied_settings_of, settings_of
from seasift.store.tables import Analysis, Job, Recording

# Answers apply the first four as they read, and a period touches only its own files. Any other setting, such as one
# that is added later, is taken to tell on every file.
_NOT_IN_EVERY_ROW = {"latitude", "longitude", "calibration", "spectra", "unusable"}
_BATCH_FILES = 200


def derive_again(session: Session, job: Job, check: Callable[[], None]) -> None:
    revision = job.deployment.revision
    of_ids = update(Analysis).where(in_ids(Analysis.id)).values(derived_revision=revision)
    session.connection().execute(of_ids, {"ids": _unaffected(session, job)})
    stale = session.execute(
        select(Analysis.id, Analysis.state).where(
            Analysis.job_id == job.id,
            Analysis.duration_s.is_not(None),
            Analysis.derived_revision.is_distinct_from(revision) | job.deployment.derive_again,
        )
    ).all()
    for first in range(0, len(stale), _BATCH_FILES):
        check()
        batch = stale[first : first + _BATCH_FILES]
        delete_derived_rows(session, [row.id for row in batch])
        if left_out := [row.id for row in batch if row.state != FileState.DONE]:
            session.connection().execute(of_ids.values(effort_s=None), {"ids": left_out})
        write_derived_rows(session, job, [row.id for row in batch if row.state == FileState.DONE])


def _unaffected(session: Session, job: Job) -> Sequence[int]:
    """The analyses whose rows follow the applied settings, and would come out the same under the new."""
    deployment = job.deployment
    if deployment.is_up_to_date or not deployment.applied_settings or job.applied_thresholds != job.thresholds:
        return []
    old, new = applied_settings_of(deployment), settings_of(deployment)
    if _in_every_row(old) != _in_every_row(new):
        return []
    files: Sequence[Any] = session.execute(
        select(Analysis.id, Recording.start, Analysis.audio_end)
        .join(Recording)
        .where(Analysis.job_id == job.id, Analysis.derived_revision == deployment.applied_revision)
        .where(Analysis.state == FileState.DONE)
    ).all()
    starts_us, ends_us = np.array([(to_us(start), to_us(end)) for _, start, end in files], np.int64).reshape(-1, 2).T
    before, after = ({bounds_us(part): part for part in each.unusable if part.is_period} for each in (old, new))
    changed = Unusable([part for bounds, part in (before | after).items() if (bounds in before) != (bounds in after)])
    is_touched = changed.times(starts_us - SECOND_US, ends_us + SECOND_US)  # frames' times are rounded
    return [file.id for file in compress(files, ~is_touched)]


def _in_every_row(settings: DeploymentSettings) -> dict[str, object]:
    return {name: value for name, value in settings.behind_results().items() if name not in _NOT_IN_EVERY_ROW}
