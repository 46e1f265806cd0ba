"""Ask the ledger to apply a model to a deployment from stored codes, with no audio and no listing."""

from sqlalchemy.orm import Session

from seasift.schemas.states import Hold
from seasift.services.deployments.registration import Registrar
from seasift.store.database import lock_registry
from seasift.store.ledger import queue_rescoring, request_scan
from seasift.store.registry import carried_thresholds, get_deployment, job_for
from seasift.store.switching import drop_switches
from seasift.store.tables import Job, StoredModel


def request_rescoring(session: Session, deployment_id: int, model: StoredModel, *, switch: bool) -> Job:
    """Open the model's job. Files that codes cannot serve are then read as usual.

    With `switch`, the job becomes current as soon as it has every file that the current one has.
    """
    lock_registry(session)
    deployment = get_deployment(session, deployment_id)
    registrar = Registrar(session, [deployment.site.name], [deployment.source])
    is_new, current = job_for(deployment, model) is None, deployment.current_job
    was_cancelled = current is not None and current.hold == Hold.CANCELLED
    job = registrar.open_job(deployment, model)
    session.flush()
    if is_new and current:
        job.thresholds = job.thresholds | carried_thresholds(current, job)
    if switch:
        drop_switches(session, deployment)
    queue_rescoring(session, job.id, switch=switch)
    if was_cancelled:  # its listing may have been cut short, and the job would take that part for the whole
        request_scan(session, deployment_id, relist=True)
    return job
