"""The metadata blocks of FLAC files, with the WAV chunks that `flac --keep-foreign-metadata` carries over."""

import struct

from seasift.acoustics.audio import wav
from seasift.acoustics.audio.chunks import LITTLE, Chunk
from seasift.acoustics.audio.layout import MAX_CHUNKS, FileBytes, Layout, integer_encoding, tag_text
from seasift.core.errors import BadFileError

MAGIC = b"fLaC"
MAX_COMMENT_BYTES = 64 * 1024

_STREAM_INFO, _APPLICATION, _COMMENTS = 0, 2, 4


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


def parse(file: FileBytes, offset: int) -> Layout:
    offset += len(MAGIC)
    if file.exactly(offset, 1)[0] & 0x7F != _STREAM_INFO:
        raise BadFileError("its FLAC header is damaged: nothing states the sample rate and format")
    layout = _describe(file.exactly(offset + 4, 18))
    foreign = []
    for _ in range(MAX_CHUNKS):
        head = file.exactly(offset, 4)
        kind, size = head[0] & 0x7F, int.from_bytes(head[1:])
        offset += 4
        if kind == _APPLICATION and size >= 12 and file.exactly(offset, 4) == b"riff":
            foreign.append(Chunk(file.exactly(offset + 4, 4), offset + 12, size - 12))
        elif kind == _COMMENTS and not layout.tags:
            layout.tags = _comments(file.some(offset, min(size, MAX_COMMENT_BYTES)))
        offset += size
        if head[0] & 0x80:
            break
    else:
        raise BadFileError(f"its FLAC header is damaged: it has over {MAX_CHUNKS} blocks")
    if offset >= file.size_bytes:
        layout.n_samples = 0
    wav.read_notes(file, LITTLE, foreign, layout)
    return layout


def _describe(info: bytes) -> Layout:
    packed = int.from_bytes(info[10:18])
    return Layout(
        "flac",
        rate_hz=packed >> 44,
        channels=(packed >> 41 & 0x7) + 1,
        encoding=integer_encoding((packed >> 36 & 0x1F) + 1, signed_bytes=True),
        n_samples=packed & (2**36 - 1) or None,
        packet_samples=max(16, int.from_bytes(info[2:4])),
    )


def _comments(block: bytes) -> list[tuple[str, str]]:
    tags: list[tuple[str, str]] = []
    offset = 8 + int.from_bytes(block[:4], "little")  # past the encoder's name and the count
    while offset + 4 <= len(block) and len(tags) < MAX_CHUNKS:
        (size,) = struct.unpack_from("<I", block, offset)
        name, _, value = tag_text(block[offset + 4 : offset + 4 + size]).partition("=")
        tags.append((name.upper(), value))
        offset += 4 + size
    return tags
