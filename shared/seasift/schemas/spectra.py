"""Which files have millidecade spectra, and what fetching the rest would take."""

from pydantic import Field

from seasift.schemas.fetches import Fetch


class SpectraCoverage(Fetch):
    """The analysed files of one deployment."""

    site: str
    deployment: int
    job: int
    switched_on: bool = Field(description="Whether it has the setting `spectra`, which is what fetches them.")
    files_with_spectra: int
    files_without_spectra: int
