"""Stream one channel of a recording as float32 blocks, in memory that does not grow with the file.

Uncompressed samples are read where our own header says they lie, because libsndfile believes a zeroed,
stale or wrapped size and reads such a file short without a word. It decodes compressed audio, except for
FLAC, which has a faster decoder and checks of its own.
"""

import errno
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import BinaryIO

from seasift.acoustics.audio import pcm
from seasift.acoustics.audio.byte_source import ByteSource, WholeFile
from seasift.acoustics.audio.compressed import CompressedStream
from seasift.acoustics.audio.flac_packets import NO_AUDIO, PacketFormat
from seasift.acoustics.audio.flac_stream import FlacStream
from seasift.acoustics.audio.growing_file import GrowingFile
from seasift.acoustics.audio.header import Segment, check_duration, disk_fault, open_file, parse_header
from seasift.acoustics.audio.layout import SAMPLE_BYTES, FileBytes, Uncompressed
from seasift.core.arrays import Float32s
from seasift.core.errors import BadFileError

BLOCK_VALUES = 2**17  # samples times channels; small enough to stay in a core's cache
_MAX_ASKED_VALUES = 2**21  # a caller may ask for larger blocks, up to this
MAX_BLOCK_S = 10  # so that a block at a low rate is still small once it is resampled

ChannelListener = Callable[[Iterable[Float32s]], None]


class Decoder(AbstractContextManager["Decoder"]):
    """Decodes a recording's segments block by block. It leaves the file open."""

    def __init__(self, file: BinaryIO | ByteSource, on_waiting: Callable[[bool], None] = lambda _: None) -> None:
        """`on_waiting` is told when it begins to wait for the file's bytes, and when it goes on."""
        self._source = file if isinstance(file, ByteSource) else WholeFile(file)
        self._on_waiting = on_waiting
        self.file = FileBytes(self._read_header, self._source.size_bytes)
        self.header = parse_header(self.file)
        self._block_samples = min(BLOCK_VALUES // self.header.channels, MAX_BLOCK_S * self.header.rate_hz)
        self._flags = list(self.header.flags)
        self._stream: CompressedStream | FlacStream | None = None

    def __exit__(self, *_: object) -> None:
        if self._stream:
            self._stream.close()

    @property
    def flags(self) -> tuple[str, ...]:
        """The header's flags, and what decoding has found so far."""
        return tuple(dict.fromkeys(self._flags))

    def prefer_blocks_of(self, n_samples: int) -> None:
        """Make the blocks this long, unless they would take much memory. Whole frames need not be copied together."""
        if n_samples * self.header.channels <= _MAX_ASKED_VALUES:
            self._block_samples = n_samples

    def blocks(self, segment: Segment, channel: int, on_recorded: ChannelListener | None = None) -> Iterator[Float32s]:
        """Yield the segment's samples, full scale 1.0, each block a new (n_samples,) array.

        `channel` counts from 1, and 0 is the mean of all. The blocks are unbroken audio from the segment's
        first sample on: where the file is cut or damaged they end, and `flags` says so. `on_recorded` is first
        given the channels that each block is made of, with any HARP gain still in them.
        """
        if not 0 <= channel <= self.header.channels:
            raise BadFileError(f"it has no channel {channel}: it has only {self.header.channels}")
        try:
            if self.header.uncompressed:
                blocks = self._uncompressed_blocks(self.header.uncompressed, segment, channel, on_recorded)
            else:
                blocks = self._compressed_blocks(segment, channel, on_recorded)
            position = segment.first_sample
            for block in blocks:
                pcm.remove_gain(block, position, self.header)
                position += len(block)
                yield block
        except OSError as error:
            raise disk_fault(error) from error

    def _uncompressed_blocks(
        self, where: Uncompressed, segment: Segment, channel: int, on_recorded: ChannelListener | None
    ) -> Iterator[Float32s]:
        header, last = self.header, self.header.segments[-1]
        frame_bytes = SAMPLE_BYTES[header.encoding] * header.channels
        end = last.first_sample + (last.n_samples or 0)
        if segment.n_samples is not None:
            end = min(end, segment.first_sample + segment.n_samples)
        buffer = bytearray(self._block_samples * frame_bytes + 2 * pcm.MARGIN_BYTES)
        for position in range(segment.first_sample, end, self._block_samples):
            n_samples = min(self._block_samples, end - position)
            room = memoryview(buffer)[pcm.MARGIN_BYTES : pcm.MARGIN_BYTES + n_samples * frame_bytes]
            offset = where.offset_bytes + position * frame_bytes
            with self._waiting_for(offset + len(room)):
                self._source.read_into(room, offset)
            if on_recorded:
                on_recorded(pcm.decode_buffer(buffer, n_samples, header, each) for each in self._sources(channel))
            yield pcm.decode_buffer(buffer, n_samples, header, channel)

    def _sources(self, channel: int) -> Iterable[int]:
        return [channel] if channel else range(1, self.header.channels + 1)

    def _read_header(self, offset: int, n_bytes: int) -> bytes:
        with self._waiting_for(offset + n_bytes):
            return self._source.read_at(offset, n_bytes)

    def _descriptor(self, n_bytes: int) -> int:
        with self._waiting_for(n_bytes):
            return self._source.descriptor(n_bytes)

    @contextmanager
    def _waiting_for(self, n_bytes: int) -> Iterator[None]:
        if waits := not self._source.has(min(n_bytes, self._source.size_bytes)):
            self._on_waiting(True)
        yield
        if waits:
            self._on_waiting(False)

    def _compressed_blocks(
        self, segment: Segment, channel: int, on_recorded: ChannelListener | None
    ) -> Iterator[Float32s]:
        stream = self._stream_at(segment.first_sample)
        end = None if segment.n_samples is None else segment.first_sample + segment.n_samples
        while not stream.ended and stream.position != end:
            wanted = self._block_samples if end is None else min(self._block_samples, end - stream.position)
            samples = stream.read(wanted)
            check_duration(stream.position, self.header.rate_hz)
            if len(samples):
                if on_recorded:
                    on_recorded(pcm.mix(samples, each) for each in self._sources(channel))
                yield samples[:, 0] if self.header.channels == 1 else pcm.mix(samples, channel)
        if stream.ended and stream.position == 0:
            raise BadFileError(NO_AUDIO)
        if stream.fault or (end is not None and stream.position < end):
            self._flags.append(stream.fault or "truncated")
        elif stream.stopped_early():
            self._flags.append("extra_data")

    def _stream_at(self, sample: int) -> CompressedStream | FlacStream:
        """Decodes its way there: a seek could land beyond damage, at a position that nothing confirms."""
        if self._stream and self._stream.position > sample:
            self._stream.close()
            self._stream = None
        stream = self._stream = self._stream or self._open_stream()
        while stream.position < sample and not stream.ended:
            stream.read(min(self._block_samples, sample - stream.position))
        return stream

    def _open_stream(self) -> CompressedStream | FlacStream:
        if self.header.container == "flac":
            return FlacStream(PacketFormat.of(self.file), self._read_packets)
        size_bytes = self._source.size_bytes
        file = GrowingFile(self._descriptor, size_bytes, is_whole=self._source.has(size_bytes))
        return CompressedStream(file, self.header)

    def _read_packets(self, offset: int, n_bytes: int) -> bytes:
        if data := os.pread(self._descriptor(offset + n_bytes), n_bytes, offset):
            return data
        raise OSError(errno.EIO, "the file became shorter")


def read_blocks(path: Path | str, channel: int = 1) -> Iterator[Float32s]:
    """All of a file's audio, its segments laid end to end. Use `Decoder` where times or flags matter."""
    with open_file(path) as file, Decoder(file) as decoder:
        for segment in decoder.header.segments:
            yield from decoder.blocks(segment, channel)
