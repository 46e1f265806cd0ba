"""Asking for a few seconds of a recording, as a picture or as sound."""

from pydantic import Field

from seasift.core.fields import Input
from seasift.schemas.deployments import Channel

MAX_EXCERPT_S = 40


class ExcerptQuery(Input):
    offset_s: float = Field(0, ge=0, le=1e9)
    duration_s: float = Field(3, ge=0.01, le=MAX_EXCERPT_S)
    channel: Channel = 1


class PictureQuery(ExcerptQuery):
    top_hz: float = Field(48_000, ge=50, le=288_000, description="Or half the sample rate, if that is less.")
    rows: int = Field(192, ge=16, le=512)
    columns: int = Field(480, ge=16, le=2000)


class SoundQuery(ExcerptQuery):
    low_hz: float = Field(0, ge=0, le=100_000, description="What lies under this is filtered out.")
    high_hz: float | None = Field(None, ge=10, le=288_000, description="What lies over this is filtered out.")
    slowed: int = Field(1, ge=1, le=16, description="Times slower, and so lower, than it was recorded.")
    faster: int = Field(1, ge=1, le=16, description="Times faster, and so higher, for sounds too low to hear.")
