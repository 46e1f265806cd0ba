"""What every request must pass: its Host, its Origin and its token or login."""

import re
from ipaddress import ip_address

from anyio import CapacityLimiter
from anyio.to_thread import run_sync
from starlette.datastructures import Headers
from starlette.requests import cookie_parser
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from seasift.core.errors import InvalidInputError
from seasift.core.settings import Settings
from seasift.store.database import OUTAGES, Database
from seasift.store.logins import is_open
from seasift_api.page.rendering import is_view, link
from seasift_api.problems import DATABASE_DOWN
from seasift_api.tokens import COOKIE, Right, right_of_cookie, right_of_header

_READS = {"GET", "HEAD", "OPTIONS"}
# They hold no data, and health checks carry no token.
_OPEN_PATHS = re.compile(r"/(health|openapi\.json|docs|login|static/[\w.]+)")
_READS_BY_POST = {"/search"}  # the body is part of the question, and nothing is stored
_CHALLENGE = {"WWW-Authenticate": "Bearer"}
_HOST = re.compile(r"(?:\[([0-9a-f:.]+)\]|([0-9a-z._-]+))(?::\d+)?")


def is_loopback(host: str) -> bool:
    return host == "localhost" or (_is_address(host) and ip_address(host).is_loopback)


def check_exposure(host: str, settings: Settings) -> None:
    """Refuse to start open to the network."""
    if settings.token is None and not is_loopback(host):
        raise InvalidInputError(
            f"Other machines could reach {host or 'every address'}, so a token is needed. Set SEASIFT_TOKEN to a "
            "long random value (`openssl rand -hex 24`), or listen on 127.0.0.1."
        )
    if settings.read_token is not None and settings.token in (None, settings.read_token):
        raise InvalidInputError("SEASIFT_READ_TOKEN needs a SEASIFT_TOKEN beside it, with another value.")


class Guards:
    """Refuses a request, or passes it on with what it may do as `request.state.right`."""

    def __init__(self, app: ASGIApp, database: Database, settings: Settings) -> None:
        self._app = app
        self._database = database
        self._login_threads = CapacityLimiter(4)  # their own, so that a login waits behind no query
        self._settings = settings
        self._hosts = {host.lower() for host in settings.hosts}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and (refusal := await self._refusal(scope, Headers(scope=scope))):
            status, detail = refusal
            response: Response = JSONResponse({"detail": detail}, status, _CHALLENGE if status == 401 else None)
            if status == 401 and is_view(scope["path"]):
                wanted = f"{scope['path']}?{scope['query_string'].decode('latin-1')}".rstrip("?")
                response = RedirectResponse(link("/login", next=wanted), 303)
            await response(scope, receive, send)
        else:
            await self._app(scope, receive, send)

    async def _refusal(self, scope: Scope, headers: Headers) -> tuple[int, str] | None:
        host, writes = headers.get("host", "").lower(), scope["method"] not in _READS
        if not self._is_our_name(host):
            return 400, "This Host is not ours. If it is this server's name, add it to SEASIFT_HOSTS."
        if writes and headers.get("origin", f"http://{host}").lower() not in {f"http://{host}", f"https://{host}"}:
            return 403, "A page from another site may not write here."
        state = scope.setdefault("state", {})
        right = state["right"] = right_of_header(headers, self._settings)
        if _OPEN_PATHS.fullmatch(scope["path"]):
            return None
        # A browser adds the cookie by itself, so a write that rests on it must show where it came from.
        if not right and (not writes or "origin" in headers):
            try:
                right = state["right"] = await self._right_of_login(headers)
            except OUTAGES:
                return 503, DATABASE_DOWN
        if not right:
            return 401, "Send the token in the header `Authorization: Bearer TOKEN`."
        if writes and right < Right.WRITE and scope["path"] not in _READS_BY_POST:
            return 403, "This token may only read."
        return None

    async def _right_of_login(self, headers: Headers) -> Right:
        cookie = cookie_parser(headers.get("cookie", "")).get(COOKIE, "")

        def is_still_open() -> bool:
            with self._database() as session:
                return is_open(session, cookie)

        right = right_of_cookie(cookie, self._settings)  # first, so that a stranger costs the database nothing
        if not right:
            return Right.NONE
        still_open = await run_sync(is_still_open, limiter=self._login_threads)
        return right if still_open else Right.NONE

    def _is_our_name(self, host: str) -> bool:
        """A hostile page can point a name of its own at this server, but it cannot pose as an address."""
        if not (match := _HOST.fullmatch(host)):
            return False
        name = match[1] or match[2]
        return is_loopback(name) or name in self._hosts or (self._settings.token is not None and _is_address(name))


def _is_address(host: str) -> bool:
    try:
        ip_address(host)
    except ValueError:
        return False
    return True
