"""Say what it would take to fetch the spectra of files that were analysed without them. A setting asks for that."""

from sqlalchemy.orm import Session

from seasift.inputs.archive.location import is_s3
from seasift.queries.fetches import audio_s_to_fetch
from seasift.queries.scope.resolving import jobs_asked
from seasift.queries.spectra.coverage import lacks_spectra, spectra_coverage
from seasift.schemas.filters import Filters
from seasift.schemas.spectra import SpectraCoverage
from seasift.services.preview.estimate import estimate


def preview_spectra(
    session: Session, filters: Filters, *, workers: int, link_mbit_s: float | None
) -> list[SpectraCoverage]:
    """Each deployment's coverage, with the time that fetching the rest should take on `workers` cores like these."""
    coverages = []
    for job in jobs_asked(session, filters)[0]:
        coverages.append(coverage := spectra_coverage(session, job))
        if coverage.files_to_fetch:
            coverage.time = estimate(
                None,
                audio_s_to_fetch(session, job, lacks_spectra(job)),
                n_files=coverage.files_to_fetch,
                size_bytes=coverage.bytes_to_read,
                workers=workers,
                link_mbit_s=link_mbit_s if is_s3(job.deployment.source) else None,
                with_spectra=True,
            )
    return coverages
