"""The metadata blocks of FLAC files, with the WAV chunks that `flac --keep-foreign-metadata` carries over."""

import struct
from collections.abc import Iterator
from typing import NamedTuple

from seasift.acoustics.audio import wav
from seasift.acoustics.audio.chunks import LITTLE, Chunk
from seasift.acoustics.audio.layout import MAX_CHUNKS, FileBytes, Layout, integer_encoding, tag_text
from seasift.core.errors import BadFileError

MAGIC = b"fLaC"
MAX_COMMENT_BYTES = 64 * 1024

_STREAM_INFO, _APPLICATION, _COMMENTS = 0, 2, 4
_IS_LAST = 0x80


class StreamInfo(NamedTuple):
    rate_hz: int
    channels: int
    bits: int
    n_samples: int | None
    min_packet_samples: int
    max_packet_samples: int
    max_packet_bytes: int | None
    bare_header: bytes  # in front of any of the file's packets, it makes a FLAC of them


def skip_id3(file: FileBytes) -> int:
    """The offset after the ID3 tags that some taggers put in front of the file."""
    offset = 0
    for _ in range(4):
        head = file.some(offset, 10)
        if len(head) < 10 or not head.startswith(b"ID3"):
            break
        size = sum((byte & 0x7F) << shift for byte, shift in zip(head[6:], (21, 14, 7, 0), strict=True))
        offset += 10 + size + (10 if head[5] & 0x10 else 0)
    return offset


def parse(file: FileBytes) -> Layout:
    info = stream_info(file)
    layout = Layout(
        "flac",
        rate_hz=info.rate_hz,
        channels=info.channels,
        encoding=integer_encoding(info.bits, signed_bytes=True),
        n_samples=info.n_samples,
    )
    foreign = []
    for kind, offset, size in _blocks(file):
        if kind == _APPLICATION and size >= 12 and file.exactly(offset, 4) == b"riff":
            foreign.append(Chunk(file.exactly(offset + 4, 4), offset + 12, size - 12))
        elif kind == _COMMENTS and not layout.tags:
            layout.tags = _comments(file.some(offset, min(size, MAX_COMMENT_BYTES)))
    if offset + size >= file.size_bytes:
        layout.n_samples = 0
    wav.read_notes(file, LITTLE, foreign, layout)
    return layout


def stream_info(file: FileBytes) -> StreamInfo:
    kind, offset, _ = next(_blocks(file))
    if kind != _STREAM_INFO:
        raise BadFileError("its FLAC header is damaged: nothing states the sample rate and format")
    info = file.exactly(offset, 18)
    packed = int.from_bytes(info[10:18])
    without_length = info[:10] + (packed >> 36 << 36).to_bytes(8) + bytes(16)  # and without the MD5
    return StreamInfo(
        rate_hz=packed >> 44,
        channels=(packed >> 41 & 0x7) + 1,
        bits=(packed >> 36 & 0x1F) + 1,
        n_samples=packed & (2**36 - 1) or None,
        min_packet_samples=int.from_bytes(info[:2]),
        max_packet_samples=int.from_bytes(info[2:4]),
        max_packet_bytes=int.from_bytes(info[7:10]) or None,
        bare_header=MAGIC + bytes([_IS_LAST | _STREAM_INFO]) + len(without_length).to_bytes(3) + without_length,
    )


def audio_offset(file: FileBytes) -> int:
    *_, (_, offset, size) = _blocks(file)
    return offset + size


def _blocks(file: FileBytes) -> Iterator[tuple[int, int, int]]:
    """The kind of each metadata block, and the offset and size of its content."""
    offset = skip_id3(file) + len(MAGIC)
    for _ in range(MAX_CHUNKS):
        head = file.exactly(offset, 4)
        size = int.from_bytes(head[1:])
        yield head[0] & ~_IS_LAST, offset + 4, size
        if head[0] & _IS_LAST:
            return
        offset += 4 + size
    raise BadFileError(f"its FLAC header is damaged: it has over {MAX_CHUNKS} blocks")


def _comments(block: bytes) -> list[tuple[str, str]]:
    tags: list[tuple[str, str]] = []
    offset = 8 + int.from_bytes(block[:4], "little")  # past the encoder's name and the count
    while offset + 4 <= len(block) and len(tags) < MAX_CHUNKS:
        (size,) = struct.unpack_from("<I", block, offset)
        name, _, value = tag_text(block[offset + 4 : offset + 4 + size]).partition("=")
        tags.append((name.upper(), value))
        offset += 4 + size
    return tags
