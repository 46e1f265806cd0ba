"""`seasift detections`, `presence`, `levels` and the rest: a command for each of the library's answers."""

from seasift.exports.tables import open_table
from seasift.queries.answers import ANSWERS, Answer
from seasift.schemas.filters import Filters
from seasift.store.snapshot import snapshot_of
from seasift_cli.connection import connect, settings_for
from seasift_cli.options import Command, Format, OutputFormat, Workspace, with_query
from seasift_cli.output import print_pages


def commands() -> dict[str, Command]:
    return {name: _command_for(answer) for name, answer in ANSWERS.items()}


def _command_for(answer: Answer) -> Command:
    def command(query: Filters, form: OutputFormat = Format.TABLE, workspace: Workspace = None) -> None:
        with connect(settings_for(workspace)) as database, snapshot_of(database) as snapshot:
            print_pages(open_table(snapshot, answer, query).pages, answer.view, form, answer.brief)

    command.__doc__ = answer.summary
    return with_query(command, answer.query)
