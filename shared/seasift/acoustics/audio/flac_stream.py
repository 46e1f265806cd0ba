"""Decode FLAC with dr_flac, which is twice as fast as libsndfile, stopping at the first damage.

dr_flac skips a packet that fails its checksum and says nothing, which would make every later time wrong. So it gets
only runs of consecutive packets, and must return exactly their samples. Otherwise libsndfile, which reports damage,
decodes that run one packet at a time.
"""

import io
from collections.abc import Callable

import numpy as np
import soundfile
from miniaudio import ffi, lib

from seasift.acoustics.audio.chunks import TAIL_BYTES
from seasift.acoustics.audio.compressed import ForwardOnly
from seasift.acoustics.audio.flac_headers import MAX_PACKET_SAMPLES, PacketHeader
from seasift.acoustics.audio.flac_packets import Packet, PacketFormat
from seasift.core.arrays import Float32s


class FlacStream:
    """Reads forwards, as `CompressedStream` does: from the first sample, or from the packet `first`."""

    def __init__(
        self, packet_format: PacketFormat, read_at: Callable[[int, int], bytes], first: PacketHeader | None = None
    ) -> None:
        self._format, self._info = packet_format, packet_format.info
        self._packets = packet_format.packets(read_at, first)
        self._left_over: Float32s = np.empty((0, self._info.channels), np.float32)
        self.position = self._n_decoded = packet_format.first_sample(first) if first else 0
        self._is_finished = self._has_extra_data = False
        self._fault: str | None = None

    @property
    def ended(self) -> bool:
        return self._is_finished and not len(self._left_over)

    @property
    def fault(self) -> str | None:
        return self._fault if self.ended else None

    def read(self, n_samples: int) -> Float32s:
        """The next (n, channels) samples: fewer than asked for only at the end."""
        held = self._left_over
        if len(held) < n_samples and not self._is_finished:
            held = np.empty(
                (n_samples + (self._format.fixed_samples or MAX_PACKET_SAMPLES), self._info.channels), np.float32
            )
            filled = len(self._left_over)
            held[:filled] = self._left_over
            while filled < n_samples and not self._is_finished:
                filled += self._decode_next(held[filled:], n_samples - filled)
            held = held[:filled]
        samples, self._left_over = held[:n_samples], held[n_samples:].copy()
        self.position += len(samples)
        return samples

    def stopped_early(self) -> bool:
        """Whether the stated length is reached with more audio left, or more bytes than tags could explain."""
        return self.ended and self._has_extra_data

    def close(self) -> None:
        self._packets = iter(())

    def _decode_next(self, out: Float32s, n_wanted: int) -> int:
        """Decode whole packets into `out` until they hold `n_wanted` samples, and return how many they gave."""
        before, n_samples = self._n_decoded, 0
        run: list[Packet] = []
        doubtful: list[Packet] = []
        for packet in self._packets:
            if packet.has_stray or packet.is_last:
                doubtful.append(packet)
                break
            run.append(packet)
            n_samples += packet.n_samples
            if n_samples >= n_wanted:
                break
        if run and _decode_with_dr_flac(self._as_file(run), out[:n_samples]) == n_samples:
            self._n_decoded += n_samples
        else:
            doubtful = run + doubtful
        for packet in doubtful:
            if not self._is_finished:
                self._decode_with_libsndfile(packet, out[self._n_decoded - before :])
        return self._n_decoded - before

    def _decode_with_libsndfile(self, packet: Packet, out: Float32s) -> None:
        """Decode one packet. If it is damaged or the last, finish, and note how the audio ends."""
        stated, ends_cleanly = self._info.n_samples, False
        try:
            with ForwardOnly(io.BytesIO(self._as_file([packet]))) as sound:
                if sound.buffer_read_into(out[: packet.n_samples], "float32") == packet.n_samples:
                    self._n_decoded += packet.n_samples
                    if not packet.is_last:
                        return
                    ends_cleanly = not stated and not len(sound.read(1))
        except soundfile.LibsndfileError:
            pass
        self._is_finished = True
        later_bytes = self._format.size_bytes - packet.offset_bytes - self._format.max_packet_bytes
        has_more = packet.has_next or later_bytes > TAIL_BYTES
        if stated and self._n_decoded >= stated:
            self._has_extra_data = has_more or self._n_decoded > stated
            self._n_decoded = stated
        elif has_more or not ends_cleanly:
            self._fault = "damaged" if has_more else "truncated"

    def _as_file(self, packets: list[Packet]) -> bytes:
        return b"".join([self._info.bare_header, *(packet.data for packet in packets)])


def _decode_with_dr_flac(data: bytes, out: Float32s) -> int:
    """Fill `out`, which is (n, channels), as far as `data` goes, and return the number of samples."""
    decoder = lib.ma_dr_flac_open_memory(data, len(data), ffi.NULL)
    if not decoder:
        return 0
    try:
        if decoder.channels != out.shape[1]:
            return 0
        return int(lib.ma_dr_flac_read_pcm_frames_f32(decoder, len(out), ffi.from_buffer("float[]", out)))
    finally:
        lib.ma_dr_flac_close(decoder)
