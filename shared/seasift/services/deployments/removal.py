"""What deleting a deployment, or forgetting its missing files, would take with it."""

from dataclasses import dataclass

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from seasift.services.deployments.changes import IS_FORGETTABLE, count_reviews
from seasift.store.registry import get_deployment
from seasift.store.stored_files import IS_SCORED
from seasift.store.tables import Adaptation, Deployment, Detection, Job, Recording


@dataclass(frozen=True)
class Losses:
    site: str
    files: int  # that have results
    detections: int  # of the model in use
    reviews: int
    ends_site: bool
    adaptations: int  # that its site would stop listing; the models stay


def losses_of(session: Session, deployment_id: int) -> Losses:
    site, count = get_deployment(session, deployment_id).site, select(func.count())
    its_files = Recording.deployment_id == deployment_id
    in_use = select(Job.id).filter_by(deployment_id=deployment_id, current=True).scalar_subquery()
    ends_site = session.scalars(count.where(Deployment.site_id == site.id)).one() == 1
    return Losses(
        site=site.name,
        files=session.scalars(count.select_from(Recording).where(its_files, IS_SCORED)).one(),
        detections=session.scalars(count.where(Detection.job_id == in_use)).one(),
        reviews=count_reviews(session, its_files),
        ends_site=ends_site,
        adaptations=session.scalars(count.where(Adaptation.site_id == site.id)).one() if ends_site else 0,
    )


def missing_files(session: Session, deployment_id: int) -> tuple[int, int]:
    """Count the files that have left its source, and their reviews."""
    missing = (Recording.deployment_id == deployment_id) & IS_FORGETTABLE
    return session.scalars(select(func.count()).select_from(Recording).where(missing)).one(), count_reviews(
        session, missing
    )
