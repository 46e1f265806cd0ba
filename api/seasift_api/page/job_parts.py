"""The parts of the page that show jobs, and what a job would do."""

from itertools import islice
from math import ceil
from typing import Annotated

from fastapi import APIRouter, Depends, Query, Request
from fastapi.responses import HTMLResponse
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from seasift.core.errors import ConflictError
from seasift.core.fields import Name
from seasift.core.settings import Settings
from seasift.queries.job_status import describe_job, describe_jobs, get_job
from seasift.queries.newer_default import current_jobs, is_outdated, newer_default, rollback_job
from seasift.queries.problem_files import count_flagged, list_problem_files
from seasift.queries.recordings import count_flags
from seasift.queries.rescoring import plan_rescoring
from seasift.queries.validation.status import validate_sites
from seasift.schemas.deployments import JobRequest
from seasift.schemas.jobs import JobView
from seasift.schemas.previews import Preview
from seasift.services.deployments.registration import rerun_request, submit
from seasift.services.deployments.removal import missing_files
from seasift.services.jobs.local_pool import usable_cores
from seasift.services.preview.preview import complete_request, preview
from seasift.services.preview.text import preview_lines
from seasift.services.rescoring import request_rescoring
from seasift.store.catalogue import find_model
from seasift.store.database import lock_registry
from seasift.store.registry import Roots, checked_source, find_deployment, get_deployment, matches_settings
from seasift.store.tables import Job, Site
from seasift_api.dependencies import PREVIEWS, Config, Id, LiveDb, QuickDb, Readable
from seasift_api.page.rendering import html

router = APIRouter(prefix="/app/parts", include_in_schema=False)

PageNumber = Annotated[int, Query(ge=1, le=10**6)]
MAX_JOBS = 50
MAX_FILES = 200
MAX_OFFERS = 12  # of a newer model; more would push the page itself out of sight


@router.get("/home")
def home(request: Request, database: QuickDb, page: PageNumber = 1) -> HTMLResponse:
    with database() as session:
        sites = session.scalars(select(Site.name).order_by(Site.key)).all()
        n_jobs = session.scalars(select(func.count()).select_from(Job)).one()
        page = max(1, min(page, ceil(n_jobs / MAX_JOBS)))
        by_posting = select(Job).order_by(Job.posted_at.desc(), Job.id.desc())
        shown = session.scalars(by_posting.offset((page - 1) * MAX_JOBS).limit(MAX_JOBS)).all()
        current = session.scalars(select(Job).where(Job.current)).all()
        values = {
            "jobs": list(zip(describe_jobs(session, shown), shown, map(matches_settings, shown), strict=True)),
            "flagged": count_flagged(session, [job.id for job in shown]),
            "validations": validate_sites(
                session, current, sorted({name for job in current for name in job.thresholds})
            ),
            "n_before": (page - 1) * MAX_JOBS,
        }
        return html(request, "parts/home.html", sites=sites, page=page, n_jobs=n_jobs, **values)


@router.get("/jobs/{id}")
def job(id: Id, request: Request, database: QuickDb, page: PageNumber = 1, flag: Name | None = None) -> HTMLResponse:
    with database() as session:
        stored = get_job(session, id)
        files = list_problem_files(session, id, flag, skip=(page - 1) * MAX_FILES, limit=MAX_FILES + 1)
        n_missing, n_reviews = missing_files(session, stored.deployment_id)
        values = {
            "job": describe_job(session, stored),
            "has_these_settings": matches_settings(stored),
            "flags": count_flags(session, id),
            "files": files[:MAX_FILES],
            "has_more": len(files) > MAX_FILES,
        }
    return html(request, "parts/job.html", page=page, flag=flag, n_missing=n_missing, n_reviews=n_reviews, **values)


@router.get("/newer")
def newer(request: Request, database: QuickDb, site: Name | None = None) -> HTMLResponse:
    """The deployments that could switch to a newer default model, and those that have."""
    with database() as session:
        current = current_jobs(session, site, with_others=True)
        behind = [job for job in current if is_outdated(job.model)]
        outdated = [
            (job, offer, offer.job and describe_job(session, get_job(session, offer.job)))
            for job in behind[:MAX_OFFERS]
            if (offer := newer_default(session, job))
        ]
        switchable = (
            (job, back, get_job(session, back.id).model) for job in current if (back := rollback_job(session, job))
        )
        switched = list(islice(switchable, MAX_JOBS))
        return html(request, "parts/newer.html", outdated=outdated, switched=switched, more=len(behind[MAX_OFFERS:]))


@router.post("/preview", dependencies=[Depends(PREVIEWS)])
def preview_new(job_request: JobRequest, request: Request, database: LiveDb, settings: Config) -> HTMLResponse:
    with database() as session:
        _refuse_known(session, job_request, settings.roots)
    found = _preview(database, job_request, settings.roots, settings)
    return html(request, "parts/preview.html", lines=preview_lines(found), may_start=not found.nothing_to_count)


@router.post("/start")
def start(job_request: JobRequest, database: LiveDb, settings: Config) -> JobView:
    with database.begin() as session:
        lock_registry(session)
        _refuse_known(session, job_request, settings.roots)
        return describe_job(session, submit(session, job_request, settings.roots))


@router.get("/rerun/{id}", dependencies=[Depends(PREVIEWS)])
def preview_rerun(
    id: Id, model: Name, request: Request, database: LiveDb, settings: Config, roots: Readable
) -> HTMLResponse:
    with database() as session:
        plan = plan_rescoring(session, get_deployment(session, id), find_model(session, model))
        if plan.from_codes:
            return html(request, "parts/rescore.html", plan=plan, deployment=id, model=model)
        job_request, allowed_roots = rerun_request(session, id, model, roots)
    found = _preview(database, job_request, allowed_roots, settings)
    lines = [line for line in preview_lines(found) if line[0] in {"Files", "Hours", "To read", "Time"}]
    values = {"lines": lines, "nothing_to_count": found.nothing_to_count}
    return html(request, "parts/rerun.html", deployment=id, model=model, **values)


@router.post("/rescore/{id}", status_code=204)
def rescore(id: Id, model: Name, database: LiveDb, roots: Readable) -> None:
    """Apply a model from stored codes, and use it when that is done."""
    with database.begin() as session:
        deployment, wanted = get_deployment(session, id), find_model(session, model)
        if plan_rescoring(session, deployment, wanted).from_audio:
            checked_source(deployment.source, roots)
        request_rescoring(session, id, wanted, switch=True)


def _refuse_known(session: Session, job_request: JobRequest, roots: Roots) -> None:
    """Posted again, a deployment keeps the settings that are left out, and the form would not show those."""
    if known := find_deployment(session, job_request.site, checked_source(job_request.source, roots)):
        raise ConflictError(
            f"{known.site.name} already has this folder, so nothing was added or changed. "
            f"Open deployment {known.id} to change its settings or to check the folder for new files."
        )


def _preview(database: LiveDb, job_request: JobRequest, roots: Roots, settings: Settings) -> Preview:
    with database() as session:
        completed = complete_request(session, job_request, roots)
    return preview(database, completed, workers=usable_cores(), link_mbit_s=settings.link_mbit_s)
