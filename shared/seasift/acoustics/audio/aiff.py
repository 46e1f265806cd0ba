"""The headers of AIFF and AIFC files."""

import struct

from seasift.acoustics.audio.chunks import BIG, audio_extent
from seasift.acoustics.audio.layout import SAMPLE_BYTES, ByteOrder, FileBytes, Layout, Uncompressed, integer_encoding
from seasift.core.errors import BadFileError

MAGIC = b"FORM"

_BIG_INTEGERS = (b"none", b"twos", b"in24", b"in32")
_LITTLE_INTEGERS = (b"sowt", b"42ni", b"42n1", b"23ni")
_OTHER_ENCODINGS = {
    b"raw ": "PCM_U8",
    b"fl32": "FLOAT",
    b"fl64": "DOUBLE",
    b"ulaw": "ULAW",
    b"alaw": "ALAW",
    b"ima4": "IMA_ADPCM",
    b"gsm ": "GSM610",
    b"dwvw": "DWVW",
}
_PACKET_BYTES_AND_SAMPLES = {"IMA_ADPCM": (34, 64), "GSM610": (33, 160)}


def parse(file: FileBytes) -> Layout:
    form = file.exactly(8, 4)
    if form not in (b"AIFF", b"AIFC"):
        raise BadFileError("its header does not declare it to be AIFF audio")
    common = sound = None
    for chunk in BIG.walk(file, 12):
        if chunk.name == b"COMM":
            common = chunk
        elif chunk.name == b"SSND":
            sound = chunk
        if common and sound:
            break
    else:
        raise BadFileError("it holds no audio: its header is cut or damaged and leads to no sound chunk")

    channels, counted, bits, exponent, mantissa = struct.unpack(">HIHHQ", file.exactly(common.offset, 18))
    if channels == 0:
        raise BadFileError("its header is damaged: it states no channels")
    compression = file.exactly(common.offset + 18, 4).lower() if common.size >= 22 else b"none"
    encoding = _encoding(compression if form == b"AIFC" else b"none", bits)
    layout = Layout("aiff", _rate_hz(exponent, mantissa), channels, encoding, n_samples=None)

    lead_in = 8 + struct.unpack(">I", file.exactly(sound.offset, 4))[0]
    offset = sound.offset + lead_in
    n_bytes, size_flag = audio_extent(file, BIG, offset, max(0, sound.size - lead_in))
    layout.flags += [size_flag] if size_flag else []
    if width := SAMPLE_BYTES.get(encoding):
        order: ByteOrder = "<" if compression in _LITTLE_INTEGERS else ">"
        layout.uncompressed = Uncompressed(offset, order)
        layout.n_samples = n_bytes // (width * channels)
        if n_bytes == counted * width * channels + 1:  # a pad byte counted as sound
            layout.n_samples = counted
    elif encoding in _PACKET_BYTES_AND_SAMPLES:
        packet_bytes, layout.packet_samples = _PACKET_BYTES_AND_SAMPLES[encoding]
        layout.n_samples = n_bytes // (packet_bytes * channels) * layout.packet_samples
        if encoding == "GSM610" and counted:
            layout.n_samples = min(layout.n_samples, counted)
    elif size_flag:
        raise BadFileError("it is cut, and where the sound ends in its compressed data cannot be told")
    else:
        layout.n_samples = counted
    return layout


def _rate_hz(exponent: int, mantissa: int) -> int:
    """The rate is an 80-bit float. Zero stands for one that is negative or absurd."""
    power = exponent - 16383
    return round(mantissa * 2.0 ** (power - 63)) if 0 <= power < 32 else 0


def _encoding(compression: bytes, bits: int) -> str:
    if compression in _BIG_INTEGERS + _LITTLE_INTEGERS:
        return integer_encoding(bits, signed_bytes=True)
    if compression in _OTHER_ENCODINGS:
        return _OTHER_ENCODINGS[compression]
    raise BadFileError(f"its compression {str(compression)[1:]} cannot be read; convert it to WAV or FLAC")
