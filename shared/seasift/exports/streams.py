"""Turn what a library writes to a file into a stream of bytes, so that an export holds little at a time."""

import io
from typing import Any


class Outlet(io.RawIOBase):
    """A file that cannot seek, and gives up what has been written to it."""

    def __init__(self) -> None:
        self.pending = bytearray()

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        self.pending += data
        return len(data)

    def drain(self) -> bytes:
        data, self.pending = bytes(self.pending), bytearray()
        return data
