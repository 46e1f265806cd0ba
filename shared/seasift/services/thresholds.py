"""Set one class's threshold on several deployments at once, and only on the models that it was meant for."""

from sqlalchemy.orm import Session

from seasift.core.errors import ConflictError
from seasift.queries.job_status import get_job
from seasift.schemas.accuracy import ThresholdChange
from seasift.schemas.deployments import DeploymentChange
from seasift.services.deployments.changes import apply_change
from seasift.store.database import lock_registry


def set_threshold(session: Session, change: ThresholdChange) -> None:
    lock_registry(session)
    request = DeploymentChange.model_validate({"thresholds": {change.class_name: change.threshold}})
    for job in [get_job(session, each) for each in sorted(set(change.jobs))]:
        if not job.current:
            raise ConflictError(
                f"Deployment {job.deployment_id} has switched to another model meanwhile, so no threshold was changed. "
                "Reload the page."
            )
        apply_change(session, job.deployment_id, request)
