"""`seasift detections`, `presence`, `levels` and the rest: a command for each of the library's answers."""

import sys

from seasift.exports.tables import csv_parts, open_table
from seasift.queries.answers import ANSWERS
from seasift.schemas.filters import Filters
from seasift.store.snapshot import snapshot_of
from seasift_cli.connection import connect, settings_for
from seasift_cli.options import Command, Format, OutputFormat, Workspace, with_query
from seasift_cli.output import print_notes, print_pages


def command_for(name: str) -> Command:
    answer = ANSWERS[name]

    def command(query: Filters, form: OutputFormat = Format.TABLE, workspace: Workspace = None) -> None:
        with connect(settings_for(workspace)) as database, snapshot_of(database) as snapshot:
            table = open_table(snapshot, answer, query)
            if form == Format.CSV:
                sys.stdout.writelines(csv_parts(table))
                print_notes(table.notes)
            else:
                print_pages(table.pages, answer.view, form, answer.brief)

    command.__doc__ = answer.summary
    return with_query(command, answer.query)
