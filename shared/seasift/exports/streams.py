"""Turn files and their writers into streams of bytes, so that an export holds little at a time."""

import io
from collections.abc import Iterable, Iterator
from functools import partial
from typing import IO, Any

_CHUNK_BYTES = 2**16


class Outlet(io.RawIOBase):
    """A file that cannot seek, and gives up what has been written to it."""

    def __init__(self) -> None:
        self._parts: list[bytes] = []
        self._position = 0

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        self._parts.append(bytes(data))
        self._position += len(self._parts[-1])
        return len(self._parts[-1])

    def tell(self) -> int:
        return self._position

    def drain(self) -> bytes:
        data, self._parts = b"".join(self._parts), []
        return data


def chunks_of(file: IO[bytes]) -> Iterator[bytes]:
    file.seek(0)
    return iter(partial(file.read, _CHUNK_BYTES), b"")


def gathered(parts: Iterable[bytes]) -> Iterator[bytes]:
    """Small parts joined into chunks, since the API changes threads for each one that it sends."""
    chunk = bytearray()
    for part in parts:
        chunk += part
        if len(chunk) >= _CHUNK_BYTES:
            yield bytes(chunk)
            chunk.clear()
    yield bytes(chunk)
