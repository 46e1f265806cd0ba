"""Rename a site, or move a deployment to another. Reviews belong to the audio, so they follow by themselves."""

from sqlalchemy import delete, exists, select, update
from sqlalchemy.orm import Session

from seasift.core.errors import ConflictError
from seasift.queries.scope.site_names import find_site
from seasift.services.deployments.neighbours import Neighbours
from seasift.services.jobs.copies import refuse_copies_on_arrival
from seasift.store.database import lock_registry
from seasift.store.registry import site_key
from seasift.store.tables import Adaptation, AdaptationRun, Deployment, Sample, Site


def rename_site(session: Session, name: str, new_name: str) -> Site:
    """All that a site has refers to its row, and so follows the name."""
    lock_registry(session)
    site, key = find_site(session, name), site_key(new_name)
    if other := session.scalar(select(Site).where(Site.key == key, Site.id != site.id)):
        raise ConflictError(
            f"There is already a site named {other.name}. To join the two, move each deployment to that site."
        )
    site.name, site.key = new_name, key
    return site


def move_to_site(session: Session, deployment: Deployment, target: Neighbours) -> None:
    """Its own random samples go with it. If it was its site's last, so does all else, and that site ends.

    The caller holds the registry's lock, and has checked its source and position against the target's.
    """
    former = deployment.site
    is_last = not session.scalar(
        select(exists().where(Deployment.site_id == former.id, Deployment.id != deployment.id))
    )
    if session.scalar(select(exists().where(AdaptationRun.site_id == former.id, AdaptationRun.finished_at.is_(None)))):
        raise ConflictError(f"A model is being adapted at {former.name}. Move the deployment when that is done.")
    session.add(target.site)
    deployment.site = target.site
    deployment.revision += 1  # so that a list which is being paged through begins again
    session.flush()
    refuse_copies_on_arrival(session, deployment)
    if is_last:
        for table in (Sample, Adaptation, AdaptationRun):
            session.execute(update(table).filter_by(site_id=former.id).values(site_id=target.site.id))
        session.execute(delete(Site).filter_by(id=former.id))
    else:
        own = Sample.site_id == former.id, Sample.job_ids.contained_by([job.id for job in deployment.jobs])
        session.execute(update(Sample).where(*own).values(site_id=target.site.id))
