"""The masking of each bin: its detection floors, its detectability, and whether it was masked."""

import math
from collections.abc import Callable
from functools import cache, cached_property, partial
from typing import NamedTuple

import numpy as np
from sqlalchemy.orm import Session

from seasift.acoustics.masking.references import REFERENCES
from seasift.core.arrays import Floats, Mask
from seasift.core.bins import Bin
from seasift.core.calendar import Days, bin_of
from seasift.core.spans import Spans
from seasift.queries.presence.detection_floors import ComparedDeployments, reference_offsets_db, share_without_floor
from seasift.queries.presence.tally import Tally
from seasift.queries.scope.notes import progress_of
from seasift.queries.scope.resolving import Scope, jobs_asked
from seasift.queries.scope.series import SiteScope
from seasift.schemas.masking import MaskingQuery
from seasift.schemas.presence import PresenceView
from seasift.store.registry import applied_settings_of
from seasift.store.tables import Job

RowSetter = Callable[[PresenceView, int], None]  # takes a row and the index of its bin
_NOTABLE_SHARE = 0.05  # of a deployment's effort, without a floor


class ClassMasking(NamedTuple):
    """The masking of one class in each hour. NaN where it is not known."""

    floor_db: Floats
    excess_db: Floats
    detectability: Floats
    calibrated: Floats  # the share of the bin that has a calibration


class BatchMasking:
    """One group of classes over some whole days. Longer bins are means of their hours, by effort."""

    def __init__(
        self, hourly: dict[str, Callable[[], ClassMasking]], effort: list[Spans], days: Days, masked_db: float
    ) -> None:
        self._hourly, self._effort, self._masked_db = hourly, effort, masked_db
        self._edges = cache(days.edges)

    def is_masked(self, kind: Bin) -> Mask:
        return np.round(self._excess_db(kind), 1) >= self._masked_db  # as it is shown

    def is_probed(self, kind: Bin) -> Mask:
        return ~np.isnan(self._excess_db(kind))

    def detectability(self, kind: Bin) -> Floats:
        """Return each bin's detectability: with several classes, the mean over those that had effort."""
        by_class = np.array([read().detectability for read in self._hourly.values()])
        with np.errstate(invalid="ignore"):
            hourly = np.nansum(by_class, axis=0) / (~np.isnan(by_class)).sum(axis=0)
        if not self._hourly.keys() <= REFERENCES.keys():
            hourly[:] = np.nan
        hourly[self._lacks_a_floor] = np.nan
        return self._in_bins(kind, hourly)

    def setter(self, kind: Bin, tally: Callable[[Bin], Tally]) -> RowSetter:
        """Work out every bin at once, and return a function that writes one bin's masking into its row."""
        excess_db = _or_none(self._excess_db(kind).round(1) + 0.0)  # never -0.0
        masked, detectability = self.is_masked(kind).tolist(), _or_none(self.detectability(kind).round(3))
        shares = [self._in_bins(kind, read().calibrated) for read in self._hourly.values()]
        calibrated, uncalibrated = (np.fmin.reduce(shares) == 1).tolist(), (np.fmax.reduce(shares) == 0).tolist()
        tonal_db, clicks_db = self._floors_db("tonal", kind), self._floors_db("clicks", kind)
        masked_hours = None
        if not kind.is_under_an_hour:
            hours = tally(Bin.HOUR)
            masked_hours = hours.count_in(hours.surveyed & self.is_masked(Bin.HOUR), self._edges(kind)).tolist()

        def set_masking(row: PresenceView, index: int) -> None:
            if excess_db[index] is None:
                return
            row.floor_excess_db, row.masked, row.detectability = excess_db[index], masked[index], detectability[index]
            row.masking_reference = "site" if calibrated[index] else "deployment"
            row.masked_hours = masked_hours[index] if masked_hours else None
            if calibrated[index] or uncalibrated[index]:  # otherwise its floors have no single unit
                row.floor_unit = "dB re 1 uPa" if calibrated[index] else "dBFS"
                row.tonal_floor_db, row.clicks_floor_db = tonal_db[index], clicks_db[index]
                if len(self._hourly) == 1:
                    row.floor_db = row.tonal_floor_db if "tonal" in self._hourly else row.clicks_floor_db

        return set_masking

    def _floors_db(self, name: str, kind: Bin) -> list[float | None]:
        if name not in self._hourly:
            return [None] * (len(self._edges(kind)) - 1)
        return _or_none(self._in_bins(kind, self._hourly[name]().floor_db).round(1))

    def _excess_db(self, kind: Bin) -> Floats:
        hourly = np.fmax.reduce([read().excess_db for read in self._hourly.values()])
        # One class is enough to show that an hour was masked, but not that it was clear.
        return self._in_bins(kind, np.where(self._lacks_a_floor & (hourly.round(1) < self._masked_db), np.nan, hourly))

    @cached_property
    def _lacks_a_floor(self) -> Mask:
        """The hours in which a probed class was listened for, and has no floor."""
        edges = self._edges(Bin.HOUR)
        lacking = np.zeros(len(edges) - 1, bool)
        for (name, read), effort in zip(self._hourly.items(), self._effort, strict=True):
            if name in REFERENCES:
                lacking |= np.isnan(read().excess_db) & (effort.seconds_in(edges) > 0)
        return lacking

    def _in_bins(self, kind: Bin, hourly: Floats) -> Floats:
        if kind == Bin.HOUR:
            return hourly
        edges, hours = self._edges(kind), self._edges(Bin.HOUR)
        if kind.is_under_an_hour:  # it seldom holds a probe, and so takes its hour's
            return np.repeat(hourly, np.diff(np.searchsorted(edges, hours)))
        bins, weights = bin_of(hours[:-1], edges), np.where(np.isnan(hourly), 0, self._hourly_effort_s)
        with np.errstate(invalid="ignore"):
            return np.bincount(bins, weights * np.nan_to_num(hourly)) / np.bincount(bins, weights)

    @cached_property
    def _hourly_effort_s(self) -> Floats:
        return Spans.joined(self._effort).seconds_in(self._edges(Bin.HOUR))


class SiteMasking:
    def __init__(self, session: Session, site: SiteScope, query: MaskingQuery) -> None:
        self._session, self._site, self._query = session, site, query
        self._uncalibrated: dict[Job, ComparedDeployments] = {}

    def for_groups(self, days: Days, groups: list[list[str]], effort: dict[str, Spans]) -> list[BatchMasking]:
        hourly = {name: cache(partial(self._hourly, name, days)) for name in effort}
        return [
            BatchMasking(
                {name: hourly[name] for name in group}, [effort[name] for name in group], days, self._query.masked_db
            )
            for group in groups
        ]

    def _hourly(self, name: str, days: Days) -> ClassMasking:
        """Return, for each hour, the masking of the recorder that was least masked, and of a calibrated one first."""
        edges = days.edges(Bin.HOUR)
        best = ClassMasking._make(np.full((len(ClassMasking._fields), len(edges) - 1), np.nan))
        for job in self._site.jobs_in(days.start_us, days.end_us):
            if name in REFERENCES and name in job.thresholds:
                floors = self._compared_with(job).floors(job, name, edges)
                found = ClassMasking(*floors, np.full(len(edges) - 1, float(_is_calibrated(job))))
                is_worse = np.where(
                    found.calibrated == best.calibrated,
                    found.excess_db >= best.excess_db,
                    found.calibrated < best.calibrated,
                )
                better = ~np.isnan(found.excess_db) & ~is_worse
                best = ClassMasking._make(np.where(better, new, old) for new, old in zip(found, best, strict=True))
        return best

    def _compared_with(self, job: Job) -> ComparedDeployments:
        if _is_calibrated(job):
            return self._calibrated
        if job not in self._uncalibrated:
            self._uncalibrated[job] = ComparedDeployments(self._session, [job])
        return self._uncalibrated[job]

    @cached_property
    def _calibrated(self) -> ComparedDeployments:
        jobs = _calibrated_jobs(self._session, self._query, self._site.jobs)
        return ComparedDeployments(self._session, jobs[self._site.site.id])


def masking_notes(session: Session, scope: Scope, query: MaskingQuery) -> list[str]:
    probed = [job for job in scope.jobs.values() if REFERENCES.keys() & scope.classes_of(job)]
    notes = []
    uncalibrated = [job for job in probed if not _is_calibrated(job)]
    short_curves = [job for job in uncalibrated if applied_settings_of(job.deployment).calibration]
    if ids := [str(job.deployment_id) for job in short_curves]:
        bands_hz = [hz for reference in REFERENCES.values() for hz in reference.band_hz]
        notes.append(
            f"The calibration curve of deployment {', '.join(ids)} does not cover {min(bands_hz):,} to "
            f"{max(bands_hz):,} Hz, so its floors are in dBFS, and masking compares it only with its own quiet hours."
        )
    if ids := [str(job.deployment_id) for job in uncalibrated if job not in short_curves]:
        notes.append(
            f"No calibration for deployment {', '.join(ids)}: masking and detectability compare it only with its own "
            "quiet hours, so noise that lasts throughout goes unseen. Set its calibration to compare it with the site."
        )
    calibrated = _calibrated_jobs(session, query, list(filter(_is_calibrated, probed)))
    for job in probed:
        peers = calibrated[job.deployment.site_id] if _is_calibrated(job) else [job]
        compared = cache(partial(ComparedDeployments, session, peers))
        notes += [
            f"Deployment {job.deployment_id} has no floor for {name} in about {share:.0%} of its effort, since no "
            "probe could be made there. A probe needs a frame with neither whistles nor clicks in or around it, and a "
            "model that can hear the reference sound. Detectability leaves that time out, and it does not count as "
            "masked."
            for name in scope.classes_of(job)
            if name in REFERENCES and (share := share_without_floor(session, job, name, compared)) >= _NOTABLE_SHARE
        ]
    for jobs in calibrated.values():
        if len({(each.job.model_id, each.lowest_rate_hz) for each in progress_of(session, jobs)}) > 1:
            notes.append(
                f"The calibrated deployments at {jobs[0].deployment.site.name} differ in sample rate or model. "
                "What that costs in hearing the reference sounds counts in masking and detectability, as noise does."
            )
    return notes


def _calibrated_jobs(session: Session, query: MaskingQuery, asked: list[Job]) -> dict[int, list[Job]]:
    """Return the jobs of every calibrated deployment at the sites of `asked`, by site id."""
    jobs = jobs_asked(session, query.model_copy(update={"deployment": None}))[0] if query.deployment else asked
    by_site: dict[int, list[Job]] = {job.deployment.site_id: [] for job in asked}
    for job in jobs:
        if job.deployment.site_id in by_site and _is_calibrated(job):
            by_site[job.deployment.site_id].append(job)
    return by_site


def _is_calibrated(job: Job) -> bool:
    return reference_offsets_db(job) is not None


def _or_none(values: Floats) -> list[float | None]:
    return [None if math.isnan(value) else value for value in values.tolist()]
