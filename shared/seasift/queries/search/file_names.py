"""Finds the analysed recording that a user means by a file's name, whether or not its audio is still there."""

import os
from collections.abc import Sequence

from sqlalchemy import or_, select
from sqlalchemy.orm import Session

from seasift.core.errors import InvalidInputError
from seasift.core.text import printable
from seasift.store.tables import Deployment, Job, Recording

_MAX_LISTED = 5


def recording_named(session: Session, jobs: Sequence[Job], name: str) -> int | None:
    """By its full path, its path within its source, or the end of that. The searched deployments come first."""
    name = printable(name)
    full_path = name if "://" in name else os.path.realpath(name)
    base_name = name.rpartition("/")[2]
    alike = or_(Recording.file == base_name, Recording.file.endswith(f"/{base_name}", autoescape=True))
    files = select(Recording.id, Recording.file, Deployment.id, Deployment.source).join(Deployment)
    searched, found = {job.deployment_id for job in jobs}, []
    for recording_id, file, deployment_id, source in session.execute(files.where(alike, ~Recording.replaced)):
        path = f"{printable(source).rstrip('/')}/{file}"
        if path == full_path or f"/{path}".endswith(f"/{name}"):
            found.append(((path != full_path, deployment_id not in searched, file != name), recording_id, path))
    best = [(recording_id, path) for doubts, recording_id, path in sorted(found) if doubts == min(found)[0]]
    if len(best) > 1:
        listed = ", ".join(f"{recording_id} ({path})" for recording_id, path in best[:_MAX_LISTED])
        raise InvalidInputError(f"Several recordings are called {name}. Give the full path or the id of one: {listed}.")
    return best[0][0] if best else None
