"""A download that is read as it arrives. Only compressed audio is put on disk, since its decoder may seek."""

import os
import shutil
import tempfile
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterator
from contextlib import AbstractContextManager, closing, suppress
from pathlib import Path
from queue import Empty, Queue
from typing import BinaryIO

from seasift.acoustics.audio.byte_source import ByteSource
from seasift.core.errors import UnavailableError

# Enough audio for the scoring to hide a slow request.
_PIECES_AHEAD = 16
_HEAD_BYTES = 2**23  # what a header holds further in than this is asked for apart


class Download(ByteSource, AbstractContextManager["Download"]):
    def __init__(
        self, pieces: Generator[bytes], size_bytes: int, spool: Path | None, read_remote: Callable[[int, int], bytes]
    ) -> None:
        self.size_bytes, self._read_remote = size_bytes, read_remote
        self._spool = spool or Path(tempfile.gettempdir())
        self._file: BinaryIO | None = None
        self._n_spooled = 0
        self._queue: Queue[bytes | BaseException | None] = Queue(_PIECES_AHEAD)
        self._n_arrived, self._abandoned = 0, False
        self._buffer, self._buffer_offset = memoryview(b""), 0
        self._rest = self._take()
        threading.Thread(target=self._receive, args=(pieces,), daemon=True).start()

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        """Waits for the last piece, so that an error at the very end still counts."""
        try:
            if kind is None:
                deque(self._rest, maxlen=0)
        finally:
            self._abandoned = True
            with suppress(Empty):
                while True:
                    self._queue.get_nowait()
            if self._file:
                self._file.close()

    def has(self, n_bytes: int) -> bool:
        return self._n_arrived >= n_bytes

    def read_at(self, offset: int, n_bytes: int) -> bytes:
        end = min(offset + n_bytes, self.size_bytes)
        if self._file or self._buffer_offset or end > _HEAD_BYTES:
            return self._read_remote(offset, n_bytes)
        while len(self._buffer) < end:
            self._buffer = memoryview(b"".join([self._buffer, next(self._rest)]))
        return bytes(self._buffer[offset:end])

    def read_into(self, room: memoryview, offset: int) -> None:
        if offset < self._buffer_offset:
            room[:] = self._read_remote(offset, len(room))
            return
        while room:
            passed = min(offset - self._buffer_offset, len(self._buffer))
            self._buffer, self._buffer_offset = self._buffer[passed:], self._buffer_offset + passed
            if not self._buffer:
                self._buffer = memoryview(next(self._rest))
                continue
            n_bytes = min(len(room), len(self._buffer))
            room[:n_bytes] = self._buffer[:n_bytes]
            room, offset = room[n_bytes:], offset + n_bytes

    def descriptor(self, n_bytes: int) -> int:
        try:
            if self._file is None:
                assert not self._buffer_offset, "its start has been read and dropped"
                self._file = self._open_spool()
                self._append(self._file, self._buffer)
            while self._n_spooled < min(n_bytes, self.size_bytes):
                self._append(self._file, next(self._rest))
        except OSError as error:
            raise UnavailableError(
                f"The spool folder {self._spool} is full or cannot be written ({error.strerror})."
            ) from error
        return self._file.fileno()

    def _open_spool(self) -> BinaryIO:
        self._spool.mkdir(parents=True, exist_ok=True)
        if (free_bytes := shutil.disk_usage(self._spool).free) < self.size_bytes:
            raise UnavailableError(
                f"The spool folder {self._spool} is full: a file of {self.size_bytes / 1e6:,.0f} MB does not "
                f"fit in the {free_bytes / 1e6:,.0f} MB that are free."
            )
        # It has no name, so its space is freed however the process ends.
        return tempfile.TemporaryFile(dir=self._spool, buffering=0)

    def _append(self, file: BinaryIO, piece: bytes | memoryview) -> None:
        """It leaves the descriptor's position alone, since that is the decoder's."""
        rest = memoryview(piece)
        while rest:
            n_written = os.pwrite(file.fileno(), rest, self._n_spooled)
            rest, self._n_spooled = rest[n_written:], self._n_spooled + n_written

    def _take(self) -> Iterator[bytes]:
        while (piece := self._queue.get()) is not None:
            if isinstance(piece, BaseException):
                raise piece
            yield piece

    def _receive(self, pieces: Generator[bytes]) -> None:
        try:
            with closing(pieces):
                for piece in pieces:
                    if self._abandoned:
                        return
                    self._queue.put(piece)
                    self._n_arrived += len(piece)
            self._queue.put(None)
        except BaseException as error:
            self._queue.put(error)
