"""Sites and deployments as users see them, alone with their totals or in lists."""

from collections.abc import Collection
from typing import Any

from sqlalchemy import ColumnElement, Select, func, select, true
from sqlalchemy.orm import Session

from seasift.acoustics.levels.units import unit_of
from seasift.queries.newer_default import newer_default
from seasift.queries.scope.resolving import Scope, resolve
from seasift.queries.scope.site_names import find_site, find_sites
from seasift.schemas.filters import Filters
from seasift.schemas.overview import (
    ClassTotals,
    DeploymentDetail,
    DeploymentQuery,
    DeploymentView,
    SiteDetail,
    SiteView,
    Totals,
)
from seasift.schemas.paging import Page, PageQuery
from seasift.schemas.unusable import UnusablePart
from seasift.store.catalogue import model_id
from seasift.store.paging import page_by_id
from seasift.store.registry import get_deployment, settings_of
from seasift.store.tables import Analysis, Deployment, Detection, Site, Summary

_SPANS = func.unnest(Summary.effort).table_valued("part", with_ordinality="number").render_derived().lateral()


def totals_for(session: Session, filters: Filters) -> Totals:
    """Return one site's effort and detected time for each class. A second counts once, whatever overlaps."""
    scope = resolve(session, filters)
    return Totals(classes=_class_totals(session, scope), overlap_s=_overlap_s(session, scope), notes=scope.notes)


def list_deployments(session: Session, query: DeploymentQuery) -> Page[DeploymentView]:
    deployments = select(Deployment)
    if sites := find_sites(session, query.sites):
        deployments = deployments.where(Deployment.site_id.in_([site.id for site in sites]))
    return page_by_id(session, deployments, Deployment.id, query, lambda each: describe_deployment(session, each))


def describe_deployment(session: Session, deployment: Deployment) -> DeploymentView:
    job, settings = deployment.current_job, settings_of(deployment)
    assert job is not None
    return DeploymentView(
        **dict(settings),
        id=deployment.id,
        site=deployment.site.name,
        source=deployment.source,
        job=job.id,
        model=model_id(job.model),
        thresholds=job.thresholds,
        full_scale_db=unit_of(settings).offset_db if settings.calibration else None,
        newer_default=newer_default(session, job),
    )


def deployment_detail(session: Session, deployment_id: int) -> DeploymentDetail:
    view = describe_deployment(session, get_deployment(session, deployment_id))
    return DeploymentDetail(**dict(view), **dict(totals_for(session, Filters(deployment=deployment_id))))


def list_sites(session: Session, query: PageQuery) -> Page[SiteView]:
    return page_by_id(session, select(Site), Site.id, query, lambda site: describe_site(session, site))


def describe_site(session: Session, site: Site) -> SiteView:
    deployments = session.scalars(select(Deployment).filter_by(site_id=site.id).order_by(Deployment.id)).all()
    positioned = [each for each in map(settings_of, deployments) if each.latitude is not None]
    return SiteView(
        name=site.name,
        latitude=positioned[-1].latitude if positioned else None,
        longitude=positioned[-1].longitude if positioned else None,
        deployments=[each.id for each in deployments],
    )


def site_detail(session: Session, name: str) -> SiteDetail:
    view = describe_site(session, find_site(session, name))
    return SiteDetail(**dict(view), **dict(totals_for(session, Filters(site=[view.name]))))


def _class_totals(session: Session, scope: Scope) -> dict[str, ClassTotals]:
    totals = {name: ClassTotals() for name in scope.classes}
    for name, effort_s in session.execute(_effort(scope.jobs).add_columns(_seconds(func.range_agg(_SPANS.c.part)))):
        totals[name] = ClassTotals(effort_s=effort_s, detected_s=0, detections=0)
    detected = _seconds(func.range_agg(func.tstzrange(Detection.start, Detection.end)))
    for name, count, detected_s in session.execute(
        select(Detection.class_name, func.count(), detected)
        .where(Detection.job_id.in_(scope.jobs))
        .group_by(Detection.class_name)
    ):
        totals[name].detections, totals[name].detected_s = count, float(detected_s)
    return totals


def _overlap_s(session: Session, scope: Scope) -> float:
    """Seconds of effort that more than one file covers, and that the totals count once."""
    doubled = func.sum(Summary.effort_s).filter(_SPANS.c.number == 1) - _seconds(func.range_agg(_SPANS.c.part))
    rows = session.execute(_effort(scope.jobs).add_columns(doubled))
    return abs(round(max((seconds for _, seconds in rows), default=0.0), 3))


def _effort(job_ids: Collection[int]) -> Select[Any]:
    """A row for each span of each file's effort, since Postgres 14 cannot aggregate multiranges."""
    files = select(Summary.class_name).join(Analysis).outerjoin(_SPANS, true())
    return files.where(Analysis.job_id.in_(job_ids)).group_by(Summary.class_name)


def _seconds(multirange: ColumnElement[Any]) -> ColumnElement[Any]:
    span = func.unnest(multirange).column_valued("span")
    return select(func.extract("epoch", func.sum(func.upper(span) - func.lower(span)))).scalar_subquery()


def list_unusable(session: Session, deployment_id: int) -> Page[UnusablePart]:
    return Page(items=settings_of(get_deployment(session, deployment_id)).unusable, next=None)
