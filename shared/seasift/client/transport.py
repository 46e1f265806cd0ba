"""Requests to one Seasift service: the token goes nowhere else, and a reply is whole or is an error."""

import json
from http.client import HTTPException
from typing import Any
from urllib.error import HTTPError
from urllib.parse import urlencode, urlsplit
from urllib.request import HTTPRedirectHandler, ProxyHandler, Request, build_opener

from seasift.client.backend import Parameters
from seasift.core import errors
from seasift.core.errors import ForbiddenError, InvalidInputError, NotFoundError, SeasiftError, UnavailableError

# Of silence, not for a whole transfer. A request may wait for its turn behind other people's exports.
_TIMEOUT_S = 900
_LOOPBACK = {"localhost", "127.0.0.1", "::1"}
_ERRORS = {name: kind for name, kind in vars(errors).items() if isinstance(kind, type)}
_ERROR_OF_STATUS = {403: ForbiddenError, 404: NotFoundError, 429: UnavailableError}


class _NoRedirects(HTTPRedirectHandler):
    def redirect_request(self, *_: Any, **__: Any) -> None:
        return None


class Transport:
    def __init__(self, url: str, token: str | None) -> None:
        self.url, self._token = _checked_url(url), (token or "").strip()
        if not (self._token.isascii() and self._token.isprintable()):
            raise InvalidInputError("The token holds a line break, or another character that no token has.")
        proxies = ProxyHandler({} if urlsplit(self.url).hostname in _LOOPBACK else None)
        self._opener = build_opener(_NoRedirects, proxies)

    def get(self, path: str, parameters: Parameters | None = None) -> bytes:
        return self._send(Request(self._address(path, parameters)))

    def post(self, path: str, parameters: Parameters | None, body: bytes, media_type: str) -> bytes:
        return self._send(Request(self._address(path, parameters), body, {"Content-Type": media_type}))

    def _address(self, path: str, parameters: Parameters | None) -> str:
        return self.url + path + (f"?{urlencode(parameters, doseq=True, errors='replace')}" if parameters else "")

    def _send(self, request: Request) -> bytes:
        if self._token:
            request.add_unredirected_header("Authorization", f"Bearer {self._token}")
        try:
            response = self._opener.open(request, timeout=_TIMEOUT_S)
        except HTTPError as refusal:
            with refusal:
                kind, message = self._explain(refusal)
        except (OSError, HTTPException) as error:
            kind, message = UnavailableError, f"{self.url} did not answer ({getattr(error, 'reason', error)})."
        else:
            try:
                with response:
                    return bytes(response.read())
            except (OSError, HTTPException):
                kind, message = UnavailableError, self.broke_off()
        # Raised out here, so that it is not chained to an error that holds the request or the reply.
        raise kind(message.replace(self._token, "***") if self._token else message)

    def broke_off(self) -> str:
        return f"The answer from {self.url} broke off, and none of it is used. Ask again, or for a shorter period."

    def _explain(self, refusal: HTTPError) -> tuple[type[SeasiftError], str]:
        if refusal.code < 400:
            elsewhere = refusal.headers.get("Location", "").partition("?")[0]
            return InvalidInputError, (
                f"{self.url} redirects to {elsewhere!r}. No redirect is followed, so that a token goes nowhere else. "
                "If the service is there, connect to its new address."
            )
        if refusal.code == 401:
            fault = "refused the token" if self._token else "needs a token"
            return ForbiddenError, f"{self.url} {fault}. Give its SEASIFT_TOKEN or SEASIFT_READ_TOKEN as `token`."
        by_status = UnavailableError if refusal.code >= 500 else _ERROR_OF_STATUS.get(refusal.code, InvalidInputError)
        try:
            message = str(json.load(refusal)["detail"])
        except (ValueError, LookupError, TypeError, OSError, HTTPException):  # not Seasift's own: a proxy's, perhaps
            message = f"{self.url} answered {refusal.code} {refusal.reason}."
        return _ERRORS.get(refusal.headers.get(errors.KIND_HEADER, ""), by_status), message


def _checked_url(url: str) -> str:
    """The message does not repeat the address, which may hold a password."""
    try:
        parts = urlsplit(url.strip())
        is_usable = parts.scheme in {"http", "https"} and parts.hostname and parts.port != 0
    except ValueError:
        is_usable = False
    if not is_usable or set(url.strip()) & set("@?# ") or not url.isascii():
        raise InvalidInputError(
            "Give the service's address, such as https://seasift.example.org, with no password or query in it. "
            "For a workspace give `workspace=`, and for a database set SEASIFT_DATABASE_URL."
        )
    return parts.geturl().rstrip("/")
