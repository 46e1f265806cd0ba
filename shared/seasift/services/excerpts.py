"""A few seconds of a stored recording, by ranged reads from its archive."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO

from sqlalchemy import select

from seasift.acoustics.audio.clips import Clip, read_clip
from seasift.acoustics.audio.identity import confirm_identity
from seasift.acoustics.audio.layout import FileBytes
from seasift.core.errors import NotFoundError
from seasift.inputs.archive.opening import open_source
from seasift.inputs.archive.records import key_from_bytes
from seasift.inputs.archive.sources import Entry
from seasift.store.database import Database
from seasift.store.registry import Roots, checked_source
from seasift.store.tables import Deployment, Recording


@contextmanager
def open_recording(database: Database, recording_id: int, roots: Roots) -> Iterator[tuple[BinaryIO, int]]:
    """Open the file with the analysed audio, and give its size. Raises FileChangedError if that audio is gone.

    With no `roots`, whatever was registered may be read, within the bounds that it was registered under.
    """
    with database() as session:
        found = session.execute(
            select(Deployment.source, Deployment.roots, Recording).join(Recording).where(Recording.id == recording_id)
        ).first()
    if found is None:
        raise NotFoundError(f"There is no recording {recording_id}.")
    source, registered_roots, recording = found
    archive = open_source(checked_source(source, roots), registered_roots if roots is None else roots)
    entry = Entry(key_from_bytes(recording.key), recording.size_bytes, recording.version)
    with archive.open(entry) as stream:
        confirm_identity(FileBytes.of_stream(stream, entry.size_bytes), recording.identity, recording.file)
        stream.seek(0)
        yield stream, entry.size_bytes


def excerpt(
    database: Database, recording_id: int, roots: Roots, *, offset_s: float, duration_s: float, channel: int
) -> Clip:
    with open_recording(database, recording_id, roots) as opened:
        return read_clip(*opened, offset_s=offset_s, duration_s=duration_s, channel=channel)
