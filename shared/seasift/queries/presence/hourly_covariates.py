"""What stands beside the classes in the hourly table: the deployment, its position and the sound levels."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from sqlalchemy.orm import Session

from seasift.acoustics.levels.summary import summarise_bins
from seasift.core.calendar import bin_of
from seasift.core.spans import Spans, Times
from seasift.queries.columns import cells_of
from seasift.queries.levels.broadband import Band
from seasift.queries.levels.minutes import Minutes, read_minutes
from seasift.queries.levels.shipping import SHIPPING_BANDS
from seasift.queries.presence.activity import read_effort
from seasift.queries.presence.light import position_of
from seasift.queries.scope.series import SiteScope
from seasift.schemas.hourly import Covariates
from seasift.store.registry import applied_settings_of
from seasift.store.tables import Job


def covariates_of(
    session: Session, site: SiteScope, classes: list[str], broadband: Band, edges: Times
) -> list[Covariates]:
    """Return the covariates of each hour between the edges."""
    hours, band_hz = _deployments(session, site, classes, edges), (broadband.low_hz, broadband.high_hz)
    for pool, minutes in read_minutes(session, site, int(edges[0]), int(edges[-1])).items():
        for index, levels_db in _levels_by_hour(broadband, minutes, edges):
            hour = hours[index]
            # dBFS is never pooled: of several deployments, it is the hour's main one's, or else the first's.
            if pool.deployment in {None, hour.deployment} or hour.dbfs_deployment is None:
                hour.low_hz, hour.high_hz = band_hz
                _set_levels(hour, levels_db, pool.deployment)
    return hours


def _deployments(session: Session, site: SiteScope, classes: list[str], edges: Times) -> list[Covariates]:
    jobs = site.jobs_in(int(edges[0]), int(edges[-1]))
    effort_s = np.reshape([_effort_s(session, site, job, classes, edges) for job in jobs], (len(jobs), len(edges) - 1))
    latitude, longitude = position_of(site) or (None, None)
    settings = [applied_settings_of(job.deployment) for job in jobs]
    hours = []
    for by_job_s in effort_s.T:
        hour = Covariates(n_deployments=int(np.count_nonzero(by_job_s)), latitude=latitude, longitude=longitude)
        if hour.n_deployments:
            main = by_job_s.argmax()
            hour.deployment = jobs[main].deployment_id
            hour.latitude = latitude if settings[main].latitude is None else settings[main].latitude
            hour.longitude = longitude if settings[main].longitude is None else settings[main].longitude
        hours.append(hour)
    return hours


def _effort_s(session: Session, site: SiteScope, job: Job, classes: list[str], edges: Times) -> list[float]:
    """One deployment's time in each hour in which any of the classes was scored."""
    alone = replace(site, jobs=[job], stays_us={job: site.stays_us[job]})
    period_us = max(int(edges[0]), site.start_us), min(int(edges[-1]), site.end_us)
    effort = Spans.joined([read_effort(session, alone, name, *period_us) for name in classes])
    return list(effort.clipped(*period_us).seconds_in(edges))


def _levels_by_hour(broadband: Band, minutes: Minutes, edges: Times) -> Iterable[tuple[int, list[float | None]]]:
    """Each hour that holds a minute's middle, with its broadband level and those of the shipping bands."""
    if not len(minutes.ends):
        return []
    bands = broadband, *SHIPPING_BANDS.values()
    power = np.hstack([band.power_in(minutes) for band in bands])
    seconds = np.hstack([band.seconds_in(minutes) for band in bands])
    indexes, firsts = np.unique(bin_of(minutes.middles, edges), return_index=True)
    return zip(indexes.tolist(), cells_of(summarise_bins(power, seconds, firsts, ["mean"])[:, 0]), strict=True)


def _set_levels(hour: Covariates, levels_db: list[float | None], dbfs_deployment: int | None) -> None:
    if dbfs_deployment:
        hour.level_dbfs, hour.level_63hz_dbfs, hour.level_125hz_dbfs = levels_db
        hour.dbfs_deployment = dbfs_deployment
    else:
        hour.level_db_re_1upa, hour.level_63hz_db_re_1upa, hour.level_125hz_db_re_1upa = levels_db
