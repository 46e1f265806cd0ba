"""What a token, or the cookie that a login gives for one, allows."""

import hmac
import secrets
from enum import IntEnum

from pydantic import SecretStr
from starlette.datastructures import Headers

from seasift.core.settings import Settings

COOKIE = "seasift_login"
LOGIN_S = 14 * 86_400


class Right(IntEnum):
    NONE = 0
    READ = 1
    WRITE = 2


def right_of_header(headers: Headers, settings: Settings) -> Right:
    if settings.token is None:
        return Right.WRITE
    scheme, _, offered = headers.get("authorization", "").partition(" ")
    return right_of_token(offered.strip(), settings) if scheme.lower() == "bearer" else Right.NONE


def right_of_token(offered: str, settings: Settings) -> Right:
    return max((right for right, token in _tokens(settings) if _same(offered, token)), default=Right.NONE)


def right_of_cookie(cookie: str, settings: Settings) -> Right:
    """Return what the cookie allows for as long as its login is open, which only the database can say."""
    nonce = cookie.partition(".")[0]
    return max(
        (right for right, token in _tokens(settings) if _same(cookie, _signed(token, nonce))), default=Right.NONE
    )


def cookie_for(token: str) -> str:
    """Return a new login's cookie. It does not hold the token, and stops working when that changes."""
    return _signed(token, secrets.token_hex(16))


def _signed(token: str, nonce: str) -> str:
    return f"{nonce}.{hmac.new(token.encode(), f'login {nonce}'.encode(), 'sha256').hexdigest()}"


def _tokens(settings: Settings) -> list[tuple[Right, str]]:
    pairs: list[tuple[Right, SecretStr | None]] = [(Right.WRITE, settings.token), (Right.READ, settings.read_token)]
    return [(right, token.get_secret_value()) for right, token in pairs if token]


def _same(offered: str, expected: str) -> bool:
    return hmac.compare_digest(offered.encode(errors="replace"), expected.encode())
