"""Which analysed files have spectra, and how much would be read and stored to fetch the rest."""

from sqlalchemy import ColumnElement
from sqlalchemy.orm import Session

from seasift.acoustics.results import SPECTRA_TABLE
from seasift.acoustics.spectra.pieces import stored_bytes
from seasift.queries.fetches import count_lacking, describe_fetch
from seasift.schemas.spectra import SpectraCoverage
from seasift.store.facts import has_facts
from seasift.store.registry import settings_of
from seasift.store.tables import Job


def spectra_coverage(session: Session, job: Job) -> SpectraCoverage:
    """`services.spectra.preview_spectra` adds how long a fetch would take."""
    is_on = settings_of(job.deployment).spectra is not None
    n_with, n_without = count_spectra(session, job)
    return SpectraCoverage(
        site=job.deployment.site.name,
        deployment=job.deployment_id,
        job=job.id,
        switched_on=is_on,
        files_with_spectra=n_with,
        files_without_spectra=n_without,
        **dict(describe_fetch(session, job, lacks_spectra(job), is_asked=is_on, bytes_of=stored_bytes)),
    )


def count_spectra(session: Session, job: Job) -> tuple[int, int]:
    """The numbers of analysed files with spectra, and without."""
    return count_lacking(session, job, lacks_spectra(job))


def lacks_spectra(job: Job) -> ColumnElement[bool]:
    return ~has_facts(SPECTRA_TABLE, 1, job)
