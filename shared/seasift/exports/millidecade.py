"""Millidecade spectra as a zip of daily netCDF files."""

import json
import re
from collections.abc import Generator, Iterator
from itertools import chain

from sqlalchemy.orm import Session

from seasift.core.errors import InvalidInputError
from seasift.core.spans import from_us
from seasift.exports.about import describe, with_notes
from seasift.exports.netcdf import day_as_netcdf
from seasift.exports.zip_file import Member, check_member_count, zipped
from seasift.queries.scope.resolving import jobs_asked, resolve
from seasift.queries.scope.series import sites_in
from seasift.queries.spectra.coverage import count_spectra
from seasift.queries.spectra.minutes import SpectraDay, days_of, in_whole_minutes, read_day
from seasift.queries.submissions.recorder import read_recorder
from seasift.schemas.filters import Filters
from seasift.store.registry import Roots, applied_settings_of
from seasift.store.snapshot import Snapshot
from seasift.store.tables import Job

_TURN_ON = "Set the deployment's spectra to millidecade, which reads its audio again."


def export_millidecade(database: Snapshot, query: Filters, _: Roots) -> Iterator[bytes]:
    """A folder for each deployment, with a file for each UTC day that has spectra. One day is held at a time."""
    with database() as session:
        scope = resolve(session, query)
        if not any(count_spectra(session, job)[0] for job in scope.jobs.values()):
            raise InvalidInputError(f"No file there has millidecade spectra yet. {_TURN_ON}")
        about = with_notes(describe(session, query) | {"notes": scope.completeness}, spectra_notes(session, query))
        sites = sites_in(session, scope, in_whole_minutes(query))
        days = [(site, *day) for site in sites for day in days_of(session, site)]
        serials = {job: _serial(session, job) for job in {job for _, job, _ in days}}
    check_member_count(len(days), "days")

    def files() -> Iterator[Member]:
        for site, job, start_us in days:
            with database() as session:
                day = read_day(session, site, job, start_us)
            if day:
                yield _name(day), [day_as_netcdf(day, serials[job])]

    def members(*first: Member) -> Generator[Member]:
        yield from chain(first, rest)

    if (first := next(rest := files(), None)) is None:
        raise InvalidInputError("No minute in that period has a millidecade spectrum. Choose another period.")
    return zipped(members(("about.json", [json.dumps(about, indent=2).encode()]), first))


def spectra_notes(session: Session, query: Filters) -> list[str]:
    notes = []
    for job in jobs_asked(session, query)[0]:
        n_with, n_without = count_spectra(session, job)
        settings, deployment = applied_settings_of(job.deployment), f"Deployment {job.deployment_id}"
        if n_without:
            advice = "" if settings.spectra else f" {_TURN_ON}"
            notes.append(f"{deployment} has no spectra for {n_without:,} of its {n_with + n_without:,} files.{advice}")
        if n_with and not settings.calibration:
            notes.append(f"{deployment} has no calibration, so its files hold `psd_dbfs`, in dBFS, and no `psd`.")
    return notes


def _serial(session: Session, job: Job) -> str | None:
    recorder = read_recorder(session, job, needs_effort=False)
    return recorder.serial_or(applied_settings_of(job.deployment).recorder_serial)


def _name(day: SpectraDay) -> str:
    site = re.sub(r"[^\w-]+", "_", day.job.deployment.site.name).strip("_")[:40]
    prefix = f"{site or 'site'}_{day.job.deployment_id}"
    return f"{prefix}/{prefix}_{'uncalibrated_' if day.unit == 'dBFS' else ''}{from_us(day.start_us):%Y%m%d}.nc"
