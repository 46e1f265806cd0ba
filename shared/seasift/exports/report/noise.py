"""Gather the report's noise section: the 63 and 125 Hz bands by month and year, and spectral probability densities."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from sqlalchemy.orm import Session

from seasift.acoustics.levels.density import SpectralDensity
from seasift.core.spans import SECOND_US, Spans, to_us
from seasift.derive.unusable import bounds_us
from seasift.exports.report import noise_figures
from seasift.exports.report.figures import Figure
from seasift.queries.levels.minutes import Pool, in_order
from seasift.queries.levels.shipping import PeriodNoise
from seasift.queries.scope.series import SiteScope
from seasift.queries.spectra.minutes import in_whole_minutes, read_spectra
from seasift.schemas.periods import PeriodQuery
from seasift.schemas.unusable import UnusablePart
from seasift.store.registry import applied_settings_of
from seasift.store.snapshot import Snapshot
from seasift.store.tables import Job

_LOWEST_HZ = 10  # as for the third octaves; the bands below it hold little but the removed mean and the sensor's drift


class Density(NamedTuple):
    deployment: int
    figure: Figure
    n_minutes: int
    n_clipped: int


class UnusableGroup(NamedTuple):
    reason: str
    band: str
    duration_s: float


@dataclass(frozen=True)
class PoolNoise:
    """Of a site's calibrated deployments together, or of one that is not calibrated."""

    pool: Pool
    periods: list[PeriodNoise]  # each year, and then its months
    monthly: Figure | None
    densities: list[Density]
    unusable: dict[int, list[UnusableGroup]]  # by deployment


def noise_of(database: Snapshot, site: SiteScope, periods: list[PeriodNoise], query: PeriodQuery) -> list[PoolNoise]:
    by_pool: dict[Pool, list[PeriodNoise]] = defaultdict(list)
    for each in periods:
        by_pool[each.pool].append(each)
    with database() as session:
        return [_of_pool(session, site, pool, by_pool[pool], query) for pool in in_order(by_pool)]


def _unusable_groups(parts: Sequence[UnusablePart], site: SiteScope, job: Job) -> list[UnusableGroup]:
    """The parts that have the same reason and band, with the time that they cover of the stay that is reported."""
    first_us, last_us = site.stays_us[job]
    first_us, last_us = max(first_us, site.start_us), min(last_us, site.end_us)
    alike = defaultdict(list)
    for part in parts:
        alike[part.reason, part.band].append(bounds_us(part))
    groups = []
    for key, bounds in alike.items():
        spans = Spans.union_of(*np.array(bounds).T).clipped(first_us, last_us)
        if (duration_us := int((spans.ends - spans.starts).sum())) > 0:
            groups.append(UnusableGroup(*key, duration_us / SECOND_US))
    return groups


def _of_pool(
    session: Session, site: SiteScope, pool: Pool, periods: list[PeriodNoise], query: PeriodQuery
) -> PoolNoise:
    settings = {job: applied_settings_of(job.deployment) for job in site.jobs_in(site.start_us, site.end_us)}
    jobs = [
        job for job, each in settings.items() if pool.deployment == (None if each.calibration else job.deployment_id)
    ]
    periods = sorted(periods, key=lambda each: (each.year, each.month or 0))
    densities = (_density(session, site, job, pool, query) for job in jobs if settings[job].spectra)
    return PoolNoise(
        pool=pool,
        periods=periods,
        monthly=noise_figures.monthly_levels(periods) if any(each.n_minutes for each in periods) else None,
        densities=list(filter(None, densities)),
        unusable={job.deployment_id: _unusable_groups(settings[job].unusable, site, job) for job in jobs},
    )


def _density(session: Session, site: SiteScope, job: Job, pool: Pool, query: PeriodQuery) -> Density | None:
    """One for each deployment, since it shows a recorder's own noise floor, and recorders may overlap in time."""
    density, centres_hz, n_minutes, n_clipped = SpectralDensity(), np.zeros(0), 0, 0
    whole, (first_us, last_us) = in_whole_minutes(query), site.stays_us[job]
    first_us, last_us = to_us(whole.start) if whole.start else first_us, to_us(whole.end) if whole.end else last_us
    own = replace(site, jobs=[job], stays_us={job: site.stays_us[job]}, start_us=first_us, end_us=last_us)
    for day in read_spectra(session, own) if first_us < last_us else ():
        bands = slice(_LOWEST_HZ, -1)  # band n is n Hz; the last is cut short by half the rate
        measured = day.effort_s > 0
        density.add(day.psd_db[measured, bands], day.effort_s[measured])
        centres_hz = max(centres_hz, day.centres_hz[bands], key=len)
        n_minutes, n_clipped = n_minutes + int(measured.sum()), n_clipped + int(day.is_clipped.sum())
    if not density.n_minutes.any():
        return None
    figure = noise_figures.probability_density(density, centres_hz[: len(density.n_minutes)], pool.unit)
    return Density(job.deployment_id, figure, n_minutes, n_clipped)
