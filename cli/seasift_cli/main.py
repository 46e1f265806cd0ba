"""The `seasift` command, and how faults reach the user. It imports little, so that `--help` is quick."""

import os
import signal
import sys
from typing import Annotated

import typer

from seasift.core.errors import SeasiftError
from seasift.core.text import printable
from seasift_cli.catalogue import LazyGroup

app = typer.Typer(cls=LazyGroup, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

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
    except Exception as error:
        if (message := _explain(error)) is None:
            raise
        print("Error:", "\n".join(map(printable, message.split("\n"))), file=sys.stderr)
        sys.exit(1)


def _explain(error: Exception) -> str | None:
    """Return the message for a fault that a user can mend, or None for a bug."""
    if isinstance(error, SeasiftError):
        return str(error)
    if isinstance(error, OSError):
        return f"{error.strerror or error}{f': {os.fsdecode(error.filename)}' if error.filename else ''}"
    from pydantic import ValidationError

    from seasift.core.fields import explain_faults
    from seasift.store.database import OUTAGES, reason_for

    if isinstance(error, ValidationError):
        return explain_faults(error.errors())
    if isinstance(error, OUTAGES):
        return f"The database cannot be used ({reason_for(error)}). Finished files are kept; mend that and try again."
    return None
