"""Asking for a model to be adapted, and how it did."""

from datetime import datetime
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from seasift.core.fields import Input, Name


class Outcome(BaseModel):
    """Counts of reviewed frames, each scored by a head that had not learned from its recording."""

    model_config = ConfigDict(validate_by_name=True, serialize_by_alias=True)

    class_name: str = Field(alias="class")
    positives: int
    negatives: int
    parent_found: int | None = Field(description="Null for a new class.")
    parent_false: int | None
    found: int
    false: int
    better: bool = Field(description="Fewer errors than luck explains, and neither more misses nor more false alarms.")


class AdaptRequest(Input):
    site: Name = Field(examples=["Tolsta"])
    name: Annotated[Name, Field(max_length=100)] | None = Field(None, description="Of the new model.")


class AdaptationView(BaseModel):
    site: str
    model: str
    name: str
    parent: str
    recommended: bool = Field(description="Some class is clearly better, and none is worse.")
    classes: list[Outcome]
    notes: list[str]
    made_at: datetime
