"""Say what fetching codes or spectra would take, and why some of a deployment's files have none."""

import sys
from collections.abc import Sequence

import typer
from rich.filesize import decimal as size

from seasift.core.settings import Settings
from seasift.core.units import duration
from seasift.schemas.codes import CodeCoverage
from seasift.schemas.fetches import Fetch
from seasift.schemas.filters import Filters
from seasift.schemas.spectra import SpectraCoverage
from seasift.services.jobs.local_pool import usable_cores
from seasift.services.spectra import preview_spectra
from seasift.store.database import Database
from seasift_cli.output import out

FETCH_COLUMNS = ["to fetch", "to read", "to store", "time"]


def fetch_cells(fetch: Fetch) -> list[object]:
    if fetch.time is None:
        return [fetch.files_to_fetch]
    return [
        fetch.files_to_fetch,
        size(fetch.bytes_to_read),
        size(fetch.bytes_to_store),
        duration(fetch.time.expected_s),
    ]


def fetch_total(wanted: Sequence[Fetch], cores: int) -> str:
    to_read, to_store = sum(each.bytes_to_read for each in wanted), sum(each.bytes_to_store for each in wanted)
    time_s = sum(each.time.expected_s for each in wanted if each.time)
    return (
        f"Fetching reads {size(to_read)} and stores {size(to_store)}. It should take about {duration(time_s)} on "
        f"{cores} {'core' if cores == 1 else 'cores'} like this machine's. Findings stay as they are."
    )


def confirm_fetch(wanted: Sequence[Fetch], cores: int, *, yes: bool) -> bool:
    if not wanted:
        out.print("There is nothing to fetch.")
        return False
    out.print(fetch_total(wanted, cores))
    if yes or (sys.stdin.isatty() and typer.confirm("Fetch them?")):
        return True
    out.print("Nothing was fetched. To fetch them, add --yes.")
    return False


def print_spectra_fetch(database: Database, settings: Settings, deployment_id: int, workers: int | None) -> None:
    """Say what it takes, if spectra have been turned on where files are analysed already."""
    cores, filters = workers or usable_cores(), Filters(deployment=deployment_id)
    with database() as session:
        (coverage,) = preview_spectra(session, filters, workers=cores, link_mbit_s=settings.link_mbit_s)
    if coverage.files_to_fetch:
        out.print(f"{coverage.files_to_fetch:,} analysed files have no spectra. {fetch_total([coverage], cores)}")


def code_notes(coverage: CodeCoverage) -> list[str]:
    about = f"Deployment {coverage.deployment}"
    if not coverage.can_have_codes:
        return [f"{about} can have no codes: its model {coverage.model} has no usable embedding."]
    return _notes(about, "codes", coverage, coverage.files_without_codes)


def spectra_notes(coverage: SpectraCoverage) -> list[str]:
    return _notes(f"Deployment {coverage.deployment}", "spectra", coverage, coverage.files_without_spectra)


def _notes(about: str, facts: str, fetch: Fetch, n_without: int) -> list[str]:
    notes = []
    if n_gone := n_without - fetch.files_to_fetch:
        notes.append(f"{about} cannot fetch the {facts} of {n_gone:,} of its files, which have left its source.")
    if fetch.files_unreadable:
        lines = [f"{about} could not read {fetch.files_unreadable:,} of its files for their {facts}:"]
        lines += [f"{each.file}: {each.problem}" for each in fetch.unreadable]
        if n_more := fetch.files_unreadable - len(fetch.unreadable):
            lines.append(f"and {n_more:,} more.")
        notes.append("\n  ".join(lines))
    return notes
