"""A page of a list, and how to ask for one."""

from typing import Annotated, Generic, TypeVar

from pydantic import BaseModel, Field

from seasift.core.fields import Input

MAX_PAGE_ITEMS = 10_000
Item = TypeVar("Item")
RowId = Annotated[int, Field(ge=1, lt=2**31)]


class PageQuery(Input):
    limit: int = Field(1000, ge=1, le=MAX_PAGE_ITEMS)
    cursor: str | None = Field(None, max_length=1000, description="The `next` of the page before.")


class Page(BaseModel, Generic[Item]):
    items: list[Item]
    next: str | None = Field(description="Pass it as `cursor` for the next page. Null on the last.")
    notes: list[str] = Field([], description="What makes this answer partial or uneven. Read them.")
