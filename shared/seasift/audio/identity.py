"""An identity for a recording that comes from its samples, and so outlasts its name, tags and container.

It costs the read that the header needs anyway. A checksum backs it, to tell apart files that only open alike.
"""

import hashlib
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from seasift.audio import flac, pcm
from seasift.audio.header import Header, parse_header
from seasift.audio.layout import MAX_METADATA_BYTES, SAMPLE_BYTES, FileBytes, Uncompressed
from seasift.audio.opening import decode_opening
from seasift.errors import FileChangedError

# Leads a digest of silence or of a made tone, which different recordings can share.
PLAIN = "~"

_OPENING_VALUES = 12_288  # samples times channels; in 32 bits they still fit the first 64 KiB
_FIRST_READ_BYTES = 64 * 1024
_SPOT_VALUES = 256
_SPOTS = 4  # evenly spread, the last at the very end, which a copy that is still running has not reached
_FLAC_MD5_OFFSET = 26

OpeningDecoder = Callable[[bytes, int], bytes]


def count_samples(header: Header) -> int | None:
    last = header.segments[-1]
    return None if last.n_samples is None else last.first_sample + last.n_samples


def identify(file: FileBytes, header: Header, decode: OpeningDecoder = decode_opening) -> str | None:
    """A digest of the opening samples of all channels. None if they cannot be decoded."""
    n_samples = min(_OPENING_VALUES // header.channels, count_samples(header) or _OPENING_VALUES)
    if header.uncompressed:
        values = _read_values(file, header, header.uncompressed, 0, n_samples * header.channels)
    else:
        n_bytes = _FIRST_READ_BYTES
        while True:
            values = np.frombuffer(decode(file.some(0, n_bytes), n_samples), np.float32)
            if len(values) == n_samples * header.channels or n_bytes >= min(file.size_bytes, MAX_METADATA_BYTES):
                break
            n_bytes *= 4
        if header.duration_s is not None and len(values) < n_samples * header.channels:
            return None
    return _digest(values, header.channels) if len(values) else None


def confirm_identity(file: FileBytes, identity: str | None, name: str) -> None:
    """Files of one size and modification time can swap names without a trace in their versions."""
    if identity and identify(file, parse_header(file)) != identity:
        raise FileChangedError(f"{name} holds other audio than when it was listed.")


def checksum(file: FileBytes, header: Header) -> str | None:
    """`KIND:DIGEST` of more than the opening: a FLAC's own MD5 of all its audio, or else spot checks."""
    if header.container == "flac":
        md5 = file.some(flac.skip_id3(file) + _FLAC_MD5_OFFSET, 16)
        return f"md5:{md5.hex()}" if any(md5) else None
    if not header.uncompressed:
        return None
    n_values = (count_samples(header) or 0) * header.channels
    ends = (n_values * number // _SPOTS for number in range(1, _SPOTS + 1))
    spots = [
        _read_values(file, header, header.uncompressed, max(0, end - _SPOT_VALUES), min(end, _SPOT_VALUES))
        for end in ends
    ]
    return f"spots:{_digest(np.concatenate(spots), header.channels)}"


def checksums_conflict(one: str | None, other: str | None) -> bool:
    """Only those of one kind can."""
    return bool(one and other and one != other and one.partition(":")[0] == other.partition(":")[0])


def _read_values(
    file: FileBytes, header: Header, where: Uncompressed, first: int, n_values: int
) -> NDArray[np.float32]:
    """Interleaved, at full scale 1.0."""
    width, margin = SAMPLE_BYTES[header.encoding], bytes(pcm.MARGIN_BYTES)
    data = file.some(where.offset_bytes + first * width, n_values * width)
    if len(data) < width:
        return np.empty(0, np.float32)
    buffer = bytearray(margin + data + margin)
    return pcm.to_mono(
        buffer, len(data) // width, encoding=header.encoding, order=where.byte_order, channels=1, channel=1
    )


def _digest(values: NDArray[np.float32], channels: int) -> str:
    data = values.astype("<f4").tobytes()
    # Real sound never repeats itself.
    is_plain = len(data) < 2048 or data.find(data[-512:]) < len(data) - 512
    return PLAIN * is_plain + hashlib.sha256(b"%d:%s" % (channels, data)).hexdigest()[:32]
