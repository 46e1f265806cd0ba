"""Fills the page's templates, and sends them with the headers that keep other sites out."""

from functools import cache
from typing import Any
from urllib.parse import urlencode

from fastapi import Request
from fastapi.responses import HTMLResponse
from jinja2 import Environment

from seasift.exports.report.rendering import templates
from seasift_api.tokens import Right, right_of_request

_HEADERS = {
    # Plotly styles its figures inline, and draws heat maps as data URLs.
    "Content-Security-Policy": "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:; "
    "media-src blob:; frame-ancestors 'none'; form-action 'self'; base-uri 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def is_view(path: str) -> bool:
    """Whether it is a whole page that a person opens, and not a part of one or the API."""
    return path == "/" or (path.startswith("/app/") and not path.startswith("/app/parts/"))


def link(path: str, **parameters: Any) -> str:
    """A URL with its parameters, leaving out empty ones. Write `class_` for `class`."""
    given = {name.rstrip("_"): value for name, value in parameters.items() if value is not None and value != ""}
    return f"{path}?{urlencode(given)}" if given else path


def html(request: Request, template: str, status: int = 200, /, **values: Any) -> HTMLResponse:
    settings = request.app.state.settings
    may_write = right_of_request(request.headers, settings) == Right.WRITE
    common = {"has_login": settings.token is not None, "may_write": may_write, "path": request.url.path}
    page = _environment().get_template(template).render(**common, **values)
    return HTMLResponse(page.encode(errors="replace"), status, _HEADERS)


@cache
def _environment() -> Environment:
    environment = templates("seasift_api.page")
    environment.globals["link"] = link
    return environment
