"""The parts of the page that show a site: its figures, an hour's detections, and one of them."""

from datetime import UTC, datetime, time, timedelta
from typing import Any

import numpy as np
from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse
from sqlalchemy import select

from seasift.core.errors import InvalidInputError
from seasift.exports.file_names import file_stem
from seasift.exports.report.panels import Panels
from seasift.queries.detections import list_detections
from seasift.queries.levels.overview import site_levels
from seasift.queries.presence.batches import notes_on
from seasift.queries.presence.bins import list_presence
from seasift.queries.presence.overview import group_presence
from seasift.queries.reviews.sample_ranges import describe_ranges, scored_frames
from seasift.queries.scope.resolving import resolve
from seasift.queries.scope.series import sites_in
from seasift.schemas.detections import DetectionQuery
from seasift.schemas.filters import Filters
from seasift.schemas.presence import PresenceQuery
from seasift.schemas.rates import RateQuery
from seasift.schemas.states import FileState
from seasift.store.registry import applied_settings_of, applied_thresholds_of
from seasift.store.tables import Analysis
from seasift_api.dependencies import Db, QuickDb, SnapshotDb
from seasift_api.page.cards import answers_to
from seasift_api.page.clips import display_of
from seasift_api.page.queries import SiteQuery
from seasift_api.page.rendering import html
from seasift_api.page.views import PageFilters

router = APIRouter(prefix="/app/parts", include_in_schema=False)

_DETECTIONS_A_PAGE = 100


def _filters(query: SiteQuery, database: Db) -> dict[str, Any]:
    with database() as session:
        return {"site": query.site, "class": query.chosen_classes(query.scope(session))}


@router.get("/presence")
def presence(query: PageFilters, request: Request, database: Db) -> HTMLResponse:
    filters = RateQuery.model_validate(_filters(query, database) | query.period() | {"timezone": query.timezone})
    with database() as session:
        scope, panels, figures, rate = resolve(session, filters), None, [], None
        notes = notes_on(session, scope, filters, [scope.classes])
        if site := next(sites_in(session, scope, filters), None):
            rate, hours, days = group_presence(session, site, filters, scope.classes)
            panels = Panels(site, filters.zone)
            figures = panels.presence(hours, days)
    subject = {"sound": ",".join(scope.classes), "stem": file_stem(filters), "panels": panels, "notes": notes}
    return html(request, "parts/presence.html", rate=rate, site=site, figures=figures, query=query, **subject)


@router.get("/levels")
def levels(query: PageFilters, request: Request, database: SnapshotDb) -> HTMLResponse:
    filters = Filters.model_validate({"site": query.site, "timezone": query.timezone} | query.period())
    with database() as session:
        site = next(sites_in(session, query.scope(session), filters), None)
        figures = Panels(site, filters.zone).levels(site_levels(session, site, filters.zone)) if site else []
    settings = [applied_settings_of(job.deployment) for job in site.jobs] if site else []
    return html(request, "parts/levels.html", figures=figures, settings=settings, stem=file_stem(filters))


@router.get("/hour")
def hour(query: PageFilters, request: Request, database: Db) -> HTMLResponse:
    filters, values = _filters(query, database), dict[str, Any](start=None, bins=[], page=None)
    after = query.period()
    with database() as session:
        if query.day and query.hour is not None:
            # Where the clocks repeat an hour, this spans both.
            start = datetime.combine(query.day, time(query.hour), query.zone)
            end = max((start + timedelta(hours=1)).astimezone(UTC), start.astimezone(UTC) + timedelta(hours=1))
            within = filters | {"start": start, "end": end}
            page = DetectionQuery.model_validate(within | {"limit": _DETECTIONS_A_PAGE, "cursor": query.cursor})
            bins = list_presence(session, PresenceQuery.model_validate(within | {"timezone": query.timezone})).items
            values, after = {"start": start, "bins": bins, "page": list_detections(session, page)}, {"start": end}
        later = list_detections(session, DetectionQuery.model_validate(filters | after | {"limit": 1})).items
    following = later and max(later[0].start, after["start"] or later[0].start).astimezone(query.zone)
    return html(request, "parts/hour.html", query=query, following=following, **values)


@router.get("/clip")
def clip(query: PageFilters, request: Request, database: QuickDb) -> HTMLResponse:
    """A detection's best frame, or one so many steps from it, with the audio around."""
    if query.recording is None or query.offset_s is None or query.sound is None:
        return html(request, "parts/clip.html", frame=None)
    with database() as session:
        jobs = query.scope(session).jobs
        done = select(Analysis).where(Analysis.job_id.in_(jobs), Analysis.state == FileState.DONE)
        analysis = session.scalar(done.where(Analysis.recording_id == query.recording))
        if analysis is None or query.sound not in (job := jobs[analysis.job_id]).thresholds:
            raise InvalidInputError("This site has no such detection now. Choose another from the list.")
        segments = [each for each in scored_frames(session, job, query.sound, [analysis.id]) if len(each.scores)]
        if not segments:
            raise InvalidInputError("This recording has no effort for that class.")
        first_frame = segments[0].sample_range(0)
        rate_hz = describe_ranges(session, [first_frame])[first_frame].rate_hz
        start = round(query.offset_s * rate_hz)
        frames = next((each for each in reversed(segments) if each.first_samples[0] <= start + 1), segments[0])
        inside = (frames.first_samples >= start - 1) & (
            frames.first_samples + frames.lengths <= start + 2 + (query.duration_s or 0) * rate_hz
        )
        index = int(np.clip(np.argmax(np.where(inside, frames.scores, -1)) + query.step, 0, len(inside) - 1))
        frame = describe_ranges(session, [frames.sample_range(index)])[frames.sample_range(index)]
        (answers,) = answers_to(session, [frame], query.sound, query.reviewer)
    return html(
        request,
        "parts/clip.html",
        query=query,
        frame=frame,
        answers=answers,
        shown=display_of(frame, query.sound, query.band_hz, context_s=3, columns=900, rows=256),
        score=float(frames.scores[index]),
        threshold=applied_thresholds_of(job)[query.sound],
        has_earlier=index > 0,
        has_later=index < len(inside) - 1,
    )
