"""Which files have codes, and what fetching the rest would take."""

from pydantic import Field

from seasift.schemas.fetches import Fetch


class CodeCoverage(Fetch):
    """The analysed files of one deployment's job."""

    site: str
    deployment: int
    job: int
    model: str
    can_have_codes: bool = Field(description="False if its model has no usable `embedding` output.")
    files_with_codes: int
    files_without_codes: int
