"""What stands beside the classes in the hourly table: the deployment, its position and the sound levels."""

from dataclasses import replace

import numpy as np
from sqlalchemy.orm import Session

from seasift.acoustics.levels.bands import nearest_band
from seasift.acoustics.levels.summary import summarise
from seasift.core.spans import Spans, Times
from seasift.queries.levels.minutes import Minutes, read_minutes
from seasift.queries.levels.statistics import Band, by_bin
from seasift.queries.presence.activity import read_effort
from seasift.queries.presence.light import position_of
from seasift.queries.scope.series import SiteScope
from seasift.store.paging import Fields
from seasift.store.registry import applied_settings_of
from seasift.store.tables import Job

# The third octaves in which shipping noise is usually reported.
_BANDS = {f"level_{hz}hz": Band(nearest_band(hz), nearest_band(hz) + 1) for hz in (63, 125)}


def covariates_of(session: Session, site: SiteScope, classes: list[str], broadband: Band, edges: Times) -> list[Fields]:
    """For each hour."""
    hours = _deployments(session, site, classes, edges)
    for pool, minutes in read_minutes(session, site, int(edges[0]), int(edges[-1])).items():
        for index, inside in by_bin(minutes, edges):
            hour = hours[index]
            # dBFS is never pooled: of several uncalibrated deployments, the hour's own gives it, or else the first.
            if pool.deployment in {None, hour.get("deployment")} or "dbfs_deployment" not in hour:
                hour |= _levels(broadband, inside, pool.deployment)
    return hours


def _deployments(session: Session, site: SiteScope, classes: list[str], edges: Times) -> list[Fields]:
    jobs = site.jobs_in(int(edges[0]), int(edges[-1]))
    effort_s = np.reshape([_effort_s(session, site, job, classes, edges) for job in jobs], (len(jobs), len(edges) - 1))
    of_site = dict(zip(("latitude", "longitude"), position_of(site) or (None, None), strict=True))
    of_jobs = [
        of_site
        | applied_settings_of(job.deployment).model_dump(include={"latitude", "longitude"}, exclude_none=True)
        | {"deployment": job.deployment_id}
        for job in jobs
    ]
    return [
        (of_jobs[own.argmax()] if own.any() else of_site) | {"n_deployments": int(np.count_nonzero(own))}
        for own in effort_s.T
    ]


def _effort_s(session: Session, site: SiteScope, job: Job, classes: list[str], edges: Times) -> list[float]:
    """One deployment's time in each hour in which any of the classes was scored."""
    alone = replace(site, jobs=[job], stays_us={job: site.stays_us[job]})
    period_us = max(int(edges[0]), site.start_us), min(int(edges[-1]), site.end_us)
    effort = Spans.joined([read_effort(session, alone, name, *period_us) for name in classes])
    return list(effort.clipped(*period_us).seconds_in(edges))


def _levels(broadband: Band, minutes: Minutes, dbfs_deployment: int | None) -> Fields:
    bands, unit = {"level": broadband} | _BANDS, "dbfs" if dbfs_deployment else "db_re_1upa"
    levels_db = summarise(np.hstack([band.power_in(minutes) for band in bands.values()]), minutes.measured_s, "mean")
    fields: Fields = {f"{name}_{unit}": level_db for name, level_db in zip(bands, levels_db, strict=True)}
    fields |= {"low_hz": broadband.low_hz, "high_hz": broadband.high_hz}
    return fields | ({"dbfs_deployment": dbfs_deployment} if dbfs_deployment else {})
