"""Asking what a job would find and cost, and the answer."""

from datetime import datetime
from typing import Generic, TypeVar

from pydantic import BaseModel, Field

from seasift.core.fields import Input

_MAX_LISTED = 50
Item = TypeVar("Item")


class PreviewQuery(Input):
    workers: int | None = Field(None, ge=1, le=100_000, description="Cores to estimate for; by default the API's.")


class DutyCycle(BaseModel):
    on_s: float
    every_s: float
    continuous: bool


class Interval(BaseModel):
    """A gap or an overlap, and the files on either side of it."""

    start: datetime
    duration_s: float
    earlier_file: str
    later_file: str


class TimeEstimate(BaseModel):
    expected_s: float
    workers: int = Field(description="Cores like this machine's that the estimate is for.")
    compute_s: float
    transfer_s: float | None = Field(description="At `link_mbit_s`. Null for a folder.")
    link_mbit_s: float | None = Field(description="Assumed, from SEASIFT_LINK_MBIT_S; it is not measured.")
    needed_mbit_s: float = Field(description="What the storage must deliver to keep those cores busy.")
    network_is_the_limit: bool


class Listing(BaseModel, Generic[Item]):
    count: int
    first: list[Item] = Field(description=f"At most {_MAX_LISTED}; of gaps and overlaps, the longest.")


class DatedFile(BaseModel):
    file: str
    start: datetime
    start_origin: str | None


class FileLeftOut(BaseModel):
    file: str
    reason: str


class Preview(BaseModel):
    source: str = Field(examples=["s3://compass/tolsta/2019-03/"])
    model: str = Field(description="The name of the one that would be run.")
    files: int = Field(description="Those that can be analysed.", examples=[744])
    already_analysed: int
    from_codes: int = Field(description="Files that will be scored from stored codes, without reading them.")
    first: DatedFile | None
    last: DatedFile | None
    hours: float = Field(description="Time covered, overlaps counted once.", examples=[248.0])
    hours_in_water: float = Field(description="Of those, the hours within the in-water period.", examples=[246.5])
    files_out_of_water: int = Field(description="Of `files`, those wholly outside the in-water period.")
    rates_hz: dict[int, int] = Field(description="Files at each sample rate.", examples=[{96000: 744}])
    channels: dict[int, int] = Field(description="Files with each number of channels.", examples=[{1: 744}])
    duty_cycle: DutyCycle | None
    gaps: Listing[Interval]
    overlaps: Listing[Interval]
    duplicates: Listing[FileLeftOut]
    left_out: Listing[FileLeftOut]
    bytes_to_read: int
    time: TimeEstimate
    nothing_to_count: str | None = Field(
        description="Why the job would be refused or give no effort at all, if that is so."
    )
    warnings: list[str]
