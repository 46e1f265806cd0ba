"""Split an ordinary FLAC into its packets (FLAC calls them frames), by the number that each one's header carries."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from seasift.acoustics.audio import flac
from seasift.acoustics.audio.chunks import TAIL_BYTES
from seasift.acoustics.audio.layout import FileBytes

_SYNC = b"\xff\xf8"  # opens each packet, where all but the last are of one length
_MIN_HEADER_BYTES, _MAX_HEADER_BYTES = 6, 16
_PIECE_BYTES = 2**18
_RATE_BYTES = {12: 1, 13: 2, 14: 2}  # by the header's code for the rate
_LENGTH_BYTES = {6: 1, 7: 2}  # by its code for the length
_LENGTHS = {1: 192} | {code: 144 << code for code in range(2, 6)} | {code: 1 << code for code in range(8, 16)}


class Packet(NamedTuple):
    data: memoryview  # up to the next packet; if there is none, as far as that was looked for
    n_samples: int
    offset_bytes: int
    has_next: bool
    has_stray: bool  # the header of a packet that is out of its place, or audio that spells one


@dataclass(frozen=True)
class PacketFormat:
    """What all the packets of a file share."""

    info: flac.StreamInfo
    first_offset_bytes: int
    size_bytes: int
    codes: int  # for the rate and the depth, as the first packet gives them

    @classmethod
    def of(cls, file: FileBytes) -> "PacketFormat | None":
        """None for the rare FLAC whose packets vary in length, do not count from 0, or have an odd depth."""
        info, offset = flac.stream_info(file), flac.audio_offset(file)
        if info.min_packet_samples != info.max_packet_samples or info.bits not in (8, 16, 24):
            return None
        head = file.some(offset, _MAX_HEADER_BYTES)
        if not head.startswith(_SYNC) or not (header := _parse_header(head)):
            return None
        number, n_samples, codes = header
        found = cls(info, offset, file.size_bytes, codes)
        return found if number == 0 and found._may_hold(0, n_samples, offset) else None

    @property
    def max_packet_bytes(self) -> int:
        """As the encoder noted it, or else that of a packet which could not be compressed."""
        return self.info.max_packet_bytes or self._raw_packet_bytes

    @property
    def _raw_packet_bytes(self) -> int:
        return self.info.max_packet_samples * self.info.channels * (self.info.bits + 1) // 8 + 2 * _MAX_HEADER_BYTES

    def packets(self, read_at: Callable[[int, int], bytes]) -> Iterator[Packet]:
        """Yield packets 0, 1, 2 and so on, until one is not found. Only their headers are checked."""
        reach_bytes = max(self.max_packet_bytes, 2 * self._raw_packet_bytes) + TAIL_BYTES
        data, base = b"", self.first_offset_bytes  # `base` is where `data` lies in the file
        number, n_samples, has_stray = -1, 0, False  # of the packet that `data` begins with
        while (unread := self.size_bytes - base - len(data)) and len(data) <= reach_bytes:
            search_from = max(1, len(data) - _MAX_HEADER_BYTES) if number >= 0 else 0
            data += read_at(base + len(data), min(unread, _PIECE_BYTES))
            start, view = 0, memoryview(data)
            for at in _find_syncs(data, search_from):
                if not (header := _parse_header(data[at : at + _MAX_HEADER_BYTES])):
                    continue
                its_number, its_samples, codes = header
                if (its_number, codes) == (number + 1, self.codes) and self._may_hold(
                    its_number, its_samples, base + at
                ):
                    if its_number:
                        yield Packet(view[start:at], n_samples, base + start, True, has_stray)
                    start, number, n_samples, has_stray = at, its_number, its_samples, False
                else:
                    has_stray = True
            data, base = data[start:], base + start
        yield Packet(memoryview(data), n_samples, base, False, has_stray)

    def _may_hold(self, number: int, n_samples: int, offset_bytes: int) -> bool:
        """Only the last packet may be short."""
        usual = self.info.max_packet_samples
        if n_samples >= usual:
            return n_samples == usual
        ends_audio = number * usual + n_samples == self.info.n_samples
        return ends_audio or self.size_bytes - offset_bytes <= self.max_packet_bytes + TAIL_BYTES


def _find_syncs(data: bytes, start: int) -> list[int]:
    values = np.frombuffer(data, np.uint8)
    places = np.flatnonzero(values[start:-1] == _SYNC[0]) + start
    return places[values[places + 1] == _SYNC[1]].tolist()  # type: ignore[no-any-return]


def _parse_header(head: bytes) -> tuple[int, int, int] | None:
    """A packet's number, its samples, and its codes for the rate and depth. None if only the sync is there."""
    if len(head) < _MIN_HEADER_BYTES:
        return None
    number, length_at = head[4], 5
    if number >= 0x80:  # coded as a character is in UTF-8
        length_at = 12 - (number ^ 0xFF).bit_length()
        number &= 0x7FF >> length_at
        for byte in head[5:length_at]:
            number = number << 6 | byte & 0x3F
    length_code, rate_code = head[2] >> 4, head[2] & 0xF
    rate_at = length_at + _LENGTH_BYTES.get(length_code, 0)
    end = rate_at + _RATE_BYTES.get(rate_code, 0) + 1
    crc = 0
    for byte in head[:end]:
        crc = _CRC8_TABLE[crc ^ byte]
    if crc or not length_code or len(head) < end:
        return None
    n_samples = _LENGTHS.get(length_code) or int.from_bytes(head[length_at:rate_at]) + 1
    return number, n_samples, rate_code << 4 | head[3] & 0xF


def _crc8_of_byte(value: int) -> int:
    for _ in range(8):
        value = value << 1 ^ (0x107 if value & 0x80 else 0)
    return value


_CRC8_TABLE = [_crc8_of_byte(value) for value in range(256)]
