"""A file's bytes for a decoder. The later ones may still be on their way."""

import errno
import os
from abc import ABC, abstractmethod
from typing import BinaryIO

from seasift.acoustics.audio.header import disk_fault


class ByteSource(ABC):
    size_bytes: int

    @abstractmethod
    def has(self, n_bytes: int) -> bool:
        """Whether its first `n_bytes` can be read without waiting."""

    @abstractmethod
    def read_at(self, offset: int, n_bytes: int) -> bytes:
        """Read bytes of the header, which is read first and in any order."""

    @abstractmethod
    def read_into(self, room: memoryview, offset: int) -> None:
        """Fill `room` with audio, which is read in order."""

    @abstractmethod
    def descriptor(self, n_bytes: int) -> int:
        """A descriptor of the file, once its first `n_bytes` are there. Not after `read_into`, which may drop bytes."""


class WholeFile(ByteSource):
    def __init__(self, file: BinaryIO) -> None:
        self._descriptor = file.fileno()
        try:
            self.size_bytes = os.fstat(self._descriptor).st_size
        except OSError as error:
            raise disk_fault(error) from error

    def has(self, n_bytes: int) -> bool:
        return True

    def read_at(self, offset: int, n_bytes: int) -> bytes:
        return os.pread(self._descriptor, n_bytes, offset)

    def read_into(self, room: memoryview, offset: int) -> None:
        while room:
            n_bytes = os.preadv(self._descriptor, [room], offset)
            if n_bytes == 0:
                raise OSError(errno.EIO, "the file became shorter")
            room, offset = room[n_bytes:], offset + n_bytes

    def descriptor(self, n_bytes: int) -> int:
        return self._descriptor
