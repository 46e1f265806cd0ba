"""The fields that say how well a bin could be heard."""

from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import Field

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


@dataclass(kw_only=True)
class MaskingFields:
    floor_db: Annotated[
        float | None,
        Field(description="The level at which the reference sound is half detected. Only for one class alone."),
    ] = None
    floor_unit: UnitName | None = None
    floor_excess_db: Annotated[
        float | None, Field(description="Over the quiet hours. Of several classes, the greatest.")
    ] = None
    masked: Annotated[bool | None, Field(description="Null for a class that is not probed, such as vessel.")] = None
    detectability: Annotated[float | None, Field(description=DETECTABILITY, examples=[0.82])] = None
    masking_reference: Annotated[
        Reference | None,
        Field(description="Whose quiet hours: the site's, or with no calibration only the deployment's own."),
    ] = None


@dataclass(kw_only=True)
class PresenceMaskingFields:
    tonal_floor_db: Annotated[float | None, Field(description="The floor for whistles, as RMS.")] = None
    clicks_floor_db: Annotated[float | None, Field(description="The floor for clicks, peak to peak.")] = None
    masked_hours: int | None = None
