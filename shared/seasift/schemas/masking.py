"""The fields that say how well a bin could be heard."""

from typing import Literal

from pydantic import BaseModel, Field

from seasift.schemas.filters import ClassFilters
from seasift.schemas.levels import UnitName

LEVEL_RANGE_DB = 30  # detectability is for calls spread evenly over this much, upwards from the quiet floor
Reference = Literal["site", "deployment"]
DETECTABILITY = (
    f"The chance of detecting a reference call, for levels spread evenly over the {LEVEL_RANGE_DB} dB above the floor "
    "of the quiet hours. Null for a class that is not probed."
)


class MaskingQuery(ClassFilters):
    masked_db: float = Field(
        6, gt=0, le=100, description="A bin is masked if its floor is this far over that of the quiet hours."
    )


class MaskingFields(BaseModel):
    floor_db: float | None = Field(
        None, description="The level at which the reference sound is half detected. Only for one class alone."
    )
    floor_unit: UnitName | None = None
    floor_excess_db: float | None = Field(None, description="Over the quiet hours. Of several classes, the greatest.")
    masked: bool | None = Field(None, description="Null for a class that is not probed, such as vessel.")
    detectability: float | None = Field(None, description=DETECTABILITY, examples=[0.82])
    masking_reference: Reference | None = Field(
        None, description="Whose quiet hours: the site's, or with no calibration only the deployment's own."
    )


class PresenceMaskingFields(BaseModel):
    tonal_floor_db: float | None = Field(None, description="The floor for whistles, as RMS.")
    clicks_floor_db: float | None = Field(None, description="The floor for clicks, peak to peak.")
    masked_hours: int | None = None
