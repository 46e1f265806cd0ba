"""Fetch the codes of files that were analysed without them: first what it would take, then the request."""

from collections import defaultdict

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from seasift.core.errors import ConflictError, InvalidInputError
from seasift.inputs.archive.location import is_s3
from seasift.queries.codes import code_coverage, coverage_of, lacks_codes
from seasift.queries.fetches import audio_s_to_fetch
from seasift.schemas.codes import CodeCoverage
from seasift.schemas.filters import Filters
from seasift.schemas.states import Hold
from seasift.services.preview.estimate import estimate
from seasift.store.catalogue import card_of
from seasift.store.database import lock_results
from seasift.store.ledger import request_scan
from seasift.store.registry import Roots, checked_source, get_deployment
from seasift.store.tables import Job

# By a model's hash. Timing one takes a moment at each rate, and a page may ask about many deployments, and often.
_COSTS = defaultdict[str, dict[int, float]](dict)


def preview_codes(session: Session, filters: Filters, *, workers: int, link_mbit_s: float | None) -> list[CodeCoverage]:
    """Each deployment's coverage, with the time that fetching the rest should take on `workers` cores like these."""
    coverages = code_coverage(session, filters)
    for each in coverages:
        if each.files_to_fetch:
            job = session.get_one(Job, each.job)
            each.time = estimate(
                job.model.onnx,
                audio_s_to_fetch(session, job, lacks_codes(job)),
                n_files=each.files_to_fetch,
                size_bytes=each.bytes_to_read,
                workers=workers,
                link_mbit_s=link_mbit_s if is_s3(job.deployment.source) else None,
                costs=_COSTS[job.model.sha256],
            )
    return coverages


def request_codes(session: Session, deployment_id: int, roots: Roots) -> Job:
    """Have the current job read its files that lack codes, and return it. With no `roots`, it keeps those it has."""
    lock_results(session, deployment_id)
    deployment = get_deployment(session, deployment_id)
    job = deployment.current_job
    assert job is not None
    coverage = coverage_of(session, job)
    if not coverage.can_have_codes:
        raise InvalidInputError(
            f"The model {card_of(job.model).name} has no usable embedding, so it gives no codes. "
            f"Run deployment {deployment_id} with a model that has one, such as the default, and switch to it."
        )
    if not coverage.files_to_fetch:
        return job
    if job.hold:  # lifting it here would also start work that the user has not been shown
        way_on = "Resume it" if job.hold == Hold.PAUSED else "Run its deployment again"
        raise ConflictError(f"Job {job.id} is {job.hold}. {way_on} first, and then ask for its codes.")
    if roots is not None:
        checked_source(deployment.source, roots)
        deployment.roots = list(roots)
    job.fetches_codes, job.posted_at = True, session.scalars(select(func.now())).one()
    # A fault may have cut the last listing short, and a scan without one would take that part for the whole.
    request_scan(session, deployment_id, relist=deployment.problem is not None)
    return job
