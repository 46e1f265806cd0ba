"""The parts of the page that show jobs, and what a job would do."""

from fastapi import APIRouter, Depends, Request
from fastapi.responses import HTMLResponse
from sqlalchemy import select

from seasift.deployments.registration import again
from seasift.deployments.registry import Roots
from seasift.deployments.request import JobRequest
from seasift.fields import Name
from seasift.jobs.local_pool import usable_cores
from seasift.jobs.preview import preview, read_intent
from seasift.jobs.preview_lines import preview_lines
from seasift.jobs.status import describe_job
from seasift.settings import Settings
from seasift.store.tables import Job, Site
from seasift_api.dependencies import PREVIEWS, Config, Id, LiveDb, QuickDb, Readable
from seasift_api.page.rendering import html

router = APIRouter(prefix="/app/parts", include_in_schema=False)

MOST_JOBS = 50


@router.get("/home")
def home(request: Request, database: QuickDb) -> HTMLResponse:
    with database() as session:
        sites = session.scalars(select(Site.name).order_by(Site.key)).all()
        latest = session.scalars(select(Job).order_by(Job.posted_at.desc(), Job.id.desc()).limit(MOST_JOBS)).all()
        jobs = [(describe_job(session, job), job.model.card["name"]) for job in latest]
    return html(request, "parts/home.html", sites=sites, jobs=jobs, most=MOST_JOBS)


@router.post("/preview", dependencies=[Depends(PREVIEWS)])
def preview_new(wanted: JobRequest, request: Request, database: LiveDb, settings: Config) -> HTMLResponse:
    return html(request, "parts/preview.html", lines=_lines(database, wanted, settings.roots, settings))


@router.get("/rerun/{id}", dependencies=[Depends(PREVIEWS)])
def preview_rerun(
    id: Id, model: Name, request: Request, database: LiveDb, settings: Config, roots: Readable
) -> HTMLResponse:
    with database() as session:
        wanted, own_roots = again(session, id, model, roots)
    lines = [
        line
        for line in _lines(database, wanted, own_roots, settings)
        if line[0] in {"Files", "Hours", "To read", "Time"}
    ]
    return html(request, "parts/rerun.html", lines=lines, deployment=id, model=model)


def _lines(database: LiveDb, wanted: JobRequest, roots: Roots, settings: Settings) -> list[tuple[str, str]]:
    with database() as session:
        intent = read_intent(session, wanted, roots)
    return list(preview_lines(preview(intent, workers=usable_cores(), link_mbit_s=settings.link_mbit_s)))
