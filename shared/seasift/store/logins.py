"""The page's open logins. They are kept in Postgres, so that every API process sees one end."""

from datetime import timedelta
from hashlib import sha256

from sqlalchemy import delete, exists, func, insert, select
from sqlalchemy.orm import Session

from seasift.store.tables import Login


def open_login(session: Session, cookie: str, lasting_s: float) -> None:
    session.execute(delete(Login).where(Login.until <= func.now()))
    session.execute(insert(Login).values(sha256=_hashed(cookie), until=func.now() + timedelta(seconds=lasting_s)))


def is_open(session: Session, cookie: str) -> bool:
    return bool(session.scalar(select(exists().where(Login.sha256 == _hashed(cookie), Login.until > func.now()))))


def end_login(session: Session, cookie: str) -> None:
    session.execute(delete(Login).where(Login.sha256 == _hashed(cookie)))


def _hashed(cookie: str) -> str:
    return sha256(cookie.encode(errors="replace")).hexdigest()
