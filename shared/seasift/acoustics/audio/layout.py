"""What the parser of each container reports, and the bounded reads that it works with."""

import io
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any, BinaryIO, Literal

from seasift.core.encoding import decode_text
from seasift.core.errors import BadFileError

ByteOrder = Literal["<", ">"]

FUTURE_SLACK = timedelta(days=2)  # a stamp in a zone ahead of ours, from a clock that runs fast
MAX_CHUNKS = 256  # real files have under twenty
MAX_METADATA_BYTES = 4 * 2**20  # the longest HARP table possible takes about 3 MiB
_MAX_CACHED_BYTES = 64 * 1024  # of each read

# Encodings in which every sample takes the same room. The names are libsndfile's.
SAMPLE_BYTES = {
    "PCM_U8": 1,
    "PCM_S8": 1,
    "PCM_16": 2,
    "PCM_24": 3,
    "PCM_32": 4,
    "FLOAT": 4,
    "DOUBLE": 8,
    "ULAW": 1,
    "ALAW": 1,
}


@dataclass(frozen=True)
class FileBytes:
    """Random access to a file of known size."""

    read_at: Callable[[int, int], bytes]
    size_bytes: int

    @classmethod
    def of_stream(cls, stream: BinaryIO, size_bytes: int) -> "FileBytes":
        def read_at(offset: int, n_bytes: int) -> bytes:
            stream.seek(offset)
            return stream.read(n_bytes)

        return cls(read_at, size_bytes)

    def some(self, offset: int, n_bytes: int) -> bytes:
        """Up to `n_bytes`: fewer at the end of the file."""
        n_bytes = min(n_bytes, self.size_bytes - offset, MAX_METADATA_BYTES)
        return self.read_at(offset, n_bytes) if n_bytes > 0 else b""

    def exactly(self, offset: int, n_bytes: int) -> bytes:
        data = self.some(offset, n_bytes)
        if len(data) < n_bytes:
            raise BadFileError("the file ends inside its header and holds no audio")
        return data


class RangedReader(io.RawIOBase):
    """A seekable stream over costly reads. It caches the last few, since parsers go to and fro in a file."""

    def __init__(self, file: FileBytes) -> None:
        self._file = file
        self._position = 0
        self._cache: deque[tuple[int, bytes]] = deque(maxlen=4)

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = max(0, offset + (0, self._position, self._file.size_bytes)[whence])
        return self._position

    def readall(self) -> bytes:
        """In one request, where the base class would make one for every 8 kB."""
        return b"".join(iter(lambda: self.read(max(0, self._file.size_bytes - self._position)), b""))

    def readinto(self, buffer: Any) -> int:
        room = memoryview(buffer).cast("B")
        start, end = self._position, min(self._position + len(room), self._file.size_bytes)
        if start >= end:
            return 0
        for offset, cached in self._cache:
            if offset <= start < offset + len(cached):
                data = cached[start - offset : end - offset]
                break
        else:
            data = self._file.read_at(start, end - start)
            self._cache.append((start, data[:_MAX_CACHED_BYTES]))
        room[: len(data)] = data
        self._position += len(data)
        return len(data)


@dataclass(frozen=True)
class Uncompressed:
    """Where interleaved samples of a fixed width begin."""

    offset_bytes: int
    byte_order: ByteOrder


@dataclass
class Layout:
    """What a container says of its audio, before a recorder's notes are applied."""

    container: str
    rate_hz: int
    channels: int
    encoding: str
    n_samples: int | None
    uncompressed: Uncompressed | None = None
    packet_samples: int = 1  # how many samples are compressed together
    flags: list[str] = field(default_factory=list)
    chunks: dict[bytes, bytes] = field(default_factory=dict)  # recorders' own chunks, by name
    tags: list[tuple[str, str]] = field(default_factory=list)


def integer_encoding(bits: int, *, signed_bytes: bool) -> str:
    """Samples are scaled by the whole bytes that hold them: 20 bits are read as 24."""
    if not 1 <= bits <= 32:
        raise BadFileError(f"{bits}-bit integer samples cannot be read; convert it to 16, 24 or 32 bits")
    if bits <= 8:
        return "PCM_S8" if signed_bytes else "PCM_U8"
    return f"PCM_{(bits + 7) // 8 * 8}"


def tag_text(value: bytes) -> str:
    return decode_text(value.partition(b"\0")[0], lossy=True).strip()
