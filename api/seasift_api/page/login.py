"""Trades a token for a cookie, so that pictures, sounds and downloads need no header."""

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.responses import HTMLResponse
from pydantic import Field

from seasift.core.fields import Input
from seasift.store.logins import end_login, open_login
from seasift_api.dependencies import Config, LiveDb
from seasift_api.page.rendering import html
from seasift_api.tokens import COOKIE, LOGIN_S, cookie_for, right_of_cookie, right_of_token

router = APIRouter(include_in_schema=False)


class Login(Input):
    token: str = Field(max_length=1000)


@router.get("/login")
def form(request: Request) -> HTMLResponse:
    return html(request, "login.html")


@router.post("/login", status_code=204)
def log_in(login: Login, request: Request, response: Response, database: LiveDb, settings: Config) -> None:
    if not right_of_token(login.token, settings):
        raise HTTPException(401, "That is not this server's token. Ask whoever runs the server for it.")
    cookie = cookie_for(login.token)
    with database.begin() as session:
        end_login(session, request.cookies.get(COOKIE, ""))  # the browser forgets it, and could not end it later
        open_login(session, cookie, LOGIN_S)
    secure = request.headers.get("origin", "").startswith("https:")
    response.set_cookie(COOKIE, cookie, LOGIN_S, httponly=True, samesite="strict", secure=secure)


@router.delete("/login", status_code=204)
def log_out(request: Request, response: Response, database: LiveDb, settings: Config) -> None:
    if right_of_cookie(cookie := request.cookies.get(COOKIE, ""), settings):
        with database.begin() as session:
            end_login(session, cookie)
    response.delete_cookie(COOKIE)
