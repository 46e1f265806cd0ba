"""Ask the ledger for a site's model to be adapted."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from seasift.core.errors import ConflictError
from seasift.queries.adaptations import plan_adaptation
from seasift.queries.scope.site_names import find_site
from seasift.schemas.adaptation import AdaptRequest
from seasift.services.jobs.adapting import fail_adaptation
from seasift.store.database import lock_registry
from seasift.store.ledger import Claim, release
from seasift.store.registry import Roots, checked_source
from seasift.store.tables import AdaptationRun


def request_adaptation(session: Session, request: AdaptRequest, roots: Roots) -> AdaptationRun:
    """Write the request, or refuse it. A site has one adaptation under way, which the same request joins."""
    site = find_site(session, request.site)
    plan = plan_adaptation(session, site)
    to_read = {view.deployment for view in plan.views.values()}
    for job in plan.jobs:
        if job.deployment_id in to_read:
            checked_source(job.deployment.source, roots)
    listed = None if roots is None else list(roots)
    inputs = {"digest": plan.digest, "roots": listed, "heads": request.heads, "frames": len(plan.verdicts)}
    lock_registry(session)
    if run := session.scalar(select(AdaptationRun).filter_by(site_id=site.id, finished_at=None).with_for_update()):
        claim = Claim(AdaptationRun, run.id, run.claim)
        if run.name == request.name:
            if (run.digest, run.roots, run.heads) != (plan.digest, listed, request.heads):  # it begins again, for both
                release(session, claim, starts=0, frames_read=0, **inputs)
            return run
        fail_adaptation(session, claim, ConflictError("A later request, with another name, took this one's place."))
    session.add(run := AdaptationRun(site_id=site.id, name=request.name, **inputs))
    session.flush()
    return run
