"""A source that is a folder on a local or mounted disk."""

import errno
import os
import stat
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from seasift.acoustics.audio.byte_source import ByteSource, WholeFile
from seasift.core.errors import BadFileError, FileChangedError, MissingSourceError, SeasiftError, UnavailableError
from seasift.core.text import printable
from seasift.inputs.archive.location import contains
from seasift.inputs.archive.sources import (
    READ_AHEAD_BYTES,
    Entry,
    OutOfReachError,
    Source,
    in_hidden_folder,
    is_hidden_folder,
)

MAX_DEPTH = 64

_GONE = (errno.ENOENT, errno.ENOTDIR)
# Faults of one file or folder. Any other is taken for a fault of the disk.
_UNREADABLE = (errno.EACCES, errno.EPERM, errno.ELOOP, errno.ENAMETOOLONG)
_OUTSIDE_ROOTS = "it is a symbolic link that leads outside SEASIFT_ROOTS"
_NOT_A_FILE = "it is a pipe, socket or device, not a file"


class FolderSource(Source):
    def __init__(self, folder: str, roots: Sequence[str] | None) -> None:
        self.folder = folder
        self._roots = roots

    def check(self) -> None:
        try:
            os.scandir(self.folder).close()
        except FileNotFoundError:
            raise MissingSourceError(
                f"The folder {self.folder} does not exist. Check its name, and that its drive is mounted."
            ) from None
        except NotADirectoryError:
            raise MissingSourceError(f"{self.folder} is not a folder. Give the one that holds it.") from None
        except OSError as error:
            raise self.unavailable("", error) from error

    def list(self, on_progress: Callable[[], None] = lambda: None) -> Iterator[Entry]:
        self.check()
        yield from _Walk(self).entries(self.folder, "")

    def look_up(self, key: str) -> Entry | None:
        try:
            return _entry(key, Path(self.folder, key).stat())
        except OSError as error:
            fault = self.classify_error(key, error)
            if isinstance(fault, FileChangedError):
                return None
            raise fault from error

    @contextmanager
    def open(self, entry: Entry) -> Iterator[BinaryIO]:
        try:
            descriptor = self._open_descriptor(entry)
        except OSError as error:
            raise self.classify_error(entry.key, error) from error
        with os.fdopen(descriptor, "rb", buffering=READ_AHEAD_BYTES) as file:
            if _entry(entry.key, os.fstat(descriptor)).version != entry.version:
                raise _changed(entry.key)
            try:
                yield file
            except BadFileError:
                self._check_version(entry)  # a file that is being rewritten only looks damaged
                raise
            except UnavailableError as error:
                self._check_version(entry)
                if isinstance(error.__cause__, OSError) and error.__cause__.errno == errno.EIO:
                    raise self.unavailable(entry.key, error.__cause__) from error  # to name the file
                raise
            self._check_version(entry)

    @contextmanager
    def fetch(self, entry: Entry, spool_dir: Path | None, on_progress: Callable[[], None]) -> Iterator[ByteSource]:
        with self.open(entry) as file:
            on_progress()
            yield WholeFile(file)

    def allows(self, real_path: str) -> bool:
        return self._roots is None or any(contains(root, real_path) for root in self._roots)

    def classify_error(self, key: str, error: OSError) -> SeasiftError:
        if error.errno in _UNREADABLE and os.access(self.folder, os.R_OK | os.X_OK):
            return OutOfReachError(f"it cannot be read: {error.strerror}")
        if error.errno not in _GONE:
            return self.unavailable(key, error)
        if self._looks_unplugged():
            return UnavailableError(
                f"The folder {self.folder} is now missing or empty. Is its drive plugged in and mounted?"
            )
        return _changed(key)

    def unavailable(self, key: str, error: OSError) -> UnavailableError:
        path = printable(str(Path(self.folder, key)))
        return UnavailableError(f"{path} cannot be read ({error.strerror}). Check the drive and its access.")

    def _looks_unplugged(self) -> bool:
        try:
            with os.scandir(self.folder) as children:
                return next(children, None) is None
        except OSError:
            return True

    def _check_version(self, entry: Entry) -> None:
        now = self.look_up(entry.key)
        if now is None or now.version != entry.version:
            raise _changed(entry.key)

    def _open_descriptor(self, entry: Entry) -> int:
        path = Path(os.path.realpath(Path(self.folder, entry.key)))
        if not self.allows(str(path)):
            raise OutOfReachError(_OUTSIDE_ROOTS)
        if not stat.S_ISREG(path.stat().st_mode):
            raise BadFileError(entry.problem or _NOT_A_FILE)
        # Step by step and through no link, so that one put in place since the check leads nowhere.
        passing = getattr(os, "O_PATH", os.O_RDONLY) | os.O_DIRECTORY | os.O_NOFOLLOW
        parent = os.open("/", passing)
        try:
            for name in path.parts[1:-1]:
                child = os.open(name, passing, dir_fd=parent)
                os.close(parent)
                parent = child
            return os.open(path.name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=parent)
        finally:
            os.close(parent)


class _Walk:
    """One listing. It remembers only where links led, which is enough to give each real file once."""

    def __init__(self, source: FolderSource) -> None:
        self._source = source
        self._trees = {source.folder}
        self._linked_files: set[str] = set()

    def entries(self, folder: str, prefix: str) -> Iterator[Entry]:
        if prefix.count("/") > MAX_DEPTH:
            yield Entry(prefix, 0, "", f"this folder is nested deeper than the limit of {MAX_DEPTH}")
            return
        try:
            with os.scandir(folder) as children:
                names = sorted((_listed_name(child) for child in children), key=os.fsencode)
        except OSError as error:
            yield from self._unreadable(prefix, error)
            return
        for name in names:
            if not (name.endswith("/") and is_hidden_folder(name[:-1])):
                try:
                    yield from self._child(Path(folder, name), prefix + name)
                except OSError as error:
                    yield from self._unreadable(prefix + name, error)

    def _child(self, path: Path, key: str) -> Iterator[Entry]:
        status = path.lstat()
        if stat.S_ISLNK(status.st_mode):
            yield from self._link(path, key)
        elif str(path) in self._trees or str(path) in self._linked_files:
            return
        elif key.endswith("/"):
            yield from self.entries(str(path), key)
        else:
            yield _entry(key, status)

    def _link(self, link: Path, key: str) -> Iterator[Entry]:
        target = os.path.realpath(link)
        if not self._source.allows(target):
            yield Entry(key, 0, "", _OUTSIDE_ROOTS)
        elif not link.exists():
            # Without a suffix it probably led to a folder, on a drive that is not mounted.
            key = key if link.suffix else key.rstrip("/") + "/"
            yield Entry(key, 0, "", "it is a symbolic link that leads nowhere")
        elif key.endswith("/"):
            # A link to a folder above would loop, and draw in the neighbouring deployments.
            if not self._is_listed(target + "/") and not contains(target, str(link)):
                self._trees.add(target)
                yield from self.entries(target, key)
        elif target not in self._linked_files and not (
            self._is_listed(target) and Path(target).suffix.lower() == link.suffix.lower()
        ):
            self._linked_files.add(target)
            yield _entry(key, link.stat())

    def _is_listed(self, path: str) -> bool:
        """Whether this walk comes to the path anyway, under its own name."""
        return any(contains(tree, path) and not in_hidden_folder(path[len(tree) :]) for tree in self._trees)

    def _unreadable(self, key: str, error: OSError) -> Iterator[Entry]:
        fault = self._source.classify_error(key, error)
        if isinstance(fault, BadFileError):
            yield Entry(key, 0, "", str(fault))
        elif not isinstance(fault, FileChangedError):
            raise fault from error


def _listed_name(child: os.DirEntry[str]) -> str:
    """With a final slash if it is a folder."""
    with suppress(OSError):  # a link that cannot be followed is reported in its turn
        if child.is_dir():
            return child.name + "/"
    return child.name


def _entry(key: str, status: os.stat_result) -> Entry:
    if not stat.S_ISREG(status.st_mode):
        return Entry(key, 0, "", _NOT_A_FILE)
    inode = f"{status.st_ino}-{status.st_ctime_ns}"
    return Entry(key, status.st_size, f"{status.st_size}-{status.st_mtime_ns}", inode=inode)


def _changed(key: str) -> FileChangedError:
    return FileChangedError(f"{printable(key)} was changed or removed after it was listed.")
