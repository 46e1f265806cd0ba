"""Fills the page's templates, and sends them with the headers that keep other sites out."""

from functools import cache
from typing import Any
from urllib.parse import urlencode

from fastapi import Request
from fastapi.responses import HTMLResponse
from jinja2 import Environment
from rich.filesize import decimal

from seasift.exports.report.rendering import templates
from seasift.schemas.reviews import SampleRangeView
from seasift.schemas.search import name_of_frame
from seasift_api.page.wording import TITLES, flag_in_words, flag_title, in_page_words
from seasift_api.tokens import Right

BAND_TOPS_HZ = (48_000, 24_000, 8000, 2000, 500, 100)  # up to which users can choose to see and hear clips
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


def is_from_page(request: Request) -> bool:
    """Whether the page sent it, perhaps to the API, so that a person will read the answer."""
    path = "/" + request.headers.get("referer", "").partition("://")[2].partition("/")[2].partition("?")[0]
    return request.url.path.startswith("/app/") or ("referer" in request.headers and is_view(path))


def link(path: str, **parameters: Any) -> str:
    """A URL with its parameters, leaving out empty ones. Write `class_` for `class`."""
    given = {name.rstrip("_"): value for name, value in parameters.items() if value is not None and value != ""}
    return f"{path}?{urlencode(given)}" if given else path


def html(request: Request, template: str, status: int = 200, /, **values: Any) -> HTMLResponse:
    right, has_login = request.state.right, request.app.state.settings.token is not None
    common = {"has_login": has_login, "may_write": right == Right.WRITE, "path": request.url.path}
    common["is_logged_in"] = has_login and right > Right.NONE
    page = _environment().get_template(template).render(**common, **values)
    return HTMLResponse(page.encode(errors="replace"), status, _HEADERS)


@cache
def _environment() -> Environment:
    environment = templates("seasift_api.page")
    environment.globals |= {"link": link, "band_tops_hz": BAND_TOPS_HZ, "titles": TITLES}
    environment.filters |= {"hertz": _hertz, "size": decimal, "as_example": _as_example, "in_page_words": in_page_words}
    environment.filters |= {"counted": _counted, "flag_title": flag_title, "flag_in_words": flag_in_words}
    return environment


def _hertz(hz: float) -> str:
    return f"{hz / 1000:g} kHz" if hz >= 1000 else f"{hz:g} Hz"


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _as_example(clip: SampleRangeView) -> str:
    return name_of_frame(clip.recording, clip.offset_s)
