"""Ranges of third-octave bands, and the one that a site's broadband levels cover."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from sqlalchemy import false, func, or_, select
from sqlalchemy.orm import Session

from seasift.acoustics.levels.bands import count_bands, edges_hz, labels, nearest_band
from seasift.acoustics.levels.units import band_offsets_db
from seasift.core.arrays import Floats
from seasift.core.errors import InvalidInputError
from seasift.core.spans import from_us, to_us
from seasift.derive.unusable import unusable_of
from seasift.queries.levels.minutes import Minutes
from seasift.queries.scope.series import SiteScope, measured_for
from seasift.schemas.levels import Limits
from seasift.schemas.states import FileState
from seasift.store.registry import applied_settings_of
from seasift.store.tables import Analysis, Job, Recording


class Band(NamedTuple):
    """A range of third-octave bands."""

    first: int
    end: int
    omitted: tuple[int, ...] = ()

    @property
    def low_hz(self) -> float:
        return round(float(edges_hz(self.end)[self.first]), 1)

    @property
    def high_hz(self) -> float:
        return round(float(edges_hz(self.end)[-1]), 1)

    def _bands_in(self, minutes: Minutes) -> list[int]:
        return [each for each in range(self.first, min(self.end, minutes.power.shape[1])) if each not in self.omitted]

    def power_in(self, minutes: Minutes) -> Floats:
        """(minutes, 1); NaN for those that do not hold all of it."""
        power = minutes.power[:, self._bands_in(minutes)].sum(axis=1, keepdims=True)
        return np.asarray(power if minutes.power.shape[1] >= self.end else power * np.nan)

    def with_bands(self, minutes: Minutes) -> Floats:
        """Its power, and then that of each band."""
        return np.hstack([self.power_in(minutes), minutes.power])

    def seconds_in(self, minutes: Minutes) -> Floats:
        """(minutes, 1): the weights of `power_in`. An overlapping file that lacks any of its bands takes no share."""
        if minutes.band_s.shape[1] == 1:
            return minutes.band_s
        return np.asarray(minutes.band_s[:, self._bands_in(minutes)].max(axis=1, keepdims=True, initial=0))

    def seconds_with_bands(self, minutes: Minutes) -> Floats:
        """The weights of `with_bands`, in one column if they are the same in all."""
        return minutes.band_s if minutes.band_s.shape[1] == 1 else np.hstack([self.seconds_in(minutes), minutes.band_s])


def band_names(session: Session, jobs: Iterable[Job]) -> Sequence[str]:
    """Return the bands that the fastest of these jobs' files holds."""
    measured = or_(false(), *map(measured_for, jobs))
    highest_hz = session.scalar(select(func.max(Recording.rate_hz)).join(Analysis).where(measured))
    return labels(count_bands(highest_hz) if highest_hz else 0)


def broadband_of(session: Session, site: SiteScope, limits: Limits) -> Band:
    """The broadband range: one for all of a site's rows, so that they can be compared."""
    lowest_hz = session.scalar(
        select(func.min(Recording.rate_hz))
        .join(Analysis)
        .where(or_(*map(measured_for, site.jobs)), Analysis.state == FileState.DONE)
        .where(Recording.sorts_at < from_us(site.end_us), Analysis.audio_end > from_us(site.start_us))
    )
    first = nearest_band(limits.low_hz)
    end = nearest_band(limits.high_hz) + 1 if limits.high_hz else count_bands(lowest_hz or 576_000)
    if end <= first:
        raise InvalidInputError(f"low_hz must lie below high_hz, and below half the sample rate at {site.site.name}.")
    # Limits that were not given draw in to the bands that every calibration curve covers.
    jobs = site.jobs_in(site.start_us, site.end_us)
    covered = np.flatnonzero(~np.isnan(sum((_offsets_db(job, end) for job in jobs), np.zeros(end))))
    if len(covered := covered[covered >= first]):
        first = int(covered[0]) if limits.low_hz == Limits().low_hz else first
        end = end if limits.high_hz else int(covered[-1]) + 1
    return _without_unusable(Band(first, end), site)


def _without_unusable(band: Band, site: SiteScope) -> Band:
    """A band that a deployment never has is left out for all, or that deployment would have no broadband level."""
    marked = np.zeros(band.end, bool)
    for job in site.jobs_in(site.start_us, site.end_us):
        settings, (first_us, last_us) = applied_settings_of(job.deployment), site.stays_us[job]
        first_us = max(first_us, site.start_us, to_us(settings.in_water_start) if settings.in_water_start else first_us)
        last_us = min(last_us, site.end_us, to_us(settings.in_water_end) if settings.in_water_end else last_us)
        own = unusable_of(settings).throughout(first_us, last_us, edges_hz(band.end))
        if not own[band.first :].all():  # with none left, it must not take the others' levels too
            marked |= own
    if not (kept := [each for each in range(band.first, band.end) if not marked[each]]):
        return band
    return Band(kept[0], kept[-1] + 1, tuple(each for each in range(kept[0], kept[-1]) if marked[each]))


def _offsets_db(job: Job, n_bands: int) -> Floats:
    return band_offsets_db(applied_settings_of(job.deployment).calibration, n_bands)
