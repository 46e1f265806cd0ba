"""The chunks of WAV and AIFF files, and how far the audio really runs when its declared size is wrong."""

import re
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from seasift.acoustics.audio.layout import MAX_CHUNKS, FileBytes

WRAP_BYTES = 2**32
# Written by programs that stream a file and cannot go back to fill in its size.
PLACEHOLDER_SIZES = (0xFFFFFFFF, 0x7FFFFFFF, 0x7FFFF000)
# Zeros that fill up a card's last cluster are not audio.
MAX_PADDING_BYTES = 128 * 1024
TAIL_BYTES = 16 * 1024

_PRINTABLE_NAME = re.compile(rb"[ -~]{4}")
_METADATA_NAME = re.compile(
    rb"LIST|list|JUNK|junk|PAD |FLLR|id3 |ID3 |bext|iXML|axml|_PMX|cue |smpl|PEAK|guan|wamd|fmt |fact"
    rb"|COMM|COMT|MARK|INST|NAME|AUTH|ANNO|APPL"
)


@dataclass(frozen=True)
class Chunk:
    name: bytes
    offset: int  # of its content
    size: int  # as declared


@dataclass(frozen=True)
class ChunkStyle:
    """How a container frames its chunks."""

    head: struct.Struct
    alignment: int = 2
    size_counts_head: bool = False

    def aligned(self, offset: int) -> int:
        return offset + -offset % self.alignment

    def walk(self, file: FileBytes, offset: int) -> Iterator[Chunk]:
        """The chunks from `offset` on, until something that is not one."""
        for _ in range(MAX_CHUNKS):
            head = file.some(offset, self.head.size)
            if len(head) < self.head.size:
                return
            name, size = self.head.unpack(head)
            size -= self.head.size if self.size_counts_head else 0
            if size < 0 or not _PRINTABLE_NAME.fullmatch(name):
                return
            yield Chunk(name, offset + self.head.size, size)
            offset = self.after(file, offset + self.head.size + size)

    def after(self, file: FileBytes, end: int) -> int:
        """Where the next chunk begins. Some writers leave out the pad byte after an odd size."""
        if end != self.aligned(end) and _METADATA_NAME.fullmatch(file.some(end, 4)):
            return end
        return self.aligned(end)


LITTLE = ChunkStyle(struct.Struct("<4sI"))
BIG = ChunkStyle(struct.Struct(">4sI"))
WAVE64 = ChunkStyle(struct.Struct("<4s12xQ"), alignment=8, size_counts_head=True)


def audio_extent(file: FileBytes, style: ChunkStyle, offset: int, declared: int) -> tuple[int, str | None]:
    """Return the bytes of audio that begin at `offset`, and a flag if that is not the declared size.

    A recorder that loses power leaves a size of zero, or the one from its last update, so the declared size
    is believed only when what follows it is not more audio.
    """
    present = max(0, file.size_bytes - offset)
    if declared > present and declared not in PLACEHOLDER_SIZES:
        return present, "truncated"
    if declared <= present:
        if file.some(style.aligned(offset + declared), 4) in (b"RIFF", b"RF64", b"FORM", b"data"):
            return declared, "extra_data"  # a second recording, whose time nothing tells
        if _ends_audio(file, style, offset + declared):
            return declared, None
        unwrapped = present - (present - declared) % WRAP_BYTES
        if unwrapped > declared and _ends_audio(file, style, offset + unwrapped):
            return unwrapped, "wrapped_size"
    return _start_of_trailing_metadata(file, style, offset) - offset, "unfinished"


def _ends_audio(file: FileBytes, style: ChunkStyle, end: int) -> bool:
    left = file.size_bytes - end
    if left < style.head.size:
        return True
    following = style.after(file, end)
    name = file.some(following, 4)
    if _METADATA_NAME.fullmatch(name) or name in (b"ID3\2", b"ID3\3", b"ID3\4"):
        return True
    if left == 128 and file.some(end, 3) == b"TAG":
        return True
    if _chunks_fill_the_rest(file, style, following):
        return True
    return left <= MAX_PADDING_BYTES and not any(file.some(end, 64)) and not any(file.some(end, left))


def _chunks_fill_the_rest(file: FileBytes, style: ChunkStyle, offset: int) -> bool:
    """Loud audio can spell a chunk's name by chance, but not sizes that add up to the file's end."""
    return any(0 <= file.size_bytes - chunk.offset - chunk.size < style.head.size for chunk in style.walk(file, offset))


def _start_of_trailing_metadata(file: FileBytes, style: ChunkStyle, audio_offset: int) -> int:
    """Tags after audio of unknown size would otherwise sound like a loud click."""
    tail_offset = max(audio_offset, file.size_bytes - TAIL_BYTES)
    for match in islice(_METADATA_NAME.finditer(file.some(tail_offset, TAIL_BYTES)), 16):
        if _chunks_fill_the_rest(file, style, tail_offset + match.start()):
            return tail_offset + match.start()
    return max(audio_offset, file.size_bytes)
