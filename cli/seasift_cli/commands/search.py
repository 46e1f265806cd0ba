"""`seasift search`: the frames that sound most like some examples."""

from typing import Annotated

import typer

from seasift.core.errors import InvalidInputError
from seasift.queries.search.matches import find_matches
from seasift.queries.search.scope import search_scope
from seasift.schemas.paging import Page
from seasift.schemas.search import (
    MAX_EXAMPLES,
    MAX_ROWS,
    ClipQuery,
    MatchView,
    SearchFilters,
)
from seasift.store.snapshot import snapshot_of
from seasift_cli.connection import connect, settings_for
from seasift_cli.examples import LIKE_HELP, example_named, split_offset
from seasift_cli.options import Format, OutputFormat, Workspace, with_query
from seasift_cli.output import print_pages


def _search(
    query: SearchFilters,
    like: Annotated[list[str], typer.Option(metavar="FILE", help=LIKE_HELP)],
    unlike: Annotated[list[str] | None, typer.Option(metavar="FILE", help="The same, for what is not wanted.")] = None,
    offset_s: Annotated[str | None, typer.Option(metavar="T", help="Where the sound is in the one --like.")] = None,
    channel: Annotated[str | None, typer.Option(help="Of an audio file: from 1, or `mean`.")] = None,
    limit: Annotated[int, typer.Option(min=1, max=MAX_ROWS, help="How many frames to list.")] = 20,
    form: OutputFormat = Format.TABLE,
    workspace: Workspace = None,
) -> None:
    """Find the frames that sound most like an example. The archive's audio is not read."""
    given = ClipQuery.model_validate({"offset_s": offset_s, "channel": channel})
    wanted, unwanted = [split_offset(each) for each in like], [split_offset(each) for each in unlike or []]
    if max(len(wanted), len(unwanted)) > MAX_EXAMPLES:
        raise InvalidInputError(f"Give at most {MAX_EXAMPLES} of --like, and as many of --unlike.")
    if given.offset_s is not None:
        if len(wanted) > 1 or wanted[0][1] is not None:
            raise InvalidInputError("--offset-s goes with one --like. For several, write each as FILE@SECONDS.")
        wanted = [(wanted[0][0], given.offset_s)]
    with connect(settings_for(workspace)) as database, snapshot_of(database) as snapshot, snapshot() as session:
        scope = search_scope(session, query)
        examples = (
            [example_named(session, scope.jobs, *each, given.channel) for each in side] for side in (wanted, unwanted)
        )
        found = find_matches(session, scope, query.model_copy(update={"limit": limit}), *examples)
    page = Page[MatchView](items=found.items, next=None, notes=found.notes)
    print_pages(iter([page]), MatchView, form, "site file offset_s start similarity")


search = with_query(_search, SearchFilters)
