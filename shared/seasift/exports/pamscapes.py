"""Hourly third-octave levels in the wide shape that the R package PAMscapes loads: `UTC`, `TOL_10`, `TOL_13`, ..."""

import json
from collections.abc import Generator, Iterator
from datetime import UTC
from itertools import chain, islice
from typing import NamedTuple

from seasift.core.errors import InvalidInputError
from seasift.exports.about import describe, with_notes
from seasift.exports.columns import csv_text
from seasift.exports.tables import open_table
from seasift.exports.zip_file import Member, zipped
from seasift.queries.answers import ANSWERS
from seasift.queries.scope.resolving import resolve
from seasift.queries.scope.series import sites_in
from seasift.schemas.exports import PamscapesQuery
from seasift.schemas.levels import LevelQuery
from seasift.store.registry import Roots, applied_settings_of
from seasift.store.snapshot import Snapshot
from seasift.store.tables import Site

_THEIR_LABELS = {"12.5": "13"}
_ROWS_AT_ONCE = 1000
_NOTHING = "There are no sound levels to export there."


class _Series(NamedTuple):
    """A site's calibrated deployments together, or one uncalibrated deployment. It has one row for each hour."""

    site: Site
    dbfs_deployment: int | None

    @property
    def path(self) -> str:
        """Each has a folder, since PAMscapes joins all the files of one."""
        folder = f"site-{self.site.id}-{self.site.name.replace('/', '_')}"
        if self.dbfs_deployment:
            return f"{folder}/uncalibrated-deployment-{self.dbfs_deployment}/TOL_1h_dBFS.csv"
        return f"{folder}/TOL_1h.csv"


def pamscapes_csv(database: Snapshot, query: PamscapesQuery, _: Roots) -> Iterator[bytes]:
    """One calibrated series. The shape has no room for a site or a unit, so nothing else may go in it."""
    series = _series(database, query)
    if ids := [str(each.dbfs_deployment) for each in series if each.dbfs_deployment]:
        raise InvalidInputError(
            f"Deployment {', '.join(ids)} has no calibration, and this CSV could not say so. Set its calibration, "
            "or export the zip, which keeps levels in dBFS apart."
        )
    if len(series) > 1:
        raise InvalidInputError("This CSV holds one site. Choose a site, or export the zip, which has a CSV for each.")
    if not (parts := _csv(database, query, series[0], [])):
        raise InvalidInputError(_NOTHING)
    return parts


def pamscapes_zip(database: Snapshot, query: PamscapesQuery, _: Roots) -> Iterator[bytes]:
    series = _series(database, query)
    with database() as session:
        about = describe(session, query)

    def members() -> Generator[Member]:
        notes: list[str] = []
        for each in series:
            if parts := _csv(database, query, each, notes):
                yield each.path, parts
        yield "about.json", [json.dumps(with_notes(about, notes), indent=2).encode()]

    return zipped(members())


def _series(database: Snapshot, query: PamscapesQuery) -> list[_Series]:
    with database() as session:
        scope = resolve(session, query)
        found = [
            _Series(site.site, None if applied_settings_of(job.deployment).calibration else job.deployment_id)
            for site in sites_in(session, scope, query)
            for job in site.jobs_in(site.start_us, site.end_us)
        ]
        if not found:
            raise InvalidInputError(" ".join([_NOTHING, *scope.notes]))
    return list(dict.fromkeys(found))


def _csv(database: Snapshot, query: PamscapesQuery, series: _Series, notes: list[str]) -> Iterator[bytes] | None:
    """None if the series has no hour. The answer's notes are added to `notes`."""
    own = {"site": [series.site.name], "deployment": series.dbfs_deployment or query.deployment}
    table = open_table(database, ANSWERS["levels"], LevelQuery.model_validate(query.model_dump(by_alias=True) | own))
    notes += table.notes
    hours = (hour for page in table.pages for hour in page.items if hour.deployment == series.dbfs_deployment)
    if (first := next(hours, None)) is None:
        return None
    header = csv_text(["UTC", *(f"TOL_{_THEIR_LABELS.get(label, label)}" for label in first.bands)], [])
    rows = ([f"{hour.start.astimezone(UTC):%Y-%m-%d %H:%M:%S}", *hour.bands.values()] for hour in chain([first], hours))
    batches = iter(lambda: list(islice(rows, _ROWS_AT_ONCE)), [])
    return chain([header.encode()], (csv_text(None, batch).encode() for batch in batches))
