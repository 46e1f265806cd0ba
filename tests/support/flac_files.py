"""Take a FLAC apart into its packets, and build one whose packets vary in length, which libsndfile cannot write."""

import io
from functools import cache
from itertools import cycle

import numpy as np

from seasift.acoustics.audio.flac_packets import PacketFormat
from seasift.acoustics.audio.layout import FileBytes
from tests.support.audio_files import encoded

# "early" counts samples as "varying" does, but has only its first block of metadata to say so.
KINDS = ["fixed", "varying", "early"]
LENGTHS = (4096, 1000, 16, 2304, 4095, 3333, 192)


def split(data):
    """The bytes in front of the first packet, those of each packet, and each packet's first sample."""
    file = FileBytes.of_stream(io.BytesIO(data), len(data))
    packets = list(PacketFormat.of(file).packets(file.some))
    starts = np.cumsum([0, *(packet.n_samples for packet in packets[:-1])])
    return data[: packets[0].offset_bytes], [bytes(packet.data) for packet in packets], starts


def flac_of(kind, samples, rate_hz, first_number=0):
    """Each varying packet is encoded as a file of its own, and then given its number and new checksums."""
    whole = encoded(samples, rate_hz)
    if kind == "fixed":
        return whole
    packets, position, lengths = [], 0, cycle(LENGTHS)
    while len(part := samples[position : position + next(lengths)]):
        _, (packet,), _ = split(encoded(part, rate_hz))
        crc_at = 5 + {6: 1, 7: 2}.get(packet[2] >> 4, 0) + {12: 1, 13: 2, 14: 2}.get(packet[2] & 15, 0)
        sync = b"\xff\xf9" if kind == "varying" else b"\xff\xf8"
        head = sync + packet[2:4] + _coded(first_number + position) + packet[5:crc_at]
        body = head + _crc(head, 8, 0x07) + packet[crc_at + 1 : -2]
        packets.append(body + _crc(body, 16, 0x8005))
        position += len(part)
    sizes = [len(packet) for packet in packets]
    limits = min(LENGTHS).to_bytes(2) + max(LENGTHS).to_bytes(2) + min(sizes).to_bytes(3) + max(sizes).to_bytes(3)
    return whole[:8] + limits + split(whole)[0][18:] + b"".join(packets)


def _coded(number):
    """As UTF-8 would code it, extended to 36 bits."""
    if number < 0x80:
        return bytes([number])
    n_more = next(n for n in range(1, 7) if number < 1 << 5 * n + 6)
    more = [0x80 | number >> 6 * n & 0x3F for n in reversed(range(n_more))]
    return bytes([0xFF80 >> n_more & 0xFF | number >> 6 * n_more, *more])


def _crc(data, bits, polynomial):
    table, crc, mask = _crc_table(bits, polynomial), 0, 2**bits - 1
    for byte in data:
        crc = crc << 8 & mask ^ table[crc >> bits - 8 ^ byte]
    return crc.to_bytes(bits // 8)


@cache
def _crc_table(bits, polynomial):
    values = np.arange(256) << bits - 8
    for _ in range(8):
        values = (values << 1 ^ (values >> bits - 1) * polynomial) & 2**bits - 1
    return values.tolist()
