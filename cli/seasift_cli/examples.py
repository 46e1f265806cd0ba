"""The examples that a command is given: audio files, or analysed recordings."""

import re
from collections.abc import Sequence
from pathlib import Path

from sqlalchemy.orm import Session

from seasift.core.errors import InvalidInputError
from seasift.queries.search.examples import Example, read_examples
from seasift.queries.search.file_names import recording_named
from seasift.schemas.deployments import Channel
from seasift.schemas.search import (
    name_of_frame,
    read_frame_name,
)
from seasift.store.tables import Job

_WITH_OFFSET = re.compile(r"(.+)@(\d{1,9}(?:\.\d*)?)", re.ASCII | re.DOTALL)
LIKE_HELP = "An audio file, or the name of an analysed recording. Add @SECONDS for an offset. May be repeated."


def split_offset(text: str) -> tuple[str, float | None]:
    match = _WITH_OFFSET.fullmatch(text)
    return (match[1], float(match[2])) if match and not Path(text).exists() else (text, None)


def example_named(
    session: Session, jobs: Sequence[Job], name: str, offset_s: float | None, channel: Channel | None
) -> Example:
    if Path(name).exists():
        from seasift.services.search import clip_example

        return clip_example(session, jobs, Path(name), offset_s, channel)
    place = read_frame_name(name)
    if recording_id := place[0] if place else recording_named(session, jobs, name):
        return read_examples(session, jobs, [name_of_frame(recording_id, offset_s)])[0]
    raise InvalidInputError(f"{name} is neither a file here nor the name of an analysed recording.")
