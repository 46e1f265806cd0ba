"""Asking for a model's accuracy at a site, and its rows."""

from dataclasses import dataclass
from typing import Annotated

from pydantic import BaseModel, Field

from seasift.core.fields import Input, Name
from seasift.schemas.filters import ClassFilters, OfClass
from seasift.schemas.paging import RowId
from seasift.schemas.states import Validation


class Estimate(BaseModel):
    value: float
    low: float
    high: float


class AccuracyQuery(ClassFilters):
    precision: float = Field(
        0.9, gt=0, le=1, description="The precision for which to find a threshold, as a share such as 0.9."
    )


class ThresholdChange(Input):
    class_name: Name = Field(alias="class")
    threshold: float | None = Field(description="Null restores each model's own.")
    jobs: list[RowId] = Field(max_length=10_000, description="Each must still be its deployment's current one.")


@dataclass(kw_only=True)
class AccuracyView(OfClass):
    model: str
    threshold: Annotated[float | None, Field(description="Null where the site's deployments have different ones.")]
    validation: Validation
    drawn: Annotated[int, Field(description="Frames in the random sample.")] = 0
    reviewed: Annotated[int, Field(description="Those answered yes or no.")] = 0
    unsure: Annotated[
        int, Field(description="Those left out as unsure or disputed, and so taken to be like the rest.")
    ] = 0
    precision: Estimate | None = None
    recall: Estimate | None = None
    wanted_precision: float
    wanted_threshold: Annotated[
        float | None, Field(description="The lowest that reaches it. Null if none is known to.")
    ] = None
    precision_there: Estimate | None = None
    recall_there: Estimate | None = None
    relabelled: Annotated[int, Field(description="Frames that a second reviewer answered blind.")]
    agreement: Annotated[float | None, Field(description="The share of those with the same answer, unsure being one.")]
    kappa: Annotated[float | None, Field(description="Cohen's: agreement beyond chance.")]
