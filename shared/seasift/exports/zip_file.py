"""A zip as a stream, in the layout of PKWARE's APPNOTE.

A zip ends with a directory of all its members. `zipfile` and the streaming libraries hold that in memory, up to 1 kB
for each of what can be millions; here it waits in a temporary file.
"""

import hashlib
import struct
import tempfile
import zlib
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import ExitStack

from seasift.exports.streams import chunks_of, gathered

Member = tuple[str, Iterable[bytes]]

_MAX_PLAIN_BYTES = 2**31 - 1  # past this, numbers go into ZIP64 fields: some readers take the plain ones as signed
_LONGEST_NAME_BYTES = 255  # of a file or folder, on the usual disks
_SEE_ZIP64, _SEE_ZIP64_COUNT = 0xFFFF_FFFF, 0xFFFF
_VERSION = 45  # 4.5, which brought ZIP64
_MADE_ON_UNIX = 3 << 8 | _VERSION
_UTF8_WITH_SIZES_AFTER = 0x0808
_FIRST_DAY = 0x21  # 1980-01-01 for every member, so that the same results give the same bytes
_HOW_STORED = struct.pack("<5H", _VERSION, _UTF8_WITH_SIZES_AFTER, zlib.DEFLATED, 0, _FIRST_DAY)
_ORDINARY_FILE = 0o100644 << 16


def zipped(members: Iterable[Member]) -> Iterator[bytes]:
    """If `members` raises, the directory is never written, and what has gone out cannot pass for a whole zip."""
    return gathered(_records(members))


def _records(members: Iterable[Member]) -> Iterator[bytes]:
    n_members = offset = 0
    with tempfile.TemporaryFile() as directory, ExitStack() as stack:
        if isinstance(members, Generator):
            stack.callback(members.close)  # or an error's traceback would keep its temporary files
        for name, parts in members:
            for record in _member(_inside(name).encode(), parts, offset, directory.write):
                offset += len(record)
                yield record
            n_members += 1
        directory_bytes = directory.tell()
        yield from chunks_of(directory)
    yield _end(n_members, directory_bytes, offset)


def _member(name: bytes, parts: Iterable[bytes], offset: int, enter: Callable[[bytes], object]) -> Iterator[bytes]:
    """Its size is not known beforehand, so its header always allows for ZIP64."""
    extra = _zip64_field(0, 0)
    header = struct.pack("<3I2H", 0, _SEE_ZIP64, _SEE_ZIP64, len(name), len(extra))
    yield b"PK\3\4" + _HOW_STORED + header + name + extra
    deflater = zlib.compressobj(level=1, wbits=-zlib.MAX_WBITS)
    crc = plain_bytes = packed_bytes = 0
    for part in parts:
        packed = deflater.compress(part)
        crc, plain_bytes, packed_bytes = zlib.crc32(part, crc), plain_bytes + len(part), packed_bytes + len(packed)
        yield packed
    packed = deflater.flush()
    packed_bytes += len(packed)
    yield packed + b"PK\7\x08" + struct.pack("<I2Q", crc, packed_bytes, plain_bytes)
    enter(_directory_entry(name, crc, plain_bytes, packed_bytes, offset))


def _directory_entry(name: bytes, crc: int, plain_bytes: int, packed_bytes: int, offset: int) -> bytes:
    extra = b""
    if max(plain_bytes, packed_bytes, offset) > _MAX_PLAIN_BYTES:
        extra = _zip64_field(plain_bytes, packed_bytes, offset)
        plain_bytes = packed_bytes = offset = _SEE_ZIP64
    sizes = struct.pack("<3I2H", crc, packed_bytes, plain_bytes, len(name), len(extra))
    place = struct.pack("<6x2I", _ORDINARY_FILE, offset)
    return b"PK\1\2" + struct.pack("<H", _MADE_ON_UNIX) + _HOW_STORED + sizes + place + name + extra


def _zip64_field(*numbers: int) -> bytes:
    return struct.pack(f"<2H{len(numbers)}Q", 1, 8 * len(numbers), *numbers)


def _end(n_members: int, directory_bytes: int, offset: int) -> bytes:
    totals, zip64 = (n_members, n_members, directory_bytes, offset), b""
    if n_members >= _SEE_ZIP64_COUNT or max(directory_bytes, offset) > _MAX_PLAIN_BYTES:
        record = struct.pack("<2H8x4Q", _MADE_ON_UNIX, _VERSION, *totals)
        locator = b"PK\6\7" + struct.pack("<4xQI", offset + directory_bytes, 1)
        zip64 = b"PK\6\6" + struct.pack("<Q", len(record)) + record + locator
        totals = (_SEE_ZIP64_COUNT, _SEE_ZIP64_COUNT, _SEE_ZIP64, _SEE_ZIP64)
    return zip64 + b"PK\5\6" + struct.pack("<4x2H2I2x", *totals)


def _inside(name: str) -> str:
    """An S3 key can hold `..` or a backslash, which must not lead out of the folder that it is unpacked in."""
    parts = name.replace("\\", "_").split("/")  # not pathlib, which interns every name
    return "/".join("__" if part == ".." else _fitted(part) for part in parts if part not in {"", "."})


def _fitted(name: str) -> str:
    """A name too long to unpack keeps both its ends, around a digest that tells it from its like."""
    if len(whole := name.encode()) <= _LONGEST_NAME_BYTES:
        return name
    return b"~".join([whole[:120], hashlib.sha256(whole).hexdigest()[:12].encode(), whole[-120:]]).decode(
        errors="ignore"
    )
