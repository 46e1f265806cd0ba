"""Add, change and remove one unusable part of a deployment, leaving the others as they are."""

from sqlalchemy.orm import Session

from seasift.core.errors import InvalidInputError, NotFoundError
from seasift.schemas.deployments import DeploymentChange
from seasift.schemas.unusable import MAX_PARTS, PartRequest, UnusablePart
from seasift.services.deployments.changes import apply_change
from seasift.store.database import lock_registry
from seasift.store.registry import get_deployment, settings_of


def add_part(session: Session, deployment_id: int, request: PartRequest) -> UnusablePart:
    """Adding the same part again changes nothing, so a request is safe to repeat."""
    parts, added = _locked_parts(session, deployment_id), request.applied_to(None)
    if same := next((part for part in parts if part.model_copy(update={"id": None}) == added), None):
        return same
    if len(parts) >= MAX_PARTS:
        raise InvalidInputError(f"A deployment has at most {MAX_PARTS:,} unusable parts. Join or remove some first.")
    return _store(session, deployment_id, [*parts, added])[-1]


def change_part(session: Session, deployment_id: int, part_id: int, request: PartRequest) -> UnusablePart:
    parts = _locked_parts(session, deployment_id)
    index = _index(parts, deployment_id, part_id)
    parts[index] = request.applied_to(parts[index])
    return _store(session, deployment_id, parts)[index]


def remove_part(session: Session, deployment_id: int, part_id: int) -> UnusablePart:
    parts = _locked_parts(session, deployment_id)
    removed = parts.pop(_index(parts, deployment_id, part_id))
    _store(session, deployment_id, parts)
    return removed


def _locked_parts(session: Session, deployment_id: int) -> list[UnusablePart]:
    """Under the lock, so that of two people who mark at once neither undoes the other's."""
    lock_registry(session)
    return list(settings_of(get_deployment(session, deployment_id)).unusable)


def _index(parts: list[UnusablePart], deployment_id: int, part_id: int) -> int:
    ids = [part.id for part in parts]
    if part_id not in ids:
        raise NotFoundError(f"Deployment {deployment_id} has no unusable part {part_id}. List its parts for their ids.")
    return ids.index(part_id)


def _store(session: Session, deployment_id: int, parts: list[UnusablePart]) -> list[UnusablePart]:
    job = apply_change(session, deployment_id, DeploymentChange(unusable=parts))
    return settings_of(job.deployment).unusable
