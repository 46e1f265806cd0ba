"""Asking for frames' scores, and their rows."""

from dataclasses import dataclass
from datetime import datetime
from typing import Annotated

from pydantic import Field

from seasift.schemas.deployments import Channel
from seasift.schemas.filters import ClassFilters, OfSite, OneFile
from seasift.schemas.paging import PageQuery


class FrameQuery(ClassFilters, OneFile, PageQuery):
    pass


@dataclass(kw_only=True)
class FrameView(OfSite):
    deployment: int
    file: str
    start: datetime
    end: datetime
    offset_s: float
    scores: Annotated[dict[str, float | None], Field(description="Null is no effort.", examples=[{"tonal": 0.97}])]
    detected: Annotated[
        list[str], Field(description="By score alone: a frame that a reviewer rejected is still listed.")
    ]
    channel: Channel
    model: str
