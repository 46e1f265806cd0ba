"""The headers of WAV files: RIFF, big-endian RIFX, and RF64, BW64 and Wave64 for those over 4 GiB."""

import struct

from seasift.acoustics.audio.chunks import BIG, LITTLE, WAVE64, Chunk, ChunkStyle, audio_extent
from seasift.acoustics.audio.layout import (
    SAMPLE_BYTES,
    ByteOrder,
    FileBytes,
    Layout,
    Uncompressed,
    integer_encoding,
    tag_text,
)
from seasift.core.encoding import decode_text
from seasift.core.errors import BadFileError

MAGICS = (b"RIFF", b"RIFX", b"RF64", b"BW64", b"riff")
MAX_LIST_BYTES = 64 * 1024

_INTEGER, _FLOAT, _EXTENSIBLE = 0x0001, 0x0003, 0xFFFE
_OTHER_ENCODINGS = {
    0x0002: "MS_ADPCM",
    0x0006: "ALAW",
    0x0007: "ULAW",
    0x0011: "IMA_ADPCM",
    0x0031: "GSM610",
    0x0038: "NMS_ADPCM",
    0x0040: "G721_32",
    0x0055: "MPEG_LAYER_III",
}
_WITH_PACKET_LENGTH = ("MS_ADPCM", "IMA_ADPCM", "GSM610")


def parse(file: FileBytes) -> Layout:
    magic = file.exactly(0, 4)
    order: ByteOrder = ">" if magic == b"RIFX" else "<"
    style, form_offset, first_chunk = (WAVE64, 24, 40) if magic == b"riff" else (BIG if order == ">" else LITTLE, 8, 12)
    if file.exactly(form_offset, 4).upper() != b"WAVE":
        raise BadFileError("its header does not declare it to be WAVE audio")

    chunks = []
    for chunk in style.walk(file, first_chunk):
        chunks.append(chunk)
        if chunk.name == b"data":
            break
    else:
        raise BadFileError("it holds no audio: its header is cut or damaged and leads to no data chunk")

    data = chunks[-1]
    declared, flags = data.size, []
    if magic in (b"RF64", b"BW64"):
        if (ds64 := _first(chunks, b"ds64")) is None:
            flags.append("bad_header")
        else:
            declared = struct.unpack("<Q", file.exactly(ds64.offset + 8, 8))[0]
    n_bytes, size_flag = audio_extent(file, style, data.offset, declared)
    flags += [size_flag] if size_flag else []
    if size_flag != "extra_data":
        chunks += style.walk(file, style.after(file, data.offset + n_bytes))

    fmt = _first(chunks, b"fmt ")
    if fmt is None or fmt.size < 16:
        raise BadFileError("its header is damaged: nothing states the sample rate and format")
    layout = _describe(file.exactly(fmt.offset, min(fmt.size, 40)), order, data.offset, n_bytes)
    layout.flags += flags
    fact = _first(chunks, b"fact")
    if fact and layout.uncompressed is None and layout.n_samples:
        # The last packet is padded; the fact chunk says where in it the sound ends.
        counted = struct.unpack(order + "I", file.exactly(fact.offset, 4))[0]
        if 0 < layout.n_samples - counted < layout.packet_samples:
            layout.n_samples = counted
    read_notes(file, style, chunks, layout)
    return layout


def read_notes(file: FileBytes, style: ChunkStyle, chunks: list[Chunk], layout: Layout) -> None:
    """Add to `layout` the chunks and tags in which recorders write their start time."""
    for name in (b"harp", b"conf"):
        if chunk := _first(chunks, name):
            layout.chunks[name] = file.some(chunk.offset, chunk.size)
    for chunk in [chunk for chunk in chunks if chunk.name == b"LIST"][:4]:
        content = file.some(chunk.offset, min(chunk.size, MAX_LIST_BYTES))
        if content.startswith(b"INFO"):
            layout.tags += _info_tags(content, style)


def _info_tags(content: bytes, style: ChunkStyle) -> list[tuple[str, str]]:
    info = FileBytes(lambda offset, n: content[offset : offset + n], len(content))
    return [(decode_text(tag.name), tag_text(info.some(tag.offset, tag.size))) for tag in style.walk(info, 4)]


def _first(chunks: list[Chunk], name: bytes) -> Chunk | None:
    return next((chunk for chunk in chunks if chunk.name == name), None)


def _describe(fmt: bytes, order: ByteOrder, offset: int, n_bytes: int) -> Layout:
    code, channels, rate_hz, _, packet_bytes, bits = struct.unpack_from(order + "HHIIHH", fmt)
    if code == _EXTENSIBLE and len(fmt) >= 28:
        code = struct.unpack_from(order + "I", fmt, 24)[0]
    if channels == 0:
        raise BadFileError("its header is damaged: it states no channels")
    layout = Layout("wav", rate_hz, channels, _encoding(code, bits), n_samples=None)

    if width := SAMPLE_BYTES.get(layout.encoding):
        if packet_bytes != width * channels:
            if code == _INTEGER and packet_bytes == 4 * channels and bits == 24:
                # Writers differ on which end of the four bytes holds the sample: 48 dB apart.
                raise BadFileError(
                    "its header puts 24-bit samples in 4 bytes without saying how; "
                    "export it again as plain 24-bit or 32-bit WAV"
                )
            layout.flags.append("bad_header")
        layout.n_samples = n_bytes // (width * channels)
        layout.uncompressed = Uncompressed(offset, order)
    elif layout.encoding in _WITH_PACKET_LENGTH and len(fmt) >= 20 and packet_bytes:
        layout.packet_samples = max(1, struct.unpack_from(order + "H", fmt, 18)[0])
        layout.n_samples = n_bytes // packet_bytes * layout.packet_samples
    elif n_bytes == 0:
        layout.n_samples = 0
    return layout


def _encoding(code: int, bits: int) -> str:
    if code == _INTEGER:
        return integer_encoding(bits, signed_bytes=False)
    if code == _FLOAT and bits in (32, 64):
        return "FLOAT" if bits == 32 else "DOUBLE"
    if code in _OTHER_ENCODINGS:
        return _OTHER_ENCODINGS[code]
    raise BadFileError(
        f"its encoding (WAV format {code:#06x}, {bits} bits) cannot be read; convert it to PCM WAV or FLAC"
    )
