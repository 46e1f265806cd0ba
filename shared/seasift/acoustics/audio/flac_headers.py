"""Find the headers of FLAC packets (FLAC calls them frames) among a file's bytes."""

import numpy as np

MAX_HEADER_BYTES = 16
MAX_PACKET_SAMPLES = 2**16
COUNTS_SAMPLES = 0x100  # among a header's codes: its number is that of its first sample, not that of the packet

_MIN_HEADER_BYTES = 6
_SYNC = b"\xff\xf8"  # opens each header; its last bit is set where the number counts samples
_RATE_BYTES = [{12: 1, 13: 2, 14: 2}.get(code, 0) for code in range(16)]  # by the header's code for the rate
_LENGTH_BYTES = [{6: 1, 7: 2}.get(code, 0) for code in range(16)]  # by its code for the length
_LENGTHS = [0, 192, *(144 << code for code in range(2, 6)), 0, 0, *(1 << code for code in range(8, 16))]

# Its offset in the file, its number, its packet's samples, and its codes for the numbering, rate and depth.
# A plain tuple, since a file has hundreds for each second.
PacketHeader = tuple[int, int, int, int]


def find_headers(data: bytes, offset_bytes: int, start: int = 0) -> list[PacketHeader]:
    """Every header from `data[start]` on whose checksum holds. `data` lies at `offset_bytes` in the file.

    Audio spells such a header by chance about once in 8 MiB.
    """
    headers = []
    for at in _find_syncs(data, start):
        head = data[at : at + MAX_HEADER_BYTES]
        number, length_at = head[4], 5
        if number >= 0x80:  # coded as a character is in UTF-8
            length_at = 12 - (number ^ 0xFF).bit_length()
            number &= 0x7FF >> length_at
            for byte in head[5:length_at]:
                number = number << 6 | byte & 0x3F
        length_code, rate_code = head[2] >> 4, head[2] & 0xF
        rate_at = length_at + _LENGTH_BYTES[length_code]
        end = rate_at + _RATE_BYTES[rate_code] + 1
        crc = 0
        for byte in head[:end]:
            crc = _CRC8_TABLE[crc ^ byte]
        if not crc and length_code and len(head) >= end:
            n_samples = _LENGTHS[length_code] or int.from_bytes(head[length_at:rate_at]) + 1
            headers.append((offset_bytes + at, number, n_samples, (head[1] & 1) << 8 | rate_code << 4 | head[3] & 0xF))
    return headers


def _find_syncs(data: bytes, start: int) -> list[int]:
    values = np.frombuffer(data, np.uint8)
    places = (values[start : 1 - _MIN_HEADER_BYTES] == _SYNC[0]).nonzero()[0] + start
    return places[values[places + 1] & 0xFE == _SYNC[1]].tolist()  # type: ignore[no-any-return]


def _crc8_of_byte(value: int) -> int:
    for _ in range(8):
        value = value << 1 ^ (0x107 if value & 0x80 else 0)
    return value


_CRC8_TABLE = [_crc8_of_byte(value) for value in range(256)]
