"""Cursors that a client keeps between requests. Each names the settings that its list began under."""

import hashlib
import json
from collections.abc import Callable
from typing import Any

from sqlalchemy.orm import Session

from seasift.core.errors import ConflictError
from seasift.queries.scope.resolving import jobs_asked
from seasift.schemas.filters import Filters
from seasift.schemas.paging import Page, PageQuery
from seasift.store.registry import applied_settings_of, applied_thresholds_of
from seasift.store.tables import Job


def read_page(session: Session, read: Callable[[Session, Any], Page[Any]], query: Filters) -> Page[Any]:
    """Read one page, and refuse if the list's earlier pages had other times, thresholds or models.

    Files and deployments that are added meanwhile change no row that was listed, so they do not stop it.
    """
    if not isinstance(query, PageQuery):
        return read(session, query)
    position, _, stamp = (query.cursor or "").partition(".")
    page = read(session, query.model_copy(update={"cursor": position}) if stamp else query)
    if not (stamp or page.next):
        return page
    jobs, _ = jobs_asked(session, query)
    stamps = _stamps(jobs)
    if stamp and stamp not in stamps:
        raise ConflictError(
            "A deployment's settings or model changed, or it was deleted, since the first page of this list. "
            "Begin again without a cursor, or ask for an export, which is read from one moment."
        )
    page.next = page.next and f"{page.next}.{stamps[-1]}"
    return page


def _stamps(jobs: list[Job]) -> list[str]:
    """One for the oldest deployment, one for the oldest two, and so on. The last is for them all."""
    digest, stamps = hashlib.sha256(), []
    for job in jobs:
        settings = applied_settings_of(job.deployment).behind_results()
        digest.update(json.dumps([job.id, settings, applied_thresholds_of(job)], sort_keys=True).encode())
        stamps.append(digest.hexdigest()[:12])
    return stamps
