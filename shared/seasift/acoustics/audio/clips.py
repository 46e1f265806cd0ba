"""Read a few seconds from the middle of a recording, transferring little more than those."""

import io
from typing import BinaryIO, NamedTuple

import numpy as np
import soundfile

from seasift.acoustics.audio import pcm
from seasift.acoustics.audio.compressed import ForwardOnly
from seasift.acoustics.audio.flac_packets import PacketFormat
from seasift.acoustics.audio.flac_seek import find_packet
from seasift.acoustics.audio.flac_stream import FlacStream
from seasift.acoustics.audio.header import read_header
from seasift.acoustics.audio.layout import SAMPLE_BYTES, FileBytes
from seasift.core.arrays import Float32s
from seasift.core.errors import BadFileError

_BLOCK_VALUES = 2**20
_OUT_OF_REACH = "the decoder cannot reach that part of it, which may be cut off or damaged"


class Clip(NamedTuple):
    samples: Float32s
    rate_hz: int
    encoding: str

    def as_wav(self) -> bytes:
        """A mono WAV at its own rate and gain, with no fewer bits than a recorder's 16 or 24."""
        wav = io.BytesIO()
        subtype = self.encoding if self.encoding in {"PCM_16", "PCM_24"} else "FLOAT"
        # As integers, since libsndfile scales floats by one step less when it writes than when it reads.
        samples = self.samples if subtype == "FLOAT" else (self.samples.astype(float) * 2**31).astype(np.int32)
        soundfile.write(wav, samples, self.rate_hz, subtype, format="WAV")
        return wav.getvalue()


def read_clip(stream: BinaryIO, size_bytes: int, *, offset_s: float, duration_s: float, channel: int) -> Clip:
    """Read a clip whole, or raise BadFileError. `channel` counts from 1, and 0 is the mean of all."""
    header = read_header(stream, size_bytes)
    first, n_samples = round(offset_s * header.rate_hz), round(duration_s * header.rate_hz)
    if channel > header.channels or n_samples < 1:
        raise BadFileError(f"it has no channel {channel}" if n_samples else "the clip is shorter than one sample")
    if header.duration_s is not None and first + n_samples > round(header.duration_s * header.rate_hz):
        raise BadFileError(f"it ends at {header.duration_s:g} s, before the end of the clip")
    step = _BLOCK_VALUES // header.channels
    sizes = [min(step, n_samples - done) for done in range(0, n_samples, step)]
    if where := header.uncompressed:
        frame_bytes = SAMPLE_BYTES[header.encoding] * header.channels
        stream.seek(where.offset_bytes + first * frame_bytes)
        blocks = [pcm.decode(stream.read(size * frame_bytes), header, channel) for size in sizes]
    elif header.container == "flac":
        flac = _flac_at(FileBytes.of_stream(stream, size_bytes), first, step)
        blocks = [pcm.mix(flac.read(size), channel) for size in sizes]
        if flac.fault and flac.position < first + n_samples:
            raise BadFileError(_OUT_OF_REACH)
    else:
        stream.seek(0)
        try:
            with ForwardOnly(stream) as sound:
                sound.seek(first)
                blocks = [pcm.mix(sound.read(size, "float32", always_2d=True), channel) for size in sizes]
        except soundfile.LibsndfileError:
            raise BadFileError(_OUT_OF_REACH) from None
    samples = np.concatenate(blocks)
    # soundfile swallows a failed read, which then shows only as audio that ends early.
    if len(samples) != n_samples:
        raise BadFileError("it could not be read to the end of the clip")
    pcm.remove_gain(samples, first, header)
    # Divided samples fall between the steps of the file's own encoding.
    return Clip(samples, header.rate_hz, "FLOAT" if header.gains else header.encoding)


def _flac_at(file: FileBytes, sample: int, step: int) -> FlacStream:
    """The stream that a pass would read, with its checks, brought to `sample` unless it ends before."""
    packet_format = PacketFormat.of(file)
    flac = FlacStream(packet_format, file.some, find_packet(packet_format, file, sample))
    while flac.position < sample and not flac.ended:
        flac.read(min(step, sample - flac.position))
    return flac
