"""A recorder's calibration, in the two forms that makers publish."""

import math
from typing import Self

from pydantic import Field, model_validator

from seasift.core.fields import Input


class Calibration(Input):
    """Either `full_scale_db`, or `sensitivity_db` with `peak_to_peak_volts` and any `gain_db`."""

    full_scale_db: float | None = Field(
        None, description="End to end: the level, in dB re 1 uPa, of a sample of 1.0.", examples=[176.0]
    )
    sensitivity_db: float | None = Field(None, description="Of the hydrophone, in dB re 1 V/uPa; negative.")
    peak_to_peak_volts: float | None = Field(None, gt=0, le=100, description="The converter's whole range.")
    gain_db: float | None = Field(None, ge=-60, le=120, description="Between hydrophone and converter.")

    @model_validator(mode="after")
    def _is_one_whole_form(self) -> Self:
        parts = (self.sensitivity_db, self.peak_to_peak_volts, self.gain_db)
        if self.full_scale_db is not None:
            if any(part is not None for part in parts):
                raise ValueError("give full_scale_db, or sensitivity_db with peak_to_peak_volts, not both")
            if not 60 <= self.full_scale_db <= 280:
                raise ValueError("full_scale_db is positive, from 60 to 280: PAMGuide's -176 is 176 here")
        elif self.sensitivity_db is None or self.peak_to_peak_volts is None:
            raise ValueError("give full_scale_db, or both sensitivity_db and peak_to_peak_volts")
        elif not -280 <= self.sensitivity_db <= -60:
            raise ValueError(
                "sensitivity_db is negative, from -280 to -60 dB re 1 V/uPa; "
                "an end-to-end value such as 176 belongs in full_scale_db"
            )
        return self

    @property
    def offset_db(self) -> float:
        """Add this to a level in dBFS to get dB re 1 uPa."""
        if self.full_scale_db is not None:
            return self.full_scale_db
        assert self.sensitivity_db is not None and self.peak_to_peak_volts is not None
        return 20 * math.log10(self.peak_to_peak_volts / 2) - self.sensitivity_db - (self.gain_db or 0)
