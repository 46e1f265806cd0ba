"""Options that several commands share."""

import inspect
from collections.abc import Callable
from enum import StrEnum
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer
from pydantic import BaseModel
from pydantic.fields import FieldInfo

from seasift.core.errors import InvalidInputError
from seasift.schemas.calibration import Calibration
from seasift.schemas.deployments import DeploymentSettings
from seasift.schemas.description import DESCRIPTIVE
from seasift.schemas.filters import SITES_HELP
from seasift.schemas.paging import PageQuery


class Format(StrEnum):
    TABLE = "table"
    CSV = "csv"
    JSON = "json"


Workspace = Annotated[
    Path | None, typer.Option(help="Where results are kept. Default: SEASIFT_WORKSPACE, or your data folder.")
]
Workers = Annotated[int | None, typer.Option(min=1, max=256, help="Files to analyse at once. Default: one a core.")]
OutputFormat = Annotated[Format, typer.Option("--format", case_sensitive=False)]
SiteFilter = Annotated[list[str] | None, typer.Option(help=SITES_HELP)]
Id = Annotated[int, typer.Argument(min=1, max=2**31 - 1)]

_PANEL = "The deployment (`none` clears a setting)"
_DESCRIPTION_PANEL = "Its description, for submissions to archives"
_SETTINGS = {
    name: field for name, field in DeploymentSettings.model_fields.items() if name not in ("calibration", "unusable")
}
_CALIBRATION = Calibration.model_fields | {
    "curve": FieldInfo(
        default=None,
        description="A CSV or xlsx file of frequency_hz, and sensitivity_db (with the volts) or full_scale_db.",
    )
}


Command = Callable[..., None]


def with_deployment_settings(command: Command) -> Command:
    """Give a command an option for each setting of a deployment. It gets those that were used as `given`."""

    @wraps(command)
    def wrapper(threshold: list[str] | None, **options: Any) -> None:
        given, calibration = _pop_given(options, _SETTINGS), _pop_given(options, _CALIBRATION)
        if calibration.get("curve"):
            from seasift.inputs.tables.calibration_curve import read_curve_file

            calibration["curve"] = read_curve_file(Path(calibration["curve"]))
        if calibration:
            given["calibration"] = calibration if any(calibration.values()) else None
        command(given=given | {"thresholds": _thresholds(threshold or [])}, **options)

    threshold = typer.Option(help="Such as clicks=0.9; may be repeated.", metavar="CLASS=SCORE", rich_help_panel=_PANEL)
    fields = sorted((_SETTINGS | _CALIBRATION).items(), key=lambda each: each[0] in DESCRIPTIVE)
    options = [_option(name, field, _DESCRIPTION_PANEL if name in DESCRIPTIVE else _PANEL) for name, field in fields]
    return with_options(wrapper, "given", [*options, parameter("threshold", list[str], threshold)])


def with_query(command: Command, query_type: type[BaseModel], panel: str = "The question") -> Command:
    """Give a command an option for each parameter that the API's route has. It gets them as `query`."""
    fields = {name: field for name, field in query_type.model_fields.items() if name not in PageQuery.model_fields}

    @wraps(command)
    def wrapper(**options: Any) -> None:
        given = {field.alias or name: options.pop(name) for name, field in fields.items()}
        command(query=query_type.model_validate({name: value for name, value in given.items() if value}), **options)

    return with_options(wrapper, "query", [_option(name, field, panel) for name, field in fields.items()])


def _option(name: str, field: FieldInfo, panel: str) -> inspect.Parameter:
    """Text, which the model then checks, so that the command and the API accept and refuse the same."""
    default = ",".join(field.default) if isinstance(field.default, list) else field.default
    flag = f"--{field.alias or name}".replace("_", "-")
    details = typer.Option(
        flag, help=field.description, metavar="VALUE", rich_help_panel=panel, show_default=str(default or "") or False
    )
    return parameter(name, list[str] if isinstance(field.default, list) else str, details)


def parameter(name: str, kind: Any, details: Any) -> inspect.Parameter:
    annotation = Annotated[kind | None, details]
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)


def with_options(command: Command, replaced: str, options: list[inspect.Parameter]) -> Command:
    parameters = [each for each in inspect.signature(command).parameters.values() if each.name != replaced] + options
    command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    command.__annotations__ = {each.name: each.annotation for each in parameters}
    return command


def _pop_given(options: dict[str, Any], fields: dict[str, FieldInfo]) -> dict[str, Any]:
    values = {name: options.pop(name) for name in fields}
    return {
        name: fields[name].default if value.lower() == "none" else value
        for name, value in values.items()
        if value is not None
    }


def _thresholds(pairs: list[str]) -> dict[str, str | None]:
    if any("=" not in pair for pair in pairs):
        raise InvalidInputError("Write --threshold as CLASS=SCORE, such as clicks=0.9.")
    names = [pair.partition("=")[0].strip().casefold() for pair in pairs]
    if repeated := [name for name in names if names.count(name) > 1]:
        raise InvalidInputError(f"--threshold is given more than once for {repeated[0]}, which takes exactly one.")
    given = dict(pair.split("=", 1) for pair in pairs)
    return {name: None if value.lower() == "none" else value for name, value in given.items()}
