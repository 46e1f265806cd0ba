"""Logins to the page."""

from datetime import datetime

from sqlalchemy.orm import Mapped, mapped_column

from seasift.store.tables.base import Base


class Login(Base):
    """A browser's login to the page. Only a hash of its cookie is kept, so a backup lets nobody in."""

    __tablename__ = "logins"

    sha256: Mapped[str] = mapped_column(primary_key=True)
    until: Mapped[datetime]
