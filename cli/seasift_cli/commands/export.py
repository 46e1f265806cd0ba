"""`seasift export` and `seasift report`: a command for each of the library's exports."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import typer

from seasift.core.errors import InvalidInputError
from seasift.exports.catalogue import EXPORTS
from seasift.queries.scope.resolving import resolve
from seasift.schemas.filters import Filters
from seasift.store.snapshot import snapshot_of
from seasift_cli.connection import connect, settings_for
from seasift_cli.options import Command, Workspace, with_query
from seasift_cli.output import out, print_notes

app = typer.Typer(no_args_is_help=True, help="Write findings to a file, with the model, thresholds and settings.")


def command_for(name: str) -> Command:
    export = EXPORTS[name]
    names = [f"{name}.{form}" for form in export.formats]

    def command(
        query: Filters,
        output: Annotated[Path, typer.Option("--output", "-o", help="Its suffix chooses the format.")] = Path(names[0]),
        workspace: Workspace = None,
    ) -> None:
        if (stream := export.formats.get(output.suffix.lower()[1:])) is None:
            raise InvalidInputError(f"The suffix of --output chooses the format, as in {' or '.join(names)}.")
        with connect(settings_for(workspace)) as database, snapshot_of(database) as snapshot:
            write_atomically(output, stream(snapshot, query, None))
            with snapshot() as session:
                print_notes(resolve(session, query).notes + export.notes(session, query))
        out.print(str(output.resolve()))

    command.__doc__ = export.summary
    return with_query(command, export.query)


def write_atomically(path: Path, parts: Iterable[bytes]) -> None:
    """Write all of it or nothing, so that a broken export neither passes for whole nor destroys an earlier one."""
    if not path.parent.is_dir():
        raise InvalidInputError(f"There is no folder {path.parent}.")
    draft = path.with_name(f".{path.name}.part")
    try:
        with draft.open("wb") as file:
            file.writelines(parts)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


for _name in EXPORTS:
    if _name != "report":
        app.command(_name)(command_for(_name))
