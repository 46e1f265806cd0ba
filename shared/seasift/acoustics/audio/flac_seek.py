"""Find the packet of a FLAC that holds a given sample, in a few reads."""

from collections.abc import Iterator

from seasift.acoustics.audio.flac_headers import PacketHeader, find_headers
from seasift.acoustics.audio.flac_packets import PacketFormat
from seasift.acoustics.audio.layout import FileBytes

_MIN_WINDOW_BYTES = 2**16  # a smaller request to a bucket is no quicker
_GUESSES = 4  # that take the bit rate to be steady; after them, what is left is halved


def find_packet(packet_format: PacketFormat, file: FileBytes, sample: int) -> PacketHeader:
    """A packet that begins at `sample` or shortly before. Past damage it may be one from before the damage."""
    window_bytes = max(_MIN_WINDOW_BYTES, 4 * packet_format.max_packet_bytes)
    found = packet_format.first
    # The packet wanted begins between these offsets.
    low, high, high_sample = found[0], file.size_bytes, packet_format.info.n_samples
    n_reads = 0
    while high - low > window_bytes and sample >= (low_sample := packet_format.first_sample(found)) + found[2]:
        share = 0.5
        if n_reads < _GUESSES and high_sample and high_sample > sample:
            share = (sample - low_sample) / (high_sample - low_sample)
        start = max(low, min(low + int(share * (high - low)) - window_bytes // 2, high - window_bytes))
        n_reads += 1
        headers = list(_confirmed(packet_format, find_headers(file.some(start, window_bytes), start)))
        before = [each for each in headers if packet_format.first_sample(each) <= sample]
        if before:
            found = max(found, before[-1])
            if len(before) < len(headers):
                break
            low = max(found[0], start + window_bytes // 2)
        else:
            high, high_sample = start, packet_format.first_sample(headers[0]) if headers else None
    return found


def _confirmed(packet_format: PacketFormat, headers: list[PacketHeader]) -> Iterator[PacketHeader]:
    """Those that the next header follows on from, which audio does not spell by chance."""
    own = [each for each in headers if each[3] == packet_format.first[3]]
    starts = {packet_format.first_sample(each) for each in own}
    for header in own:
        first_sample = packet_format.first_sample(header)
        # A packet further in than its number allows belongs to a second file, joined on.
        if first_sample + header[2] in starts and header[0] <= _max_offset_bytes(packet_format, first_sample):
            yield header


def _max_offset_bytes(packet_format: PacketFormat, sample: int) -> int:
    """Were every packet before it as large as the largest. Too low a limit would only make a clip slower to reach."""
    n_bytes = sample * packet_format.max_packet_bytes // packet_format.max_packet_samples
    return packet_format.first[0] + _MIN_WINDOW_BYTES + n_bytes
