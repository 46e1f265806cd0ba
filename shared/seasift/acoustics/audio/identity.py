"""An identity for a recording that comes from its samples, and so outlasts its name, tags and container.

It costs the read that the header needs anyway. Spot checks, or a FLAC's MD5, tell apart files that only open alike.
"""

import hashlib
from collections.abc import Callable
from dataclasses import replace
from typing import Protocol

import numpy as np

from seasift.acoustics.audio import flac, pcm
from seasift.acoustics.audio.header import Header, parse_header
from seasift.acoustics.audio.layout import SAMPLE_BYTES, FileBytes
from seasift.acoustics.audio.windows import decode_window
from seasift.core.arrays import Float32s
from seasift.core.errors import FileChangedError

# Leads a digest of silence or of a made tone, which different recordings can share.
PLAIN = "~"
UNREADABLE = "~unreadable"  # the spot checks of a file that is cut or damaged

_WINDOW_VALUES = 12_288  # samples times channels; in 32 bits they still fit the first 64 KiB
_WINDOWS_TRIED = (0, 1, 3, 7, 15, 31, 63, 127, 255)  # until one is not plain: the last is 33 s in at 96 kHz
_SPOT_VALUES = 256
_SPOTS = 4  # evenly spread, the last at the very end, which a copy that is still running has not reached
_SKETCH_POINTS = 64
_FLAC_MD5_OFFSET = 26

WindowDecoder = Callable[[FileBytes, int, int], bytes]


class Checksums(Protocol):
    @property
    def spots(self) -> str | None: ...
    @property
    def md5(self) -> str | None: ...


def count_samples(header: Header) -> int | None:
    last = header.segments[-1]
    return None if last.n_samples is None else last.first_sample + last.n_samples


def identify(
    file: FileBytes, header: Header, decode: WindowDecoder = decode_window
) -> tuple[str, bytes | None] | tuple[None, None]:
    """A digest of the first samples that are not plain, and a sketch of them. None if they cannot be decoded."""
    size, n_samples = _WINDOW_VALUES // header.channels, count_samples(header)
    opening = None
    for first in (size * number for number in _WINDOWS_TRIED):
        wanted = size if n_samples is None else min(size, n_samples - first)
        values = _read(file, header, decode, first, wanted)
        if not len(values) or (n_samples is not None and len(values) < wanted * header.channels):
            break
        digest = _digest(values, header.channels, first)
        if not digest.startswith(PLAIN):
            return digest, _sketch(values)
        opening = opening or digest
    return (opening, None) if opening else (None, None)


def confirm_identity(file: FileBytes, identity: str | None, name: str) -> None:
    """Check that a file holds the audio that was listed: files of one size and date can swap names unnoticed."""
    if identity and identify(file, parse_header(file))[0] != identity:
        raise FileChangedError(f"{name} holds other audio than when it was listed.")


def spot_checks(file: FileBytes, header: Header, decode: WindowDecoder = decode_window) -> str | None:
    """A digest of a few samples from all over the file."""
    if (n_samples := count_samples(header)) is None:
        return None
    size = min(n_samples, max(1, _SPOT_VALUES // header.channels))
    ends = (max(size, n_samples * number // _SPOTS) for number in range(1, _SPOTS + 1))
    values = np.concatenate([_read(file, header, decode, end - size, size) for end in ends])
    return _digest(values, header.channels, 0) if len(values) == _SPOTS * size * header.channels else UNREADABLE


def flac_md5(file: FileBytes, header: Header) -> str | None:
    """The MD5 of all a FLAC's samples, as its encoder noted it."""
    md5 = file.some(flac.skip_id3(file) + _FLAC_MD5_OFFSET, 16) if header.container == "flac" else b""
    return md5.hex() if any(md5) else None


def checks_conflict(one: Checksums, other: Checksums) -> bool:
    if one.md5 and other.md5:
        return one.md5 != other.md5
    return bool(one.spots and other.spots and one.spots != other.spots)


def sound_alike(one: bytes | None, other: bytes | None) -> bool:
    """Whether two sketches are of one sound, at whatever gain, depth and dither."""
    if not (one and other):
        return False
    first, second = (np.diff(np.frombuffer(each, "<f4").astype(float)) for each in (one, other))
    return bool(first @ second > 0.95 * np.linalg.norm(first) * np.linalg.norm(second))


def _read(file: FileBytes, header: Header, decode: WindowDecoder, first: int, n_samples: int) -> Float32s:
    """Interleaved, at full scale 1.0. Fewer if the file ends, or cannot be decoded there."""
    if n_samples <= 0:
        return np.empty(0, np.float32)
    if not (where := header.uncompressed):
        return np.frombuffer(decode(file, first, n_samples), np.float32)
    width = SAMPLE_BYTES[header.encoding]
    data = file.some(where.offset_bytes + first * header.channels * width, n_samples * header.channels * width)
    if len(data) < width:
        return np.empty(0, np.float32)
    return pcm.decode(data, replace(header, channels=1), 1)


def _digest(values: Float32s, channels: int, first: int) -> str:
    data = values.astype("<f4").tobytes()
    # Real sound never repeats itself.
    is_plain = len(data) < 2048 or data.find(data[-512:]) < len(data) - 512
    return PLAIN * is_plain + hashlib.sha256(b"%d:%d:%s" % (channels, first, data)).hexdigest()[:32]


def _sketch(values: Float32s) -> bytes:
    return np.array([part.mean() for part in np.array_split(values, _SKETCH_POINTS)], "<f4").tobytes()
