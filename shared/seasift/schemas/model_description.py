"""What a user says of a model that has no card: an ONNX graph from elsewhere that takes a waveform."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from seasift.core.fields import Input, Name, split_at_commas
from seasift.schemas.cards import MAX_FRAME_S, MIN_FRAME_S


class Description(Input):
    """An OpenSoundscape export states its own rate, length and classes, and needs none of this."""

    name: Annotated[Name, Field(max_length=100)] | None = Field(None, description="What jobs and reports call it.")
    rate_hz: int | None = Field(None, ge=1000, le=576_000, description="The sample rate that it takes.")
    frame_s: float | None = Field(
        None, ge=MIN_FRAME_S, le=MAX_FRAME_S, description="Its input's length, if the graph leaves it open."
    )
    hop_s: float | None = Field(None, ge=0.01, le=30, description="From one frame to the next. Default: a frame.")
    classes: Annotated[list[Name], BeforeValidator(split_at_commas)] = Field(
        [], alias="class", description="A name for each score, in order, with commas."
    )
    columns: Annotated[list[Annotated[int, Field(ge=1)]], BeforeValidator(split_at_commas)] = Field(
        [], alias="column", description="Keep only these scores, counted from 1, with commas. Default: all."
    )
    output: Name | None = Field(None, description="The output that holds the scores, if there are several.")
    activation: Literal["sigmoid", "softmax", "none"] | None = Field(
        None, description="What turns that output into scores from 0 to 1: sigmoid, softmax or none."
    )
    threshold: float | None = Field(None, gt=0, le=1, description="For every class. Default: 0.5.")
    min_rate_hz: int | None = Field(
        None, ge=1, description="Audio sampled more slowly is no effort. Default: nine tenths of its own rate."
    )

    @property
    def is_given(self) -> bool:
        return any(self.model_dump().values())
