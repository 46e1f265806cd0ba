"""Teaching a new class from stored codes: a round of it, and applying the result."""

from pydantic import BaseModel, ConfigDict, Field, model_validator

from seasift.core.fields import Input, Name, without_blanks
from seasift.schemas.adaptation import Application, Deployments, Outcome
from seasift.schemas.reviews import ClassName, QueueItem
from seasift.schemas.search import ExampleNames


class NewClass(Input):
    site: Name = Field(examples=["Tolsta"])
    class_name: ClassName = Field(alias="class", examples=["minke"])
    like: ExampleNames = Field([], description="Examples, as a search takes them. Each counts as a yes.")
    min_rate_hz: int | None = Field(
        None,
        ge=1,
        le=576_000,
        description="Slower audio is no effort. Left out, it stays as last stated, or follows the frames answered yes.",
    )

    _blank_is_absent = model_validator(mode="before")(without_blanks)


class TeachQuery(NewClass):
    limit: int = Field(24, ge=0, le=200, description="Frames to answer next.")


class TeachRequest(NewClass):
    deployments: Deployments = Field([])


class ClassState(BaseModel):
    """What a class has learned from, and how good it is."""

    model_config = ConfigDict(validate_by_name=True, serialize_by_alias=True)

    site: str
    class_name: str = Field(alias="class")
    yes: int = Field(description="Answers that it learned from.")
    no: int
    examples: int = Field(description="Those in `like` that have no answer of their own.")
    test: Outcome | None = Field(description="On recordings that it did not learn from. Null until that can be told.")
    lacking: str | None = Field(description="Why it cannot be tested or applied yet.")
    good: bool | None = Field(description="Whether the test found at least 80% precision and recall.")
    min_rate_hz: int | None = Field(description="Slower audio is no effort for it. Null until there is a yes.")
    notes: list[str]


class TeachingRound(ClassState):
    frames: int = Field(description="About how many of the site's frames would be effort for it.")
    frames_detected: int = Field(description="Those of them that it would detect.")
    applied: bool = Field(description="Whether every deployment of the site already uses the class as it now is.")
    items: list[QueueItem] = Field(description="The frames whose answers would teach most, with its score for each.")


class TaughtClass(ClassState):
    applications: list[Application]
