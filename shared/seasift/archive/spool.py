"""A download into a temporary file, which can be read from its start while the rest is still arriving."""

import os
import shutil
import tempfile
import threading
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from seasift.audio.arriving import Arriving
from seasift.errors import UnavailableError

ReadAt = Callable[[int, int], bytes]


class _Download(Arriving):
    def __init__(self, folder: Path, size_bytes: int, read_remote: ReadAt) -> None:
        try:
            folder.mkdir(parents=True, exist_ok=True)
            if (free_bytes := shutil.disk_usage(folder).free) < size_bytes:
                raise UnavailableError(
                    f"The spool folder {folder} is full: a file of {size_bytes / 1e6:,.0f} MB does not fit "
                    f"in the {free_bytes / 1e6:,.0f} MB that are free."
                )
            # It has no name, so its space is freed however the process ends.
            self.file = tempfile.TemporaryFile(dir=folder, buffering=0)  # noqa: SIM115
        except OSError as error:
            raise _fault(folder, error) from error
        self.size_bytes, self._folder, self._read_remote = size_bytes, folder, read_remote
        self._changed = threading.Condition()
        self._n_arrived, self._ended, self.abandoned = 0, False, False
        self._error: BaseException | None = None

    def has(self, n_bytes: int) -> bool:
        return self._n_arrived >= n_bytes

    def wait_for(self, n_bytes: int) -> None:
        with self._changed:
            self._changed.wait_for(lambda: self._ended or self.has(n_bytes))
        if self._error:
            raise self._error

    def read_at(self, offset: int, n_bytes: int) -> bytes:
        end = min(offset + n_bytes, self.size_bytes)
        # A header's last chunks may lie at the far end of the file.
        if offset > self._n_arrived + 2**23:
            return self._read_remote(offset, n_bytes)
        self.wait_for(end)
        return super().read_at(offset, n_bytes)

    def receive(self, pieces: Generator[bytes], descriptor: int) -> None:
        """It has a descriptor of its own, since it may outlive a reader that gave up."""
        try:
            with closing(pieces):
                for piece in pieces:
                    if self.abandoned:
                        break
                    self._write(descriptor, piece)
        except BaseException as error:
            self._error = error
        finally:
            os.close(descriptor)
            with self._changed:
                self._ended = True
                self._changed.notify_all()

    def _write(self, descriptor: int, piece: bytes) -> None:
        while piece:
            try:
                n_bytes = os.pwrite(descriptor, piece, self._n_arrived)
            except OSError as error:
                raise _fault(self._folder, error) from error
            piece = piece[n_bytes:]
            with self._changed:
                self._n_arrived += n_bytes
                self._changed.notify_all()


@contextmanager
def spooled(pieces: Generator[bytes], size_bytes: int, folder: Path | None, read_remote: ReadAt) -> Iterator[Arriving]:
    """Leaving waits for the last of `pieces`, so that an error at their very end still counts."""
    download = _Download(folder or Path(tempfile.gettempdir()), size_bytes, read_remote)
    with download.file:
        threading.Thread(target=download.receive, args=(pieces, os.dup(download.file.fileno())), daemon=True).start()
        try:
            yield download
            download.wait_for(size_bytes + 1)
        finally:
            download.abandoned = True


def _fault(folder: Path, error: OSError) -> UnavailableError:
    return UnavailableError(f"The spool folder {folder} is full or cannot be written ({error.strerror}).")
