"""Every error leaves as `{"detail": "what is wrong and what to do"}`, or for a person as a page that says it."""

import logging
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from sqlalchemy.exc import DBAPIError

from seasift.core.errors import (
    KIND_HEADER,
    ConflictError,
    ForbiddenError,
    NotFoundError,
    SeasiftError,
    UnavailableError,
)
from seasift.core.fields import explain_faults
from seasift.core.text import printable
from seasift.schemas.views import Problem
from seasift.store.database import OUTAGES, reason_for
from seasift.store.snapshot import AbandonedError, QueryTimeoutError
from seasift_api.page.bad_filters import correction_form
from seasift_api.page.rendering import html, is_from_page, is_view
from seasift_api.page.wording import explain_form_faults, in_page_words

log = logging.getLogger(__name__)

DATABASE_DOWN = "The database did not answer. Try again shortly."
_STATUS = {
    ForbiddenError: 403,
    NotFoundError: 404,
    ConflictError: 409,
    AbandonedError: 499,  # as nginx has it; nobody reads it
    UnavailableError: 503,
    QueryTimeoutError: 504,
}


RESPONSES: dict[int | str, dict[str, Any]] = {
    422: {"model": Problem, "description": "The request cannot be used as it is."},
    "4XX": {"model": Problem, "description": "Refused; the detail says why."},
    503: {"model": Problem, "description": "The database or the storage cannot be reached. Try again."},
    504: {"model": Problem, "description": "A query ran past its time limit. Ask for less."},
}


def explain_errors(app: FastAPI) -> None:
    @app.exception_handler(SeasiftError)
    def known(request: Request, error: SeasiftError) -> Response:
        status = next((code for kind, code in _STATUS.items() if isinstance(error, kind)), 422)
        response = _problem(request, status, str(error))
        response.headers[KIND_HEADER] = type(error).__name__
        return response

    @app.exception_handler(RequestValidationError)
    def invalid(request: Request, error: RequestValidationError) -> Response:
        if isinstance(error.body, bytes):
            return _problem(request, 415, "Send JSON, with the header `Content-Type: application/json`.")
        if is_from_page(request):
            detail, fields = explain_form_faults(error.errors())
            form = is_view(request.url.path) and correction_form(request, detail, fields)
            return form or _problem(request, 422, detail, fields=fields)
        return _problem(request, 422, explain_faults(error.errors()))

    def database_down(request: Request, error: DBAPIError) -> Response:
        log.warning("the database did not answer: %s", reason_for(error))
        return _problem(request, 503, DATABASE_DOWN)

    for outage in OUTAGES:
        app.exception_handler(outage)(database_down)


def _problem(request: Request, status: int, detail: str, **more: object) -> Response:
    detail = "\n".join(map(printable, detail.split("\n")))
    # The faults of a curve's file name its columns, which are not the form's fields.
    if is_from_page(request) and request.url.path != "/app/parts/curve":
        detail = in_page_words(detail)
    if is_view(request.url.path):
        return html(request, "error.html", status, detail=detail)
    return JSONResponse({"detail": detail, **more}, status)
