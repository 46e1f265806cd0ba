"""Asking for the frames that sound like examples, and their rows."""

import re
from typing import Annotated, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, model_validator

from seasift.schemas.deployments import Channel
from seasift.schemas.filters import ClassFilters, as_list
from seasift.schemas.paging import RowId
from seasift.schemas.reviews import SampleRangeView

MAX_EXAMPLES = 50  # for, and as many against
MAX_ROWS = 1000
MAX_CLIP_BYTES = 64 * 2**20
ROWS_PER_HOUR = 3
CLIP_PREFIX = "clip-"

_FRAME = re.compile(r"([1-9]\d{0,9})(?:@(\d{1,10}(?:\.\d{0,20})?))?", re.ASCII)
_CLIP = re.compile(rf"{CLIP_PREFIX}(?:[\w-]{{48}}){{1,40}}", re.ASCII)


def name_of_frame(recording_id: int, offset_s: float | None) -> str:
    """The value of `like` for a place in a recording."""
    return str(recording_id) if offset_s is None else f"{recording_id}@{offset_s:.6f}".rstrip("0").rstrip(".")


def read_frame_name(name: str) -> tuple[int, float | None] | None:
    """The recording and offset in a value of `like`; None for a clip's token."""
    match = _FRAME.fullmatch(name)
    return (int(match[1]), float(match[2]) if match[2] else None) if match else None


def _is_example(name: str) -> str:
    if not (_FRAME.fullmatch(name) or _CLIP.fullmatch(name)):
        raise ValueError("must be RECORDING@OFFSET_S, such as 12@30, or the whole token of an uploaded clip")
    return name


ExampleNames = Annotated[
    list[Annotated[str, AfterValidator(_is_example)]], Field(max_length=MAX_EXAMPLES), BeforeValidator(as_list)
]
OffsetSeconds = Annotated[float, Field(ge=0, lt=1e9)]


class SearchFilters(ClassFilters):
    """Where to search, and how many rows to give. With `class`, only frames that score as detections of it."""

    limit: int = Field(20, ge=1, le=MAX_ROWS, description="How many frames to list.")
    per_hour: int = Field(
        ROWS_PER_HOUR, ge=1, le=MAX_ROWS, description="The most from one hour of a site, while other hours have any."
    )


class _WithExamples(SearchFilters):
    like: ExampleNames = Field(
        [], description="An example: RECORDING@OFFSET_S, or a clip's token. May be repeated.", examples=[["12@30"]]
    )
    unlike: ExampleNames = Field([], description="An example of what is not wanted, in the same form.")
    offset_s: OffsetSeconds | None = Field(
        None, description="Where the sound is in the example. Left out, its most distinctive frame is taken."
    )


class SearchQuery(_WithExamples):
    recording: RowId | None = Field(None, description="The id of a recording that holds an example.")

    @model_validator(mode="after")
    def _has_an_example(self) -> Self:
        if self.offset_s is not None and not self.recording:
            raise ValueError("offset_s goes with recording; in like and unlike, write RECORDING@OFFSET_S")
        if not (self.recording or self.like):
            raise ValueError("Give an example: recording and offset_s, or like. To search by a clip, POST it.")
        return self

    @property
    def examples_for(self) -> list[str]:
        return [name_of_frame(self.recording, self.offset_s), *self.like] if self.recording else self.like


class ClipQuery(_WithExamples):
    """The parameters that go with an uploaded clip."""

    channel: Channel | None = Field(None, description="Of the clip: from 1, or `mean`. Left out, as in the deployment.")


class MatchView(SampleRangeView):
    similarity: float = Field(
        description="From -1 to 1: the cosine with the nearest example, less any push from one against."
    )


class ExampleView(BaseModel):
    name: str = Field(description="Pass it as `like` or `unlike` to use the same frame again.", examples=["12@30"])
    is_wanted: bool = Field(description="False for an example against.")
    frame: SampleRangeView | None = Field(description="Null for a clip.")
    notes: list[str] = Field(description="Those of the answer's notes that are about this example.")


class SearchView(BaseModel):
    items: list[MatchView] = Field(description="The most similar first.")
    examples: list[ExampleView]
    token: str | None = Field(
        default=None, description="Of the uploaded clip. It holds the clip's code, and never expires."
    )
    notes: list[str] = Field([], description="What makes this answer partial or uneven. Read them.")
