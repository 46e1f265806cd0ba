"""What a folder and an S3 prefix have in common: files to list, to peek into and to fetch."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

from seasift.acoustics.audio.byte_source import ByteSource
from seasift.core.errors import BadFileError

# The buffer of `Source.open`: nearly every header, HARP's included, arrives in one read.
READ_AHEAD_BYTES = 64 * 1024

_SYSTEM_FOLDERS = {
    "$recycle.bin",
    "recycler",
    "system volume information",
    "lost+found",
    "__macosx",
    "@eadir",
    "@recycle",
    "#recycle",
    "#snapshot",
}


class OutOfReachError(BadFileError):
    """One file's bytes cannot be had. Restoring it, or allowing access, leaves its version as it was."""


def is_hidden_folder(name: str) -> bool:
    """Trash and snapshots hold deleted recordings, and second copies of live ones."""
    return name.startswith(".") or name.lower() in _SYSTEM_FOLDERS


def in_hidden_folder(key: str) -> bool:
    return any(is_hidden_folder(name) for name in key.split("/")[:-1])


@dataclass(frozen=True)
class Entry:
    """One file in one version. A key that ends in `/` is a folder that could not be listed."""

    key: str  # relative to the source; undecodable bytes are surrogate escapes
    size_bytes: int
    version: str  # the ETag, or size and modification time
    problem: str | None = None
    # Its number and time of change, which show a rename between files of one size and modification time.
    inode: str = field(default="", compare=False)


class Source(ABC):
    """A folder or bucket of recordings. Its errors say who is to blame.

    BadFileError: this one file. FileChangedError: the listing, which is out of date. MissingSourceError:
    the source as it was given. UnavailableError: nobody, so wait and try again.
    """

    @abstractmethod
    def check(self) -> None:
        """One quick probe that the source is there and may be listed."""

    @abstractmethod
    def list(self, on_progress: Callable[[], None] = lambda: None) -> Iterator[Entry]:
        """Every file outside hidden and trash folders, in the byte order of the keys.

        `on_progress` is called while the first is awaited, which can take minutes in a large bucket.
        """

    @abstractmethod
    def look_up(self, key: str) -> Entry | None:
        """The file as it is now, or None if it is gone."""

    @abstractmethod
    def open(self, entry: Entry) -> AbstractContextManager[BinaryIO]:
        """A buffered, seekable stream of this version, which transfers only what is read."""

    @abstractmethod
    def fetch(
        self, entry: Entry, spool_dir: Path | None, on_progress: Callable[[], None]
    ) -> AbstractContextManager[ByteSource]:
        """This version, for a decoder. `on_progress` may be called from another thread."""
