"""The fields of a deployment's form, from the schema: how they are grouped, and what each shows."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, get_args

from pydantic import BaseModel

from seasift.schemas.calibration import Calibration, CurvePoint
from seasift.schemas.deployments import DeploymentSettings
from seasift.schemas.description import DeploymentDescription
from seasift.schemas.unusable import UnusablePart
from seasift_api.page.wording import CHOICES, TITLES, in_page_words

GROUPS = {
    "clock": "timezone clock_changes name_pattern times_from stray_dates "
    "clock_offset_s clock_drift_s_per_day clock_checked_at",
    "position": "latitude longitude",
    "channel": "channel model_gain_db",
    "in_water": "in_water_start in_water_end skip_s",
    "description": " ".join(DeploymentDescription.model_fields),
    "spectra": "spectra",
}
# Where the schema's description is written for the API, or a form needs an example.
_HINTS = {
    "timezone": "UTC, +01:00 or Europe/Lisbon. It is never guessed.",
    "clock_changes": "Matters if the zone's clocks changed during the stay.",
    "name_pattern": "For names that are not understood, as %d%m%y_%H%M%S.",
    "times_from": "Matters where a name differs from the recorder's own time.",
    "stray_dates": "Those dated years away from the others.",
    "clock_checked_at": "When the offset held, as 2019-03-01T12:00:00Z. A drift needs it.",
    "latitude": "Degrees north, as 58.4; south is negative.",
    "longitude": "Degrees east; 6° W is -6.",
    "channel": "From 1, or mean for their average.",
    "in_water_start": "A true time with its zone, as 2019-03-01T14:00:00Z.",
    "in_water_end": "Time outside this period is no effort.",
    "skip_s": "At each file's start, for calibration tones.",
    "full_scale_db": "In dB re 1 µPa, such as 176.",
    "sensitivity_db": "In dB re 1 V/µPa, such as -170.",
    "gain_db": "In dB, between hydrophone and converter.",
    "spectra": "For noise reports. Turning them on later reads the audio again.",
}


@dataclass(frozen=True)
class FormField:
    name: str  # with a dot after the setting that it is part of
    title: str
    value: str
    hint: str = ""
    default: str = ""  # what a blank means
    is_number: bool = False
    choices: Mapping[str, str] | None = None


@dataclass(frozen=True)
class CurveView:
    points: list[dict[str, float]]
    unit: str
    range_hz: tuple[float, float]
    range_db: tuple[float, float]
    line: str  # of an SVG polyline in a box of 100 by 100, with frequency on a logarithmic axis


def form_fields(settings: DeploymentSettings) -> dict[str, Any]:
    """Return each group's fields, filled in from these settings."""
    stored = settings.model_dump(mode="json")
    groups = {group: _fields(DeploymentSettings, names.split(), stored) for group, names in GROUPS.items()}
    figures = ["full_scale_db", "sensitivity_db", "peak_to_peak_volts", "gain_db"]
    columns = [name for name in UnusablePart.model_fields if name != "id"]
    curve = settings.calibration and settings.calibration.curve
    return groups | {
        "calibration": _fields(Calibration, figures, stored["calibration"] or {}, "calibration."),
        "curve": describe_curve(curve) if curve else None,
        "unusable": [(part["id"], _fields(UnusablePart, columns, part, "unusable.")) for part in stored["unusable"]],
        "new_unusable": _fields(UnusablePart, columns, {}, "unusable."),
    }


def threshold_field(name: str, title: str, in_use: float, own: float) -> FormField:
    hint = f"The model's own is {_text(own)}. Clear this to go back to it."
    return FormField(f"thresholds.{name}", title, _text(in_use), hint, _text(own), is_number=True)


def describe_curve(curve: list[CurvePoint]) -> CurveView:
    is_end_to_end = curve[0].sensitivity_db is None
    levels_db = [point.full_scale_db or point.sensitivity_db or 0 for point in curve]
    across = _percentages([math.log1p(point.frequency_hz) for point in curve])
    return CurveView(
        points=[point.model_dump(exclude_none=True) for point in curve],
        unit="dB re 1 µPa, end to end" if is_end_to_end else "dB re 1 V/µPa, of the hydrophone",
        range_hz=(curve[0].frequency_hz, curve[-1].frequency_hz),
        range_db=(min(levels_db), max(levels_db)),
        line=" ".join(f"{x:.2f},{100 - y:.1f}" for x, y in zip(across, _percentages(levels_db), strict=True)),
    )


def _percentages(values: list[float]) -> list[float]:
    low, high = min(values), max(values)
    return [100 * (value - low) / (high - low) if high > low else 50 for value in values]


def _fields(schema: type[BaseModel], names: list[str], stored: Mapping[str, Any], prefix: str = "") -> list[FormField]:
    return [
        FormField(
            name=prefix + name,
            title=TITLES[name],
            value=_text(stored.get(name)),
            hint=_HINTS.get(name) or in_page_words(field.description or ""),
            default="" if field.is_required() else _text(field.default),
            is_number=float in (field.annotation, *get_args(field.annotation)),
            choices=CHOICES.get(name),
        )
        for name in names
        for field in [schema.model_fields[name]]
    ]


def _text(value: object) -> str:
    """In full, so that a value which is shown and saved again is the same."""
    return "" if value is None else repr(value).removesuffix(".0") if isinstance(value, float) else str(value)
