"""The `seasift` command: its list of subcommands, and how faults reach the user."""

import os
import signal
import sys
from importlib.metadata import version
from typing import Annotated, NoReturn

import typer
from pydantic import ValidationError

from seasift.core.errors import SeasiftError
from seasift.core.fields import explain_faults
from seasift.core.text import printable
from seasift.store.database import OUTAGES, reason_for
from seasift_cli.commands import deployments, export, findings, jobs, models, unusable
from seasift_cli.commands.adapt import adapt
from seasift_cli.commands.codes import codes
from seasift_cli.commands.demo import demo
from seasift_cli.commands.evaluate import evaluate
from seasift_cli.commands.run import run
from seasift_cli.commands.score import score
from seasift_cli.commands.search import search
from seasift_cli.commands.service import migrate, serve, worker
from seasift_cli.commands.spectra import spectra
from seasift_cli.commands.teach import teach
from seasift_cli.commands.train import train
from seasift_cli.repeats import NoRepeatsGroup

app = typer.Typer(cls=NoRepeatsGroup, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for command in (demo, run, score, codes, spectra):
    app.command(rich_help_panel="Analyse")(command)
app.add_typer(deployments.app, name="deployments", rich_help_panel="Analyse")
app.add_typer(unusable.app, name="unusable", rich_help_panel="Analyse")
app.add_typer(jobs.app, name="jobs", rich_help_panel="Analyse")
for name, command in findings.commands().items():
    app.command(name, rich_help_panel="Findings")(command)
app.command("search", rich_help_panel="Findings")(search)
app.command("report", rich_help_panel="Findings")(export.command_for("report"))
app.add_typer(export.app, name="export", rich_help_panel="Findings")
for command in (serve, worker, migrate):
    app.command(rich_help_panel="Service")(command)
for command in (teach, adapt, train, evaluate):
    app.command(rich_help_panel="Models")(command)
app.add_typer(models.app, name="models", rich_help_panel="Models")


def _show_version(asked: bool) -> None:
    if asked:
        print(version("seasift"))
        raise typer.Exit


@app.callback()
def _seasift(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Find dolphins and vessels in marine passive acoustic archives."""


def main() -> None:
    # A closed terminal or a `kill` must clean up as Ctrl-C does. Under nohup, SIGHUP stays ignored.
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, signal.default_int_handler)
    try:
        app()
    except SeasiftError as error:
        _quit(str(error))
    except ValidationError as error:
        _quit(explain_faults(error.errors()))
    except OUTAGES as error:
        _quit(f"The database did not answer ({reason_for(error)}). Finished files are kept; try again.")
    except OSError as error:
        _quit(f"{error.strerror or error}{f': {os.fsdecode(error.filename)}' if error.filename else ''}")


def _quit(message: str) -> NoReturn:
    print("Error:", "\n".join(map(printable, message.split("\n"))), file=sys.stderr)
    sys.exit(1)
