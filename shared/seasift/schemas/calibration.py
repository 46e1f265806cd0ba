"""A recorder's calibration as makers publish it: one figure or a curve, of the hydrophone or end to end."""

import math
from itertools import pairwise
from typing import Annotated, Self

from pydantic import AfterValidator, Field, model_validator

from seasift.core.fields import Input

MAX_CURVE_POINTS = 10_000
MAX_CURVE_HZ = 10_000_000


def _full_scale(level_db: float) -> float:
    if not 60 <= level_db <= 280:
        raise ValueError("full_scale_db is positive, from 60 to 280: PAMGuide's -176 is 176 here")
    return level_db


def _sensitivity(level_db: float) -> float:
    if not -280 <= level_db <= -60:
        raise ValueError(
            "sensitivity_db is negative, from -280 to -60 dB re 1 V/uPa; "
            "an end-to-end value such as 176 belongs in full_scale_db"
        )
    return level_db


class CurvePoint(Input):
    """A frequency, with either `sensitivity_db` or `full_scale_db` there."""

    frequency_hz: float = Field(ge=0, le=MAX_CURVE_HZ)
    sensitivity_db: float | None = Field(None, description="Of the hydrophone, in dB re 1 V/uPa; negative.")
    full_scale_db: float | None = Field(None, description="End to end, in dB re 1 uPa; positive.")

    @model_validator(mode="after")
    def _has_one_value(self) -> Self:
        if self.sensitivity_db is not None and self.full_scale_db is None:
            _sensitivity(self.sensitivity_db)
        elif self.full_scale_db is not None and self.sensitivity_db is None:
            _full_scale(self.full_scale_db)
        else:
            raise ValueError("give each point either sensitivity_db or full_scale_db")
        return self


def _in_order(points: list[CurvePoint]) -> list[CurvePoint]:
    if len({point.sensitivity_db is None for point in points}) > 1:
        raise ValueError("give all points sensitivity_db, or all full_scale_db")
    points = sorted(points, key=lambda point: point.frequency_hz)
    for one, other in pairwise(points):
        if one.frequency_hz == other.frequency_hz:
            raise ValueError(f"has two points at {one.frequency_hz:g} Hz; keep one")
    return points


Curve = Annotated[list[CurvePoint], Field(min_length=2, max_length=MAX_CURVE_POINTS), AfterValidator(_in_order)]


class Converter(Input):
    """What lies between a hydrophone's volts and the samples."""

    peak_to_peak_volts: float | None = Field(
        None, gt=0, le=100, title="Peak-to-peak volts", description="The converter's whole range."
    )
    gain_db: float | None = Field(None, ge=-60, le=120, title="Gain", description="Between hydrophone and converter.")


class Calibration(Converter):
    """One of `full_scale_db`, `sensitivity_db` and `curve`. A hydrophone's sensitivity needs `peak_to_peak_volts`."""

    full_scale_db: float | None = Field(
        None,
        title="End-to-end calibration",
        description="End to end: the level, in dB re 1 uPa, of a sample of 1.0.",
        examples=[176.0],
    )
    sensitivity_db: float | None = Field(
        None, title="Hydrophone sensitivity", description="Of the hydrophone, in dB re 1 V/uPa; negative."
    )
    curve: Curve | None = Field(
        None,
        title="Calibration curve",
        description="Sensitivity at each frequency, in place of one figure. Bands outside it are not calibrated.",
    )

    @model_validator(mode="after")
    def _is_one_whole_form(self) -> Self:
        has_parts = self.peak_to_peak_volts is not None or self.gain_db is not None
        if self.curve:
            if self.full_scale_db is not None or self.sensitivity_db is not None:
                raise ValueError("give a curve or one figure (full_scale_db or sensitivity_db), not both")
            if self.curve[0].sensitivity_db is None and has_parts:
                raise ValueError("this curve is end to end, so it holds the volts and the gain: leave those out")
            if self.curve[0].sensitivity_db is not None and self.peak_to_peak_volts is None:
                raise ValueError(
                    "this curve is a hydrophone's sensitivity, so it needs peak_to_peak_volts and any gain_db; "
                    "if it is end to end, call its values full_scale_db"
                )
        elif self.full_scale_db is not None:
            if has_parts or self.sensitivity_db is not None:
                raise ValueError("give full_scale_db, or sensitivity_db with peak_to_peak_volts, not both")
            _full_scale(self.full_scale_db)
        elif self.sensitivity_db is None or self.peak_to_peak_volts is None:
            raise ValueError("give full_scale_db, or both sensitivity_db and peak_to_peak_volts, or a curve")
        else:
            _sensitivity(self.sensitivity_db)
        return self

    def full_scales_db(self) -> list[float]:
        """The level in dB re 1 uPa of a sample of 1.0: at each point of the curve, or the one for all frequencies."""
        return [self._full_scale_of(point) for point in self.curve] if self.curve else [self._full_scale_of(self)]

    def _full_scale_of(self, given: "CurvePoint | Calibration") -> float:
        if given.full_scale_db is not None:
            return given.full_scale_db
        assert given.sensitivity_db is not None and self.peak_to_peak_volts is not None
        return 20 * math.log10(self.peak_to_peak_volts / 2) - given.sensitivity_db - (self.gain_db or 0)
