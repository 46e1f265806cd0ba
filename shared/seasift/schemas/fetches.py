"""Reading finished files again for facts that they lack, such as codes or spectra."""

from pydantic import BaseModel, Field, model_validator

from seasift.core.fields import Input, without_blanks
from seasift.schemas.filters import SITES_HELP, Filters, SiteNames
from seasift.schemas.paging import RowId
from seasift.schemas.previews import TimeEstimate

MAX_UNREADABLE_NAMED = 20


class FetchQuery(Input):
    sites: SiteNames = Field([], alias="site", description=SITES_HELP, examples=[["Tolsta"]])
    deployment: RowId | None = Field(None, description="A deployment's id.")
    workers: int | None = Field(None, ge=1, le=100_000, description="Cores to estimate for; by default the API's.")

    _blank_is_absent = model_validator(mode="before")(without_blanks)

    def as_filters(self) -> Filters:
        return Filters.model_validate({"site": self.sites, "deployment": self.deployment})


class UnreadableFile(BaseModel):
    file: str
    problem: str


class Fetch(BaseModel):
    fetching: bool = Field(description="Whether a fetch was asked for and has not ended. The job shows its progress.")
    files_to_fetch: int = Field(description="Of those without, the ones that are still in the source.")
    files_unreadable: int = Field(description="Of those to fetch, the ones that the last fetch could not read.")
    unreadable: list[UnreadableFile] = Field(description=f"The first {MAX_UNREADABLE_NAMED} of them.")
    audio_s_to_fetch: float
    bytes_to_read: int
    bytes_to_store: int = Field(description="About this much is added to the database.")
    time: TimeEstimate | None = Field(None, description="How long the fetch should take. Null with nothing to fetch.")
