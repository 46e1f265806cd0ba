"""A real file for a decoder, whose later bytes may still be on their way."""

import os
from typing import BinaryIO

from seasift.audio.header import disk_fault


class Arriving:
    """By itself, a file that is all there."""

    def __init__(self, file: BinaryIO) -> None:
        self.file = file
        try:
            self.size_bytes = os.fstat(file.fileno()).st_size
        except OSError as error:
            raise disk_fault(error) from error

    def has(self, n_bytes: int) -> bool:
        return True

    def wait_for(self, n_bytes: int) -> None:
        """Returns when the file holds its first `n_bytes`, and raises if they will never come."""

    def read_at(self, offset: int, n_bytes: int) -> bytes:
        return os.pread(self.file.fileno(), n_bytes, offset)
