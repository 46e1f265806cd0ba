"""Sites and deployments with their totals, as users see them."""

from pydantic import BaseModel, Field

from seasift.schemas.deployments import DeploymentSettings
from seasift.schemas.filters import SITES_HELP, SiteNames
from seasift.schemas.models import NewerDefault
from seasift.schemas.paging import PageQuery


class ClassTotals(BaseModel):
    """All null where the class had no effort."""

    effort_s: float | None = Field(None, examples=[892800.0])
    detected_s: float | None = Field(None, examples=[5121.0])
    detections: int | None = Field(None, examples=[402])


class DeploymentQuery(PageQuery):
    sites: SiteNames = Field([], alias="site", description=SITES_HELP)


class DeploymentView(DeploymentSettings):
    id: int
    site: str = Field(examples=["Tolsta"])
    source: str = Field(examples=["s3://compass/tolsta/2019-03/"])
    job: int = Field(description="The job of its current model.")
    model: str
    thresholds: dict[str, float]
    full_scale_db: float | None = Field(description="What the calibration comes to, in dB re 1 uPa; a curve, at 1 kHz.")
    newer_default: NewerDefault | None = Field(
        description="Null unless its model is an earlier default, or was adapted from one."
    )


class SiteView(BaseModel):
    name: str = Field(examples=["Tolsta"])
    latitude: float | None = Field(description="Of its latest deployment that has a position.")
    longitude: float | None
    deployments: list[int]


class Totals(BaseModel):
    classes: dict[str, ClassTotals]
    overlap_s: float = Field(description="Effort that several files cover. It is counted once.")
    notes: list[str]


class DeploymentDetail(DeploymentView, Totals):
    pass


class SiteDetail(SiteView, Totals):
    pass
