"""Asking for a model to be adapted, and how it did."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from seasift.core.fields import Input, Name
from seasift.schemas.paging import RowId

AdaptationState = Literal["waiting", "reading", "fitting", "done", "failed"]
HeadInput = Literal["auto", "codes", "embedding"]
Deployments = Annotated[list[RowId], Field(max_length=1000, description="Their ids. Left out, all of the site's.")]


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


class AdaptationQuery(Input):
    site: Name = Field(examples=["Tolsta"])


class AdaptRequest(AdaptationQuery):
    name: Annotated[Name, Field(max_length=100)] | None = Field(None, description="Of the new model.")
    heads: HeadInput = Field(
        "auto",
        description="What heads read: stored codes, or the whole embedding, which needs a rerun. `auto` takes codes "
        "unless they do clearly worse.",
    )


class AdaptationView(BaseModel):
    site: str
    model: str
    name: str
    parent: str
    recommended: bool = Field(description="Some class is clearly better, and none is worse.")
    from_codes: bool = Field(description="It can be applied from stored codes, with no audio.")
    classes: list[Outcome]
    notes: list[str]
    made_at: datetime


class ApplyRequest(AdaptationQuery):
    model: Name = Field(description="An adapted model's id or name.", examples=["Tolsta 1"])
    deployments: Deployments = Field([])


class Application(BaseModel):
    deployment: int
    job: int = Field(description="It fills from stored codes, and then becomes the deployment's current job.")
    model: str
    name: str = Field(description="Of the model.")
    previous_model: str = Field(description="Switch back to it to undo this.")


class AdaptationProgress(BaseModel):
    site: str
    state: AdaptationState
    frames: int = Field(description="To read: those that were reviewed, and some ordinary ones.")
    frames_read: int
    problem: str | None = Field(description="Why it failed.")
    adaptation: AdaptationView | None = Field(description="Once it is done.")
