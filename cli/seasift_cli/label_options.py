"""The options that say how to read labels, which `train` and `evaluate` share."""

from enum import StrEnum
from functools import wraps
from pathlib import Path
from typing import Any

import typer

from seasift.core.zones import parse_zone
from seasift.inputs.labels.reading import LabelOptions
from seasift.schemas.deployments import DeploymentSettings, channel_number
from seasift_cli.options import Command, parameter, with_options

LABELS_HELP = (
    "Raven, Audacity or APLOSE labels; a table of sounds, frames or whole clips; a folder of those; "
    "or a folder with a folder for each class."
)


class Unlabelled(StrEnum):
    UNKNOWN = "unknown"
    AMBIENT = "ambient"


_OPTIONS: dict[str, tuple[Any, str, str | None]] = {
    "audio": (Path, "The recordings' folder, if not the labels' own.", "FOLDER"),
    "label": (
        list[str],
        'What one of your names means, as in "Whistle=tonal", or "dolphin=tonal|clicks" for either; may be repeated.',
        "NAME=CLASS",
    ),
    "where": (list[str], "Read only such rows, or with != only the others; may be repeated.", "COLUMN=VALUE"),
    "label_column": (str, "The column that holds the names, where several could.", "TITLE"),
    "unlabelled": (Unlabelled, "What the rest of a labelled recording is. Default: unknown, and so left out.", None),
    "channel": (str, "From 1, or `mean`. Default: 1; the whistle recipes learn from the mean.", "N"),
    "gain": (
        list[str],
        "Decibels added for a model that depends on level; a source is a site or folder.",
        "[SOURCE=]DB",
    ),
    "timezone": (str, "The zone of the recordings' names, where APLOSE labels are placed by time.", "ZONE"),
}


def with_label_options(command: Command) -> Command:
    """Give a command the options for labels. It gets those that were used as `label_args`."""

    @wraps(command)
    def wrapper(**options: Any) -> None:
        label_args = {name: value for name in _OPTIONS if (value := options.pop(name))}
        command(label_args=label_args, **options)

    options = [
        parameter(name, kind, typer.Option(help=text, metavar=form, case_sensitive=False, rich_help_panel="The labels"))
        for name, (kind, text, form) in _OPTIONS.items()
    ]
    return with_options(wrapper, "label_args", options)


def label_options(label_args: dict[str, Any], *, channel: str = "1", frame_s: float = 3) -> LabelOptions:
    settings = DeploymentSettings.model_validate(
        {"channel": label_args.get("channel", channel), "timezone": label_args.get("timezone")}
    )
    return LabelOptions(
        audio=label_args.get("audio"),
        names=label_args.get("label", ()),
        label_column=label_args.get("label_column"),
        rest_is_ambient=label_args.get("unlabelled") == Unlabelled.AMBIENT,
        zone=parse_zone(settings.timezone) if settings.timezone else None,
        channel=channel_number(settings.channel),
        gains=label_args.get("gain", ()),
        frame_s=frame_s,
        where=label_args.get("where", ()),
    )
