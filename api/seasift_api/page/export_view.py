"""A site's Exports view: a link for each export, with those of the form's choices that it takes."""

from typing import Annotated, Any, Literal, NamedTuple
from urllib.parse import urlencode

from fastapi import APIRouter, Query, Request
from fastapi.responses import HTMLResponse
from pydantic import Field
from sqlalchemy import select

from seasift.core.bins import Bin
from seasift.exports.catalogue import EXPORTS, SUBMISSIONS, Export
from seasift.schemas.encounters import EncounterQuery
from seasift.schemas.exports import ClipQuery, ReportQuery
from seasift.schemas.filters import SiteNames
from seasift.schemas.levels import Statistics
from seasift.store.tables import Deployment, Site
from seasift_api.dependencies import QuickDb
from seasift_api.page.queries import SiteQuery
from seasift_api.page.views import site_page

router = APIRouter(include_in_schema=False)

# The parameter of an export that each of the form's fields fills.
_PARAMETERS = {name: name for name in ("site", "class", "timezone", "by", "gap_s", "max_s", "title")}
_PARAMETERS |= {"from": "start", "to": "end", "per": "bin"}


class ExportChoices(SiteQuery):
    per: Bin = Bin.HOUR
    by: Literal["hour", "light", "month"] = "hour"
    statistics: Statistics = Field(["mean"], min_length=1, max_length=20)
    gap_s: Annotated[float, EncounterQuery.model_fields["gap_s"]]
    max_s: Annotated[float, ClipQuery.model_fields["max_s"]]
    title: Annotated[str, ReportQuery.model_fields["title"]]
    also: SiteNames = Field([])  # the report's other sites


class Offer(NamedTuple):
    summary: str
    takes: dict[str, str]  # the parameter for each field of the form
    links: dict[str, str]  # by format


@router.get("/app/exports")
def exports(query: Annotated[ExportChoices, Query()], request: Request, database: QuickDb) -> HTMLResponse:
    with database() as session:
        scope = query.scope(session)
        own = next(iter(scope.jobs.values())).deployment.site_id
        in_use = Site.id.in_(select(Deployment.site_id))
        others = session.scalars(select(Site.name).where(in_use, Site.id != own).order_by(Site.key)).all()
    chosen = query.model_dump(mode="json", by_alias=True)
    chosen["also"] = [name for name in others if name in query.also]
    if query.lacking_classes(scope):
        chosen["class"] = None
    offers = {name: _offer(name, export, chosen) for name, export in EXPORTS.items() if name not in SUBMISSIONS}
    report = offers.pop("report")
    return site_page(request, "exports.html", query, database, offers=offers, report=report, others=others)


def _offer(name: str, export: Export, chosen: dict[str, Any]) -> Offer:
    known = {field.alias or key for key, field in export.query.model_fields.items()}
    if name == "accuracy":
        known -= {"start", "end"}
    takes = {field: parameter for field, parameter in _PARAMETERS.items() if parameter in known}
    given = [(parameter, chosen[field]) for field, parameter in takes.items() if chosen[field] is not None]
    if name == "levels":
        takes["statistics"] = "statistic"
        given.append(("statistic", ",".join(chosen["statistics"])))
    if name == "report":
        takes["also"] = "site"
        given += [("site", each) for each in chosen["also"]]
    # A .txt is for one file, and is offered beside each detection.
    links = {form: f"/exports/{name}.{form}?{urlencode(given)}" for form in export.formats if form != "txt"}
    if name == "pamscapes":
        links["csv medians"] = f"{links['csv']}&statistic=median"
    return Offer(export.summary, takes, links)
