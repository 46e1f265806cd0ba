"""What a site's view shows when its address is refused: the cause, under a form in which to correct it."""

from fastapi import Request
from fastapi.responses import HTMLResponse
from pydantic import ValidationError

from seasift_api.page.queries import SiteQuery
from seasift_api.page.rendering import html

_IN_FORM = {"from", "to", "timezone"}


def correction_form(request: Request, detail: str, fields: list[str]) -> HTMLResponse | None:
    """Return None if the address names no site. `fields` are those at fault."""
    typed = request.query_params
    try:
        query = SiteQuery.model_validate({"site": typed.get("site"), "class": typed.get("class")})
    except ValidationError:
        return None
    dropped = _IN_FORM | {field.partition(".")[0] for field in fields}
    kept = [(name, value) for name, value in typed.multi_items() if name not in dropped]
    values = {"site": query.site, "query": query, "lacking": [], "typed": typed, "kept": kept, "fields": fields}
    return html(request, "bad_filters.html", 422, detail=detail, **values)
