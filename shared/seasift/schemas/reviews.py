"""Reviews, their queues and random samples: what is asked, and what is shown."""

from datetime import datetime
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from seasift.core.fields import Input, Name
from seasift.schemas.cards import AMBIENT, CLASS_NAME
from seasift.schemas.deployments import Channel
from seasift.schemas.filters import ClassFilters
from seasift.schemas.paging import PageQuery, RowId
from seasift.schemas.periods import PeriodQuery
from seasift.schemas.states import Queue, Verdict


class SampleRangeView(BaseModel):
    model_config = ConfigDict(validate_by_name=True, serialize_by_alias=True)

    site: str = Field(examples=["Tolsta"])
    deployment: int
    source: str
    file: str
    offset_s: float = Field(description="Where it starts in the file's audio.")
    duration_s: float
    start: datetime | None
    recording: int
    channel: Channel
    first_sample: int
    n_samples: int
    rate_hz: int
    unbroken_from_s: float = Field(description="The audio around it runs unbroken between these offsets.")
    unbroken_to_s: float


class OneClass(Input):
    site: Name = Field(examples=["Tolsta"])
    class_name: Name = Field(alias="class", examples=["tonal"])


class SampleRequest(OneClass):
    per_stratum: int = Field(100, ge=10, le=2000, description="Frames drawn. You need not review them all.")
    seed: int | None = Field(None, ge=0, lt=2**32, description="To draw the same frames again.")


class SampleView(BaseModel):
    id: int
    edges: list[float] = Field(description="The scores at which strata meet.")
    frames: list[int] = Field(description="How many each stratum holds in all.")


class QueueQuery(OneClass, PeriodQuery):
    queue: Literal["random", "teach", "confirm", "blind"] = Field(
        "random", description="To estimate accuracy, teach a model, confirm presence, or relabel another's reviews."
    )
    reviewer: Name | None = Field(None, description="The blind queue needs it, to leave out this person's own.")
    bin: Literal["hour", "day"] = Field("hour", description="What the confirm queue confirms.")
    limit: int = Field(48, ge=1, le=500)


class QueueItem(SampleRangeView):
    class_name: str = Field(alias="class")
    score: float | None = Field(description="Null in the random and blind queues, where it would sway the reviewer.")


class ReviewQuery(ClassFilters, PageQuery):
    def classes_of_models(self) -> list[str]:
        return []  # a review may name a class that no model has


class ReviewView(SampleRangeView):
    id: int
    class_name: str = Field(alias="class", examples=["tonal"])
    verdict: Verdict = Field(description="What all reviews of it come to: unsure where reviewers disagree.")
    answer: Verdict = Field(description="This reviewer's own.")
    reviewer: str
    reviewed_at: datetime
    queue: Queue
    chance: float | None = Field(description="Of being drawn for the random sample. Null for a frame that was chosen.")


def _spelt(name: object) -> object:
    return "_".join(name.lower().split()) if isinstance(name, str) else name


def _not_reserved(name: str) -> str:
    if name in {AMBIENT, "unknown", "ignore"}:
        raise ValueError(f"{name} is not a class; answer no or unsure instead")
    return name


ClassName = Annotated[str, Field(pattern=CLASS_NAME), BeforeValidator(_spelt), AfterValidator(_not_reserved)]


class NewReview(Input):
    """The place is given as a queue gives it."""

    recording: RowId
    channel: Channel = 1
    first_sample: int = Field(ge=0, lt=2**53)
    n_samples: int = Field(ge=1, lt=2**31)
    class_name: ClassName = Field(alias="class", examples=["tonal"])
    answer: Verdict
    other_class: ClassName | None = Field(None, description="With the answer no: what it is instead. It may be new.")
    reviewer: Name
    queue: Queue = Field(Queue.OTHER, description="Where it came from. Only `random` counts towards accuracy.")

    @model_validator(mode="after")
    def _is_one_or_the_other(self) -> Self:
        if self.other_class and (self.answer != Verdict.NO or self.other_class == self.class_name):
            raise ValueError("other_class goes with the answer no, and must differ from class")
        return self
