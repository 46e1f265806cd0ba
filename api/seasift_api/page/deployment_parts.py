"""The views that add, list and change deployments, and their parts."""

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse
from sqlalchemy import select
from sqlalchemy.orm import Session

from seasift.core.class_titles import title_of
from seasift.inputs.tables.calibration_curve import read_curve
from seasift.queries.job_status import describe_job, describe_jobs, get_job
from seasift.queries.newer_default import current_jobs, newer_default
from seasift.queries.overview import describe_deployment, describe_site
from seasift.queries.scope.site_names import find_site
from seasift.queries.submissions.recorder import read_recorder
from seasift.schemas.cards import DEFAULT
from seasift.schemas.deployments import DeploymentSettings
from seasift.schemas.filters import Filters
from seasift.schemas.models import ModelView
from seasift.services.deployments.removal import losses_of, missing_files
from seasift.services.jobs.local_pool import usable_cores
from seasift.services.spectra import preview_spectra
from seasift.store.catalogue import describe_model, list_models, model_id, packaged_model
from seasift.store.registry import get_deployment, job_for, matches_settings, settings_of
from seasift.store.tables import Deployment, Job, Site
from seasift_api.dependencies import Body, Config, Db, Id, QuickDb
from seasift_api.page.queries import SiteQuery
from seasift_api.page.rendering import html
from seasift_api.page.settings_form import describe_curve, form_fields, threshold_field
from seasift_api.page.views import PageFilters, site_page

router = APIRouter(prefix="/app", include_in_schema=False)

_SITE_NAMES = select(Site.name).order_by(Site.key)


@router.get("/add")
def add(request: Request, database: QuickDb, settings: Config) -> HTMLResponse:
    with database() as session:
        models, sites = list(map(describe_model, list_models(session))), session.scalars(_SITE_NAMES).all()
    form = form_fields(DeploymentSettings())
    return html(request, "add.html", roots=settings.roots, models=models, sites=sites, form=form)


@router.get("/deployments")
def of_site(query: PageFilters, request: Request, database: QuickDb) -> HTMLResponse:
    return site_page(request, "deployments.html", query, database)


@router.get("/parts/deployments")
def list_of_site(query: PageFilters, request: Request, database: QuickDb) -> HTMLResponse:
    with database() as session:
        jobs = current_jobs(session, find_site(session, query.site).name, with_others=True)
        rows = zip(describe_jobs(session, jobs), [settings_of(job.deployment) for job in jobs], strict=True)
    return html(request, "parts/deployment/list.html", rows=list(rows))


@router.get("/deployments/{id}")
def deployment(id: Id, request: Request, database: QuickDb, settings: Config, saved: bool = False) -> HTMLResponse:
    with database() as session:
        found = get_deployment(session, id)
        view, job = describe_deployment(session, found), found.current_job
        assert job is not None
        own = describe_model(job.model).thresholds
        values = {
            "thresholds": [threshold_field(name, title_of(name), view.thresholds[name], own[name]) for name in own],
            "other_models": _models_not_run(session, found),
            "jobs": _jobs_of(found),
            "is_alone": len(describe_site(session, found.site).deployments) == 1,
            "sites": session.scalars(_SITE_NAMES).all(),
            "form": form_fields(settings_of(found)),
        }
    tabs = {"site": view.site, "query": SiteQuery.model_validate({"site": view.site}), "lacking": []}
    return html(request, "deployment.html", deployment=view, roots=settings.roots, saved=saved, **tabs, **values)


@router.get("/parts/deployments/{id}/jobs")
def jobs(id: Id, request: Request, database: QuickDb) -> HTMLResponse:
    with database() as session:
        deployment = get_deployment(session, id)
        rows = [(job, describe_job(session, job), matches_settings(job)) for job in _jobs_of(deployment)]
        newer = deployment.current_job and newer_default(session, deployment.current_job)
        n_missing, n_reviews = missing_files(session, id)
        values = {"rows": rows, "newer": newer, "n_missing": n_missing, "n_reviews": n_reviews}
        return html(request, "parts/deployment/jobs.html", id=id, **values)


@router.get("/parts/deployments/{id}/recorder")
def recorder(id: Id, request: Request, database: Db) -> HTMLResponse:
    with database() as session:
        job = get_deployment(session, id).current_job
        assert job is not None
        facts, is_active = read_recorder(session, job), describe_job(session, job).is_active
    return html(request, "parts/deployment/recorder.html", facts=facts, is_active=is_active)


@router.get("/parts/deployments/{id}/spectra")
def spectra(id: Id, request: Request, database: Db, settings: Config) -> HTMLResponse:
    with database() as session:
        filters = Filters(deployment=id)
        (coverage,) = preview_spectra(session, filters, workers=usable_cores(), link_mbit_s=settings.link_mbit_s)
        job = describe_job(session, get_job(session, coverage.job))
    return html(request, "parts/deployment/spectra.html", spectra=coverage, job=job)


@router.get("/parts/deployments/{id}/removal")
def removal(id: Id, request: Request, database: Db) -> HTMLResponse:
    with database() as session:
        return html(request, "parts/deployment/removal.html", id=id, losses=losses_of(session, id))


@router.post("/parts/curve")
def curve(table: Body, request: Request) -> HTMLResponse:
    """Show a file's curve in the form. Nothing is stored until the form is saved."""
    return html(request, "parts/deployment/curve.html", curve=describe_curve(read_curve(table)))


def _jobs_of(deployment: Deployment) -> list[Job]:
    """The one in use, and then the latest first."""
    return sorted(deployment.jobs, key=lambda job: (not job.current, -job.id))


def _models_not_run(session: Session, deployment: Deployment) -> dict[str, ModelView]:
    """By the reference with which to ask for each: the default may not be stored yet."""
    default = packaged_model(session)
    models = {DEFAULT: default} | {model_id(each): each for each in list_models(session) if each is not default}
    return {reference: describe_model(each) for reference, each in models.items() if not job_for(deployment, each)}
