"""The outline of `seasift codes` and `seasift spectra`: show what is lacking, ask, and fetch it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

from seasift.schemas.codes import CodeCoverage
from seasift.schemas.fetches import FetchQuery
from seasift.schemas.spectra import SpectraCoverage
from seasift.services.jobs.local_pool import usable_cores
from seasift.store.database import Database
from seasift_cli.connection import connect, settings_for
from seasift_cli.fetch_notes import FETCH_COLUMNS, confirm_fetch, fetch_cells
from seasift_cli.follow import follow_unless_served
from seasift_cli.output import print_notes, print_table

Coverage = TypeVar("Coverage", CodeCoverage, SpectraCoverage)


@dataclass(frozen=True)
class Fetching(Generic[Coverage]):
    preview: Callable[..., Sequence[Coverage]]
    columns: dict[str, Callable[[Coverage], object]]  # its own, by title
    notes: Callable[[Coverage], list[str]]
    request: Callable[[Database, list[int]], list[int]]  # from deployments' ids to their jobs'

    def offer(
        self, site: list[str] | None, deployment: int | None, workers: int | None, workspace: Path | None, *, yes: bool
    ) -> None:
        settings, cores = settings_for(workspace), workers or usable_cores()
        filters = FetchQuery.model_validate({"site": site or [], "deployment": deployment}).as_filters()
        with connect(settings) as database:
            with database() as session:
                coverages = self.preview(session, filters, workers=cores, link_mbit_s=settings.link_mbit_s)
            print_table(["site", "deployment", *self.columns, *FETCH_COLUMNS], map(self._row, coverages))
            print_notes(note for each in coverages for note in self.notes(each))
            if confirm_fetch(wanted := [each for each in coverages if each.files_to_fetch], cores, yes=yes):
                job_ids = self.request(database, [each.deployment for each in wanted])
                follow_unless_served(database, settings, job_ids, workers)

    def _row(self, each: Coverage) -> list[object]:
        return [each.site, each.deployment, *(cell(each) for cell in self.columns.values()), *fetch_cells(each)]
