"""The work on one claimed scan: list the source, store what its headers say, then reconcile the deployment."""

import logging

from sqlalchemy import delete, exists, func, select, update
from sqlalchemy.orm import Session

from seasift.core.errors import InvalidInputError, SeasiftError, UnavailableError
from seasift.core.text import printable
from seasift.services.jobs.lease import Lease
from seasift.services.jobs.listing import relist
from seasift.services.jobs.projections import assign_projections
from seasift.services.jobs.reconcile import reconcile
from seasift.store.database import Database
from seasift.store.ledger import RETRY_AFTER, Claim, ClaimLostError, release
from seasift.store.tables import Analysis, Deployment, Job, Recording, Scan

log = logging.getLogger(__name__)


def run_scan(database: Database, lease: Lease, *_: object) -> None:
    claim = lease.claim
    with database.begin() as session:
        claimed = session.execute(select(Scan, Deployment).join(Deployment).where(claim.is_current)).first()
    if claimed is None:
        raise ClaimLostError
    scan, deployment = claimed
    log.info("deployment=%d scan started", deployment.id)
    try:
        unseen = relist(database, lease, deployment) if scan.relist else None
    except UnavailableError as error:
        log.warning("deployment=%d scan waiting: %s", deployment.id, error)
        with database.begin() as session:
            # A new threshold or zone needs no storage, so it does not wait for it.
            if 0 < deployment.applied_revision < deployment.revision:
                _try_to_reconcile(session, lease, deployment.id, None)
            release(session, claim, waiting=printable(str(error)), lease_until=func.now() + RETRY_AFTER)
        return
    except SeasiftError as error:
        with database.begin() as session:
            _end(session, claim, scan, str(error))
        return
    assign_projections(database, deployment.id, lease.check)
    with database.begin() as session:
        _end(session, claim, scan, _try_to_reconcile(session, lease, deployment.id, unseen))


def give_up_scan(database: Database, claim: Claim, fault: str) -> None:
    with database.begin() as session:
        if scan := session.scalar(select(Scan).where(claim.is_current)):
            _end(session, claim, scan, f"The scan {fault}. Run the deployment again to retry.")


def _try_to_reconcile(session: Session, lease: Lease, deployment_id: int, unseen: list[int] | None) -> str | None:
    """Returns why the deployment is refused, in which case its results stay as they were."""
    try:
        with session.begin_nested():
            reconcile(session, deployment_id, unseen, lease.check)
    except InvalidInputError as error:
        return str(error)
    return None


def _end(session: Session, claim: Claim, scan: Scan, problem: str | None) -> None:
    problem = problem and printable(problem)
    session.execute(update(Deployment).filter_by(id=scan.deployment_id).values(problem=problem))
    in_job = exists().where(Analysis.job_id == Job.id, Analysis.recording_id == Recording.id).correlate(Job, Recording)
    any_left_out = exists().where(Recording.deployment_id == Job.deployment_id, ~Recording.replaced, ~in_job)
    lacks_files = ~Job.takes_new_files & any_left_out
    session.execute(
        update(Job).filter_by(deployment_id=scan.deployment_id).values(waiting=None, lacks_files=lacks_files)
    )
    release(session, claim, waiting=None)
    session.execute(delete(Scan).filter_by(id=scan.id, requests=scan.requests))
    log.info("deployment=%d scan %s", scan.deployment_id, f"refused: {problem}" if problem else "done")
