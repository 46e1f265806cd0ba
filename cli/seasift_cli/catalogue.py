"""The subcommands: where each is defined, and its line in `seasift --help`. None is imported until it is used."""

import gc
import sys
from importlib import import_module
from types import ModuleType
from typing import Any, NamedTuple

import typer
from typer.core import TyperCommand
from typer.main import get_group

from seasift_cli.repeats import NoRepeatsGroup


class Subcommand(NamedTuple):
    """Its module in `commands/` has a function of its name, a Typer `app`, or `command_for(name)`."""

    name: str
    module: str
    summary: str


PANELS = {
    "Analyse": [
        Subcommand("demo", "demo", "Simulate a small deployment, analyse it, and write its report."),
        Subcommand("run", "run", "Analyse a deployment on this machine's cores, or resume."),
        Subcommand("score", "score", "Print each frame's scores as CSV."),
        Subcommand("codes", "codes", "Show or fetch the codes that search needs."),
        Subcommand("spectra", "spectra", "Show or fetch millidecade spectra."),
        Subcommand("deployments", "deployments", "List, show, change, import or delete deployments."),
        Subcommand("unusable", "unusable", "Mark periods and bands to leave out."),
        Subcommand("jobs", "jobs", "List jobs; or pause, resume, cancel or retry one."),
    ],
    "Findings": [
        Subcommand("detections", "findings", "Runs of frames at or over their class's threshold."),
        Subcommand("recordings", "findings", "Every file with its effort, or why it was left out."),
        Subcommand("frames", "findings", "Every frame's scores."),
        Subcommand("presence", "findings", "Effort and a verdict for each bin, from a minute to a year."),
        Subcommand("rates", "findings", "The share of the hours, or days, that were positive."),
        Subcommand("encounters", "findings", "Detections joined across files, up to a chosen gap."),
        Subcommand("patterns", "findings", "Presence by hour of day, light or month."),
        Subcommand("hourly", "findings", "Classes and noise for each hour, for a statistical model."),
        Subcommand("levels", "findings", "Third-octave and broadband sound levels."),
        Subcommand("reviews", "findings", "Who gave which answer for which samples."),
        Subcommand("accuracy", "findings", "Precision and recall from the reviewed random sample."),
        Subcommand("search", "search", "Find the frames that sound most like an example."),
        Subcommand("report", "export", "One self-contained HTML report, for one site or many."),
        Subcommand("export", "export", "Write findings to a file, with the settings behind them."),
    ],
    "Service": [
        Subcommand("serve", "service", "Serve the page and the API."),
        Subcommand("worker", "service", "Analyse the service's files as a Celery worker."),
        Subcommand("migrate", "service", "Create the schema, or bring it up to this release."),
    ],
    "Models": [
        Subcommand("teach", "teach", "Fit a new class on its reviews, and apply it."),
        Subcommand("adapt", "adapt", "Adapt the model to a site's reviews, and test it."),
        Subcommand("train", "train", "Train the default model, or a published one, on your labels."),
        Subcommand("evaluate", "evaluate", "Compare models on your labels."),
        Subcommand("models", "models", "Add a model, list the stored ones, or show or save one."),
    ],
}


class LazyGroup(NoRepeatsGroup):
    """Holds a placeholder for each subcommand, which is enough to list it and to suggest it for a misspelling."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._unloaded = {each.name: each for panel in PANELS.values() for each in panel}
        self._is_listing = False
        for title, panel in PANELS.items():
            for each in panel:
                self.add_command(TyperCommand(each.name, help=each.summary, rich_help_panel=title))

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        if not self._is_listing and cmd_name in self._unloaded:
            self.add_command(_load(self._unloaded.pop(cmd_name)))
        return super().get_command(ctx, cmd_name)

    def format_help(self, ctx: Any, formatter: Any) -> None:
        self._is_listing = True
        try:
            super().format_help(ctx, formatter)
        finally:
            self._is_listing = False


def _load(subcommand: Subcommand) -> Any:
    name, module = subcommand.name, _import(f"seasift_cli.commands.{subcommand.module}")
    holder = typer.Typer(add_completion=False)
    if name == subcommand.module and hasattr(module, "app"):
        holder.add_typer(module.app, name=name)
    else:
        holder.command(name)(module.command_for(name) if hasattr(module, "command_for") else getattr(module, name))
    return get_group(holder).commands[name]


def _import(name: str) -> ModuleType:
    """Imports make many objects and little garbage. The collector would search them again and again, and at exit."""
    if name in sys.modules or not gc.isenabled():
        return import_module(name)
    gc.disable()
    try:
        return import_module(name)
    finally:
        gc.freeze()
        gc.enable()
