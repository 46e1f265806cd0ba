"""What a user says about a deployment: its settings, a request for a job, a later change."""

import math
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, ConfigDict, Field, ValidationError, model_validator

from seasift.core.errors import InvalidInputError
from seasift.core.fields import Input, Instant, Name, explain_faults
from seasift.core.name_patterns import compile_pattern
from seasift.core.zones import zone_name
from seasift.schemas.calibration import Calibration
from seasift.schemas.cards import Card
from seasift.schemas.description import DESCRIPTIVE, DeploymentDescription
from seasift.schemas.unusable import UnusableParts

MEAN_CHANNEL = 0
_EARTH_RADIUS_KM = 6371
_CENTURY_S = 100 * 365.25 * 86_400


def _usable_pattern(pattern: str) -> str:
    try:
        compile_pattern(pattern)
    except InvalidInputError as error:
        raise ValueError(str(error)) from None
    return pattern


Channel = Annotated[int, Field(ge=1, le=1024)] | Literal["mean"]
Thresholds = Annotated[dict[Name, Annotated[float, Field(gt=0, le=1)] | None], Field(max_length=1000)]
Source = Annotated[str, Field(min_length=1, max_length=1024)]


def channel_number(channel: Channel) -> int:
    return MEAN_CHANNEL if channel == "mean" else channel


def channel_label(number: int) -> Channel:
    return "mean" if number == MEAN_CHANNEL else number


class DeploymentSettings(DeploymentDescription):
    """All but `channel` and `model_gain_db` can change later without the audio being read again."""

    timezone: Annotated[Name, AfterValidator(zone_name)] | None = Field(
        None,
        title="Time zone of the file names",
        description="The zone of file names that state none: UTC, +01:00 or Europe/Lisbon.",
    )
    clock_changes: Literal["followed"] | None = Field(
        None,
        title="Summer time",
        description="`followed` if the names followed the zone into or out of summer time in mid-stay.",
    )
    name_pattern: Annotated[Name, AfterValidator(_usable_pattern)] | None = Field(
        None,
        title="Name pattern",
        description="A strptime pattern for names that are not understood, such as %d%m%y_%H%M%S.",
    )
    times_from: Literal["names"] | None = Field(
        None,
        title="Where start times come from",
        description="`names` if the names are right where they differ from the recorder's log or header.",
    )
    stray_dates: Literal["accept"] | None = Field(
        None,
        title="Files with stray dates",
        description="`accept` if the files that are dated years away from the others are rightly dated.",
    )
    latitude: float | None = Field(None, ge=-90, le=90, title="Latitude", description="Decimal degrees north.")
    longitude: float | None = Field(None, ge=-180, le=180, title="Longitude", description="Decimal degrees east.")
    channel: Channel = Field(
        1, title="Channel", description="The channel to score, from 1, or `mean` for their average."
    )
    model_gain_db: float = Field(
        0,
        ge=-120,
        le=120,
        title="Gain for the model, dB",
        description="Added to what a model that depends on level hears. Sound levels never get it.",
    )
    in_water_start: Instant | None = Field(
        None, title="In the water from", description="Frames before this true time are no effort."
    )
    in_water_end: Instant | None = Field(
        None, title="In the water until", description="Frames after this true time are no effort."
    )
    skip_s: float = Field(
        0, ge=0, le=3600, title="Seconds to skip", description="Seconds to ignore at each file's start."
    )
    clock_offset_s: float = Field(
        0,
        ge=-_CENTURY_S,
        le=_CENTURY_S,
        title="Clock offset, s",
        description="How far the recorder's clock was ahead of true time.",
    )
    clock_drift_s_per_day: float = Field(
        0, ge=-600, le=600, title="Clock drift, s a day", description="Seconds that it gained each day."
    )
    clock_checked_at: Instant | None = Field(
        None, title="Clock checked at", description="The true time at which the offset held. A drift needs it."
    )
    calibration: Calibration | None = Field(None, title="Calibration")
    spectra: Literal["millidecade"] | None = Field(
        None,
        title="Spectra",
        description="`millidecade` to measure a hybrid millidecade spectrum for each minute. "
        "Turning it on reads the audio of finished files again; turning it off keeps what is stored.",
    )
    unusable: UnusableParts = Field(
        [],
        title="Unusable periods and bands",
        description="Sound levels leave them out, and a period is no effort. A list that is given replaces the last.",
    )

    def merged_into(self, stored: "DeploymentSettings") -> "DeploymentSettings":
        """`stored`, with the settings that the user gave here, checked as a whole."""
        given = self.model_dump(include=self.model_fields_set & set(DeploymentSettings.model_fields))
        try:
            merged = DeploymentSettings.model_validate(stored.model_dump() | given)
        except ValidationError as error:
            raise InvalidInputError(explain_faults(error.errors())) from None
        if (merged.latitude is None) != (merged.longitude is None):
            raise InvalidInputError("Give both latitude and longitude, or neither.")
        if merged.clock_drift_s_per_day and not merged.clock_checked_at:
            raise InvalidInputError(
                "A clock drift needs clock_checked_at: when the clock was set, or its offset noted."
            )
        return merged

    def behind_results(self, *, exclude_defaults: bool = False) -> dict[str, Any]:
        """Return the settings that results depend on, as JSON: all but the description."""
        return self.model_dump(mode="json", exclude=DESCRIPTIVE, exclude_defaults=exclude_defaults)

    def input_config(self, card: Card) -> dict[str, float]:
        """Return what decides the scores beside the model. Each job is for one such configuration."""
        return {"channel": channel_number(self.channel), "gain_db": self.model_gain_db if card.gain_sensitive else 0}

    def distance_km(self, other: "DeploymentSettings") -> float:
        """Return the distance between the two positions; 0 if either has none."""
        if self.latitude is None or self.longitude is None or other.latitude is None or other.longitude is None:
            return 0
        one, two, apart = map(math.radians, (self.latitude, other.latitude, self.longitude - other.longitude))
        cosine = math.sin(one) * math.sin(two) + math.cos(one) * math.cos(two) * math.cos(apart)
        return _EARTH_RADIUS_KM * math.acos(max(-1, min(1, cosine)))

    @model_validator(mode="after")
    def _ends_after_it_starts(self) -> Self:
        if self.in_water_start and self.in_water_end and self.in_water_start >= self.in_water_end:
            raise ValueError("in_water_end must be later than in_water_start")
        return self


class JobRequest(DeploymentSettings):
    """Posted again for the same site and source, it keeps every setting that it does not name."""

    model_config = ConfigDict(
        json_schema_extra={
            "examples": [{"site": "Tolsta", "source": "s3://compass/tolsta/2019-03/", "timezone": "UTC"}]
        }
    )

    site: Name = Field(description="Matched without regard to letter case.")
    source: Source = Field(description="An S3 prefix, or an absolute folder.")
    model: Name | None = Field(
        None, description="An id or name. By default the deployment's current model, or its site's adapted one."
    )
    thresholds: Thresholds = Field({}, description="By class; the others keep theirs. Null restores the model's own.")


class Rerun(Input):
    model: Name | None = Field(None, description="An id or name. By default the deployment's current model.")


class SiteChange(Input):
    name: Name = Field(description="Its new name.", examples=["Tolsta Head"])


class Removal(Input):
    delete_reviews: bool = Field(False, description="Without it, a deployment that has reviews is not deleted.")


class DeploymentChange(DeploymentSettings):
    """Only the fields that are given change; null puts a setting back to its default."""

    model_config = ConfigDict(json_schema_extra={"examples": [{"timezone": "+01:00", "thresholds": {"clicks": 0.9}}]})

    site: Name | None = Field(None, description="Move it to this site, which may be a new one.")
    source: Source | None = Field(None, description="Where the same files lie now.")
    model: Name | None = Field(None, description="Make this the current model. Its job must be done.")
    thresholds: Thresholds = Field({}, description="By class, for the current model. Null restores its own.")
    accept_missing: bool = Field(False, description="Take the new source even if it lacks some of the files.")
    correct_site: bool = Field(
        False,
        description="Correct the site's positions that lie over 100 km from this one: each has its signs put right, "
        "or if that is not enough, takes this position.",
    )
    analyse_again: Source | None = Field(
        None, description="A file's name, or a pattern such as `2019-03*`: files that were edited, to be scored anew."
    )
    delete_reviews: bool = Field(False, description="Let `forget_missing` delete those files' reviews as well.")
    forget_missing: bool = Field(False, description="Delete the results of the files that are flagged `missing`.")

    @model_validator(mode="before")
    @classmethod
    def _null_is_the_default(cls, given: Any) -> Any:
        if not isinstance(given, Mapping):
            return given
        settings = DeploymentSettings.model_fields
        return {
            name: settings[name].default if value is None and name in settings else value
            for name, value in given.items()
        }
