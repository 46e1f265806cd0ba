"""What all routes share: the view of an error, and turning views into plain values.

The rows of answers are dataclasses, which mypy checks and which cost no more to make than dictionaries. Nothing
validates or converts their fields, so give them Python's own numbers and not numpy's. Other views are pydantic models.
"""

import dataclasses
from functools import cache
from typing import Any, Literal

from pydantic import BaseModel, Field, TypeAdapter
from pydantic.fields import FieldInfo


class Problem(BaseModel):
    detail: str = Field(examples=["Unknown site 'Tolst'. Known sites: Stanton Bank, Tolsta."])


@cache
def adapter_for(view: type) -> TypeAdapter[Any]:
    return TypeAdapter(view)


def dump(item: object, mode: Literal["python", "json"] = "python") -> dict[str, Any]:
    """Return an item's fields under the names that users see."""
    view: type = type(item)
    fields: dict[str, Any] = adapter_for(view).dump_python(item, mode=mode, by_alias=True)
    return fields


def fields_of(view: object) -> dict[str, FieldInfo]:
    """Return a view's fields by attribute name; none for a type that is not a view."""
    if dataclasses.is_dataclass(view):
        return {field.name: FieldInfo.from_annotation(field.type) for field in dataclasses.fields(view)}  # type: ignore[arg-type]
    return view.model_fields if isinstance(view, type) and issubclass(view, BaseModel) else {}
