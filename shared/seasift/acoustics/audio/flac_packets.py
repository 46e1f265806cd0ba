"""Split a FLAC into its packets, by the number that each one's header carries.

Where the packets are of one length, the number counts packets. Where they may vary, it counts samples.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from seasift.acoustics.audio import flac
from seasift.acoustics.audio.chunks import TAIL_BYTES
from seasift.acoustics.audio.flac_headers import COUNTS_SAMPLES, MAX_HEADER_BYTES, PacketHeader, find_headers
from seasift.acoustics.audio.layout import FileBytes
from seasift.core.errors import BadFileError

NO_AUDIO = "it holds no audio that can be decoded: it is cut or damaged at its start"

_PIECE_BYTES = 2**18


class Packet(NamedTuple):
    data: memoryview  # up to the next packet; if there is none, as far as that was looked for
    n_samples: int
    offset_bytes: int
    has_next: bool
    has_stray: bool  # the header of a packet that is out of its place, or audio that spells one
    is_last: bool  # none follows it, or by the file's own account none should


@dataclass(frozen=True)
class PacketFormat:
    """What all the packets of a file share."""

    info: flac.StreamInfo
    size_bytes: int
    first: PacketHeader  # its number is not 0 in a file that was cut out of a longer one
    fixed_samples: int | None  # the length of all packets but the last; None where the numbers count samples

    @classmethod
    def of(cls, file: FileBytes) -> "PacketFormat":
        """Raises BadFileError if its packets cannot be decoded."""
        info, offset = flac.stream_info(file), flac.audio_offset(file)
        if info.bits not in (8, 16, 24):
            raise BadFileError(f"a FLAC of {info.bits} bits cannot be decoded; convert it to WAV")
        headers = find_headers(file.some(offset, MAX_HEADER_BYTES), offset)
        if not headers or headers[0][0] != offset:
            raise BadFileError(NO_AUDIO)
        _, number, n_samples, codes = headers[0]
        varying = cls(info, file.size_bytes, headers[0], fixed_samples=None)
        if codes & COUNTS_SAMPLES:
            return varying
        if info.min_packet_samples != info.max_packet_samples:
            # Early encoders counted samples without saying so in the packets, so the second packet must tell.
            later = find_headers(file.some(offset, varying._reach_bytes), offset)
            if not any((each[1], each[3]) == (number + 1, codes) for each in later):
                return varying
        return replace(varying, fixed_samples=n_samples)

    @property
    def max_packet_bytes(self) -> int:
        """As the encoder noted it, or else that of a packet which could not be compressed."""
        return self.info.max_packet_bytes or self._raw_packet_bytes

    @property
    def max_packet_samples(self) -> int:
        return self.fixed_samples or max(self.info.max_packet_samples, self.first[2])

    @property
    def _reach_bytes(self) -> int:
        """How far the next packet is looked for."""
        return max(self.max_packet_bytes, 2 * self._raw_packet_bytes) + TAIL_BYTES

    @property
    def _raw_packet_bytes(self) -> int:
        return self.max_packet_samples * self.info.channels * (self.info.bits + 1) // 8 + 2 * MAX_HEADER_BYTES

    def first_sample(self, header: PacketHeader) -> int:
        return (header[1] - self.first[1]) * (self.fixed_samples or 1)

    def packets(self, read_at: Callable[[int, int], bytes], first: PacketHeader | None = None) -> Iterator[Packet]:
        """Yield consecutive packets, until one is not found. Only their headers are checked."""
        # These are of the packet whose end is being looked for.
        offset, number, n_samples, codes = first = first or self.first
        end_sample, has_stray = self.first_sample(first) + n_samples, False
        fixed, stated, reach_bytes = self.fixed_samples, self.info.n_samples or float("inf"), self._reach_bytes
        data = b""
        while len(data) <= reach_bytes and (unread := self.size_bytes - offset - len(data)):
            if not (piece := read_at(offset + len(data), min(unread, _PIECE_BYTES))):
                break
            search_from = max(1, len(data) - MAX_HEADER_BYTES)
            data += piece
            base, view = offset, memoryview(data)
            for at, its_number, its_samples, its_codes in find_headers(data, base, search_from):
                if (
                    its_number == number + (1 if fixed else n_samples)
                    and its_codes == codes
                    and (not fixed or its_samples == fixed or self._may_end(end_sample, its_samples, at))
                ):
                    is_last = end_sample >= stated or n_samples < (fixed or 0)
                    yield Packet(view[offset - base : at - base], n_samples, offset, True, has_stray, is_last)
                    offset, number, n_samples, has_stray = at, its_number, its_samples, False
                    end_sample += n_samples
                else:
                    has_stray = True
            data = data[offset - base :]
        yield Packet(memoryview(data), n_samples, offset, False, has_stray, True)

    def _may_end(self, first_sample: int, n_samples: int, offset_bytes: int) -> bool:
        """Whether this can be the one short packet, with which those of a fixed length end."""
        ends_audio = first_sample + n_samples == self.info.n_samples
        ends_file = self.size_bytes - offset_bytes <= self.max_packet_bytes + TAIL_BYTES
        return n_samples < (self.fixed_samples or 0) and (ends_audio or ends_file)
