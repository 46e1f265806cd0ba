"""WAV headers as other writers and mishaps leave them, built byte by byte. libsndfile writes none of these."""

import struct

import numpy as np
import pytest

from seasift.acoustics.audio.decoding import read_blocks
from seasift.acoustics.audio.header import read_file_header
from seasift.core.errors import BadFileError
from tests.support.audio_files import chunk, write

RATE_HZ = 11_111
# Seven samples of three channels. At 24 bits that is an odd number of bytes, so the chunk is padded.
SAMPLES = (np.arange(21).reshape(7, 3) - 10) / 16
AUDIO = b"".join(int(value * 2**23).to_bytes(3, "little", signed=True) for value in SAMPLES.flat)
DATA = chunk(b"data", AUDIO)
UNKNOWN_SIZE = b"\xff" * 4


def fmt(bits=24, block_bytes=9):
    return chunk(b"fmt ", struct.pack("<HHIIHH", 1, 3, RATE_HZ, RATE_HZ * block_bytes, block_bytes, bits))


def riff(*chunks, magic=b"RIFF", form=b"WAVE"):
    body = form + b"".join(chunks)
    return magic + struct.pack("<I", len(body)) + body


def rf64(n_samples):
    sizes = chunk(b"ds64", struct.pack("<QQQI", 4 + 36 + len(fmt()) + len(DATA), len(AUDIO), n_samples, 0))
    return b"RF64" + UNKNOWN_SIZE + b"WAVE" + sizes + fmt() + b"data" + UNKNOWN_SIZE + DATA[8:]


def big_endian():
    audio = b"".join(AUDIO[at : at + 3][::-1] for at in range(0, len(AUDIO), 3))
    body = b"WAVEfmt " + struct.pack(">IHHIIHH", 16, 1, 3, RATE_HZ, RATE_HZ * 9, 9, 24)
    body += b"data" + struct.pack(">I", len(audio)) + audio + b"\0"
    return b"RIFX" + struct.pack(">I", len(body)) + body


BROADCAST_TIME = chunk(b"bext", bytes(320) + b"2021-03-1714:52:09" + bytes(264))
READABLE = {
    "padded": (riff(fmt(), DATA), False),
    "big-endian": (big_endian(), False),
    "20 bits in 3 bytes": (riff(fmt(bits=20), DATA), False),
    "RF64": (rf64(7), False),
    "RF64 with a wrong count": (rf64(700), False),
    "a broadcast time, which has no zone": (riff(BROADCAST_TIME, chunk(b"iXML", b" " * 5001), fmt(), DATA), False),
    "junk first, chunks last": (riff(chunk(b"JUNK", bytes(20_000)), fmt(), DATA, chunk(b"umid", bytes(24))), False),
    "a chunk beyond the RIFF size": (riff(fmt(), DATA) + chunk(b"chna", b"x" * 900), False),
    "a wrong block size": (riff(fmt(block_bytes=6), DATA), True),
    "RF64 without its sizes": (riff(fmt(), DATA, magic=b"RF64"), True),
}
UNREADABLE = {
    "no data chunk": riff(fmt()),
    "cut inside a chunk's name": riff(fmt(), DATA)[:14],
    "40-bit samples": riff(fmt(bits=40, block_bytes=15), chunk(b"data", bytes(150))),
    "another kind of RIFF": riff(fmt(), DATA, form=b"AVI "),
    "a wrong size of fmt": riff(b"fmt " + struct.pack("<I", 19) + fmt()[8:], DATA),
    "less than one sample": riff(fmt(), DATA)[:46],
}


@pytest.mark.parametrize("kind", READABLE)
def test_the_samples_are_read_exactly_and_doubts_are_flagged(tmp_path, kind):
    data, is_doubtful = READABLE[kind]
    path = write(tmp_path / "a.wav", data)
    header = read_file_header(path)
    assert (header.rate_hz, header.channels, header.encoding, header.start) == (RATE_HZ, 3, "PCM_24", None)
    assert bool(header.flags) == is_doubtful
    channels = [np.concatenate(list(read_blocks(path, channel))) for channel in (1, 2, 3)]
    np.testing.assert_array_equal(channels, SAMPLES.T)


@pytest.mark.parametrize("kind", UNREADABLE)
def test_a_file_with_no_readable_sample_is_refused(tmp_path, kind):
    with pytest.raises(BadFileError):
        read_file_header(write(tmp_path / "a.wav", UNREADABLE[kind]))
