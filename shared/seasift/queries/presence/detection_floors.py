"""Read each deployment's detection floors in a period, and the quiet floor that they are compared with."""

from collections import defaultdict
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np
from sqlalchemy import BigInteger, cast, func, select
from sqlalchemy.orm import Session

from seasift.acoustics.levels.units import offsets_db
from seasift.acoustics.masking.floors import FloorEstimator, probe_results_from, quiet_floor_db, usual_in
from seasift.acoustics.masking.references import REFERENCES
from seasift.core.arrays import Floats
from seasift.core.spans import HOUR_US, Times, from_us
from seasift.queries.scope.notes import progress_of
from seasift.queries.scope.periods import files_near
from seasift.store.database import concatenated, in_ids
from seasift.store.registry import applied_settings_of, applied_thresholds_of
from seasift.store.tables import Analysis, Job, Recording, Summary

# What is usual is learnt from about this many hours, so that a site's twentieth year costs what its first does.
SAMPLE_HOURS = 1500
_MIN_HOURS = 50  # of each deployment, for its own margin
_GOLDEN_RATIO = (5**0.5 - 1) / 2  # its multiples fall evenly, and keep step with no day or tide
_N_CHECKED_FILES, _SCATTER = 50, round(_GOLDEN_RATIO * 2**31)


class HourlyFloors(NamedTuple):
    """The floors of one class in one deployment. NaN for an hour without one."""

    floor_db: Floats
    excess_db: Floats  # over the quiet floor
    detectability: Floats


class _Sample(NamedTuple):
    analysis_ids: list[int]
    share: float  # of the deployment's hours


class ComparedDeployments:
    """A site's calibrated deployments, or an uncalibrated one alone. What is quiet never depends on the period."""

    def __init__(self, session: Session, jobs: list[Job]) -> None:
        self._session, self._samples = session, _samples(session, jobs)
        self._offsets_db = {job: reference_offsets_db(job) or dict.fromkeys(REFERENCES, 0.0) for job in jobs}
        self.fit = cache(self._fit)

    def floors(self, job: Job, name: str, edges_us: Times) -> HourlyFloors:
        """Return one class's floors in the hours between the edges."""
        models, quiet_db = self.fit(name)
        statement = concatenated(Summary.probe_results).join_from(Summary, Analysis).join(Recording)
        statement = statement.where(*files_near(job.deployment, from_us(edges_us[0]), from_us(edges_us[-1])))
        data = self._session.scalar(statement.where(Analysis.job_id == job.id, Summary.class_name == name))
        frames, offset_db = models[job].in_hours(probe_results_from(data or b""), edges_us), self._offsets_db[job][name]
        floor_db = frames.hourly_dbfs() + offset_db
        return HourlyFloors(floor_db, floor_db - quiet_db, frames.detectability(quiet_db - offset_db))

    def _fit(self, name: str) -> tuple[dict[Job, FloorEstimator], float]:
        statement = concatenated(Summary.probe_results).where(in_ids(Summary.analysis_id), Summary.class_name == name)
        results = {
            job: probe_results_from(self._session.scalar(statement, {"ids": sample.analysis_ids}) or b"")
            for job, sample in self._samples.items()
        }
        models: dict[Job, FloorEstimator] = {}
        for jobs in self._alike(name):
            pooled = usual_in(np.concatenate([results[job] for job in jobs])) if len(jobs) > 1 else None
            models |= {job: FloorEstimator(results[job], pooled) for job in jobs}
        return models, quiet_floor_db(
            [model.hourly_dbfs + self._offsets_db[job][name] for job, model in models.items()],
            [model.hour_weights / self._samples[job].share for job, model in models.items()],
        )

    def _alike(self, name: str) -> list[list[Job]]:
        """Group the jobs that should need the same margin over the noise."""
        if len(self._samples) == 1:
            return [list(self._samples)]
        groups = defaultdict(list)
        for each in progress_of(self._session, list(self._samples)):
            groups[each.job.model_id, applied_thresholds_of(each.job).get(name), each.lowest_rate_hz].append(each.job)
        return list(groups.values())


def share_without_floor(session: Session, job: Job, name: str, compared: Callable[[], ComparedDeployments]) -> float:
    """Return about what share of a class's effort in one deployment has no floor. A few files nearly always tell."""
    files = select(Analysis.id).where(Analysis.job_id == job.id, Analysis.effort_s > 0)
    files = files.order_by(cast(Analysis.id, BigInteger) * _SCATTER % 2**31).limit(_N_CHECKED_FILES)
    statement = select(Summary.effort_s, Summary.probe_results).where(Summary.class_name == name)
    if not (rows := session.execute(statement.where(Summary.analysis_id.in_(files))).all()):
        return 0
    usual = usual_in(probe_results_from(b"".join(data for _, data in rows)))
    if np.isnan(usual.margin_db) and not len(compared().fit(name)[0][job].hourly_dbfs):
        return 1
    return float(sum(effort_s for effort_s, data in rows if not data) / sum(effort_s for effort_s, _ in rows))


def reference_offsets_db(job: Job) -> dict[str, float] | None:
    """The calibration's mean over each reference sound's band. None, for floors in dBFS, unless it covers all."""
    calibration = applied_settings_of(job.deployment).calibration
    if not calibration:
        return None
    means_db = {
        name: float(offsets_db(calibration, np.linspace(*reference.band_hz)).mean())
        for name, reference in REFERENCES.items()
    }
    return None if np.isnan(list(means_db.values())).any() else means_db


def _samples(session: Session, jobs: list[Job]) -> dict[Job, _Sample]:
    """The files that end in some of the hours with effort, spread evenly so that every season has its share."""
    statement = concatenated(func.int8send(Analysis.id), func.timestamptz_send(Analysis.audio_end))
    statement = statement.where(Analysis.effort_s > 0)
    files, hours, lengths_h = {}, {}, {}
    for job in jobs:
        data = session.scalar(statement.where(Analysis.job_id == job.id))
        files[job] = np.frombuffer(data or b"", [("id", ">i8"), ("end_us", ">i8")])
        hours[job] = np.unique((files[job]["end_us"] - 1) // HOUR_US, return_inverse=True)[1]
        lengths_h[job] = (hours[job].max(initial=0) + 1) * max(1, (job.deployment.longest_s or 0) / 3600)
    samples = {}
    for job in jobs:
        share = min(1, max(SAMPLE_HOURS / sum(lengths_h.values()), _MIN_HOURS / lengths_h[job]))
        samples[job] = _Sample(files[job]["id"][hours[job] * _GOLDEN_RATIO % 1 < share].tolist(), share)
    return samples
