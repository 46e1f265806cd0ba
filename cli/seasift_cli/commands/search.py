"""`seasift search`: the frames that sound most like some examples."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer
from sqlalchemy.orm import Session

from seasift.core.errors import InvalidInputError
from seasift.queries.search.examples import Example, read_examples
from seasift.queries.search.file_names import recording_named
from seasift.queries.search.matches import find_matches
from seasift.queries.search.scope import search_scope
from seasift.schemas.deployments import Channel
from seasift.schemas.paging import Page
from seasift.schemas.search import (
    MAX_EXAMPLES,
    MAX_ROWS,
    ClipQuery,
    MatchView,
    SearchFilters,
    name_of_frame,
    read_frame_name,
)
from seasift.store.snapshot import snapshot_of
from seasift.store.tables import Job
from seasift_cli.connection import connect, settings_for
from seasift_cli.options import Format, OutputFormat, Workspace, with_query
from seasift_cli.output import print_pages

_WITH_OFFSET = re.compile(r"(.+)@(\d{1,9}(?:\.\d*)?)", re.ASCII | re.DOTALL)
_LIKE_HELP = "An audio file, or the name of an analysed recording. Add @SECONDS for an offset. May be repeated."


def _search(
    query: SearchFilters,
    like: Annotated[list[str], typer.Option(metavar="FILE", help=_LIKE_HELP)],
    unlike: Annotated[list[str] | None, typer.Option(metavar="FILE", help="The same, for what is not wanted.")] = None,
    offset_s: Annotated[str | None, typer.Option(metavar="T", help="Where the sound is in the one --like.")] = None,
    channel: Annotated[str | None, typer.Option(help="Of an audio file: from 1, or `mean`.")] = None,
    limit: Annotated[int, typer.Option(min=1, max=MAX_ROWS, help="How many frames to list.")] = 20,
    form: OutputFormat = Format.TABLE,
    workspace: Workspace = None,
) -> None:
    """Find the frames that sound most like an example. The archive's audio is not read."""
    given = ClipQuery.model_validate({"offset_s": offset_s, "channel": channel})
    wanted, unwanted = [_split(each) for each in like], [_split(each) for each in unlike or []]
    if max(len(wanted), len(unwanted)) > MAX_EXAMPLES:
        raise InvalidInputError(f"Give at most {MAX_EXAMPLES} of --like, and as many of --unlike.")
    if given.offset_s is not None:
        if len(wanted) > 1 or wanted[0][1] is not None:
            raise InvalidInputError("--offset-s goes with one --like. For several, write each as FILE@SECONDS.")
        wanted = [(wanted[0][0], given.offset_s)]
    with connect(settings_for(workspace)) as database, snapshot_of(database) as snapshot, snapshot() as session:
        scope = search_scope(session, query)
        examples = (
            [_example(session, scope.jobs, *each, given.channel) for each in side] for side in (wanted, unwanted)
        )
        found = find_matches(session, scope, query.model_copy(update={"limit": limit}), *examples)
    page = Page[MatchView](items=found.items, next=None, notes=found.notes)
    print_pages(iter([page]), MatchView, form, "site file offset_s start similarity")


search = with_query(_search, SearchFilters)


def _split(text: str) -> tuple[str, float | None]:
    match = _WITH_OFFSET.fullmatch(text)
    return (match[1], float(match[2])) if match and not Path(text).exists() else (text, None)


def _example(
    session: Session, jobs: Sequence[Job], name: str, offset_s: float | None, channel: Channel | None
) -> Example:
    if Path(name).exists():
        from seasift.services.search import clip_example

        return clip_example(session, jobs, Path(name), offset_s, channel)
    place = read_frame_name(name)
    if recording_id := place[0] if place else recording_named(session, jobs, name):
        return read_examples(session, jobs, [name_of_frame(recording_id, offset_s)])[0]
    raise InvalidInputError(f"{name} is neither a file here nor the name of an analysed recording.")
