"""What a token, or the cookie that a login gives for one, allows."""

import hmac
import time
from enum import IntEnum

from pydantic import SecretStr
from starlette.datastructures import Headers
from starlette.requests import cookie_parser

from seasift.core.settings import Settings

COOKIE = "seasift_login"
LOGIN_S = 14 * 86_400


class Right(IntEnum):
    NONE = 0
    READ = 1
    WRITE = 2


def right_of_request(headers: Headers, settings: Settings, *, trust_cookie: bool = True) -> Right:
    if settings.token is None:
        return Right.WRITE
    scheme, _, offered = headers.get("authorization", "").partition(" ")
    right = right_of_token(offered.strip(), settings) if scheme.lower() == "bearer" else Right.NONE
    if not right and trust_cookie:
        return right_of_cookie(cookie_parser(headers.get("cookie", "")).get(COOKIE, ""), settings)
    return right


def right_of_token(offered: str, settings: Settings) -> Right:
    return max((right for right, token in _tokens(settings) if _same(offered, token)), default=Right.NONE)


def right_of_cookie(cookie: str, settings: Settings) -> Right:
    until = cookie.partition(".")[0]
    if not (until.isascii() and until.isdigit() and len(until) < 20 and int(until) > time.time()):
        return Right.NONE
    return max(
        (right for right, token in _tokens(settings) if _same(cookie, _signed(token, until))), default=Right.NONE
    )


def cookie_for(token: str) -> str:
    """Return a login cookie. It does not hold the token, and stops working when that changes."""
    return _signed(token, str(int(time.time()) + LOGIN_S))


def _signed(token: str, until: str) -> str:
    return f"{until}.{hmac.new(token.encode(), f'login until {until}'.encode(), 'sha256').hexdigest()}"


def _tokens(settings: Settings) -> list[tuple[Right, str]]:
    pairs: list[tuple[Right, SecretStr | None]] = [(Right.WRITE, settings.token), (Right.READ, settings.read_token)]
    return [(right, token.get_secret_value()) for right, token in pairs if token]


def _same(offered: str, expected: str) -> bool:
    return hmac.compare_digest(offered.encode(errors="replace"), expected.encode())
