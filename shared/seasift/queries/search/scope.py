"""Which deployments a search can look in, and what it says of the others."""

from typing import NamedTuple

from sqlalchemy.orm import Session

from seasift.core.errors import InvalidInputError
from seasift.queries.scope.resolving import resolve
from seasift.queries.search.files import files_with_effort
from seasift.schemas.filters import ClassFilters
from seasift.store.catalogue import card_of
from seasift.store.codes import find_projection
from seasift.store.tables import Job


class SearchScope(NamedTuple):
    jobs: list[Job]  # each has a projection
    classes: list[str]  # empty unless some were asked for
    notes: list[str]


def search_scope(session: Session, filters: ClassFilters) -> SearchScope:
    """Raises if nothing that was asked for has codes, since an empty list would pass for absence."""
    scope = resolve(session, filters)
    jobs, gaps, n_coded = [], [], 0
    for job in scope.jobs.values():
        n_files = len(files_with_effort(session, job, filters))
        n_with = len(files_with_effort(session, job, filters, coded=True)) if job.projection_id else 0
        if n_with < n_files:
            gaps.append(_gap_note(session, job, n_with, n_files))
        if job.projection_id:
            jobs.append(job)
        n_coded += n_with
    if not n_coded:
        where = "in this period" if filters.start or filters.end else "here yet"
        reasons = gaps or [f"No audio has been analysed {where}.", *scope.completeness]
        raise InvalidInputError(" ".join(["There is nothing to search.", *reasons]))
    if filters.classes:
        return SearchScope(jobs, scope.classes, gaps + scope.notes)
    return SearchScope(jobs, [], gaps + scope.completeness)


def _gap_note(session: Session, job: Job, n_with: int, n_files: int) -> str:
    about, projection = f"Deployment {job.deployment_id}", find_projection(session, job.model)
    if projection and projection.values is None:
        return (
            f"{about} is not searched: its model, {card_of(job.model).name}, gives no embedding. "
            "Run it with the default model."
        )
    advice = (
        "They are being fetched."
        if job.fetches_codes
        else f"`seasift codes --deployment {job.deployment_id}` fetches them."
    )
    if n_with:
        return (
            f"{about} is searched only in part: {n_files - n_with:,} of its {n_files:,} files have no codes. {advice}"
        )
    return f"{about} is not searched: its files have no codes. {advice}"
