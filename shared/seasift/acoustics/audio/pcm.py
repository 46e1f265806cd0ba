"""Turn interleaved uncompressed samples into one float32 channel, scaled as libsndfile scales them."""

import io
from bisect import bisect_right

import numpy as np
import soundfile
from numpy.typing import NDArray

from seasift.acoustics.audio.header import Header
from seasift.acoustics.audio.layout import SAMPLE_BYTES
from seasift.core.arrays import Float32s

# 24-bit samples are loaded as 32-bit words, which reach one byte past either end of the data.
MARGIN_BYTES = 1

_DTYPES = {"PCM_U8": "u1", "PCM_S8": "i1", "PCM_16": "i2", "PCM_32": "i4", "FLOAT": "f4", "DOUBLE": "f8"}


def decode(data: bytes, header: Header, channel: int) -> Float32s:
    """The whole samples in `data`, as (n_samples,). `channel` counts from 1; 0 is the mean of all."""
    buffer = bytearray(bytes(MARGIN_BYTES) + data + bytes(MARGIN_BYTES))
    return decode_buffer(buffer, len(data) // (SAMPLE_BYTES[header.encoding] * header.channels), header, channel)


def decode_buffer(buffer: bytearray, n_samples: int, header: Header, channel: int) -> Float32s:
    """As `decode`, but with no copy: `buffer` holds the samples between two margins."""
    assert header.uncompressed
    encoding, order, channels = header.encoding, header.uncompressed.byte_order, header.channels
    width = SAMPLE_BYTES[encoding]
    columns = slice(channel - 1, channel) if channel else slice(None)
    shape, strides = (n_samples, channels), (width * channels, width)
    if encoding in ("ULAW", "ALAW"):
        raw = io.BytesIO(buffer[MARGIN_BYTES : MARGIN_BYTES + n_samples * channels])
        values, _ = soundfile.read(raw, dtype="float32", format="RAW", subtype=encoding, channels=1, samplerate=8000)
        return mix(values.reshape(shape), channel)
    if encoding == "PCM_24":
        offset = MARGIN_BYTES - 1 if order == "<" else MARGIN_BYTES
        values = np.ndarray(shape, order + "i4", buffer, offset, strides)[:, columns] >> 8
    else:
        values = np.ndarray(shape, order + _DTYPES[encoding], buffer, MARGIN_BYTES, strides)[:, columns]
    scale = np.float32(2.0 ** (1 - 8 * width))
    if channel and encoding in ("PCM_16", "PCM_24", "PCM_32"):  # the usual case, in one pass over the samples
        return np.asarray(np.multiply(values[:, 0], scale, dtype=np.float32))
    samples = mix(values, 1 if channel else 0)
    if encoding == "PCM_U8":
        samples -= 128
    if encoding.startswith("PCM"):
        samples *= scale
    return samples


def mix(values: NDArray[np.number], channel: int) -> Float32s:
    """A new (n_samples,) array from (n_samples, channels): one channel, or with 0 their mean."""
    with np.errstate(over="ignore", invalid="ignore"):  # infinities and NaN are passed on as they are
        if channel:
            return values[:, channel - 1].astype(np.float32)
        total: Float32s = np.einsum("ij->i", values, dtype=np.float32, casting="unsafe")
        total /= values.shape[1]
        return total


def remove_gain(samples: Float32s, first_sample: int, header: Header) -> None:
    """Divide out a HARP table's gain, in place, as Triton does, so that a calibration made for Triton fits.

    `samples` is (n_samples,), from `first_sample` of the file on, and may span several segments.
    """
    if not header.gains:
        return
    first, end = (
        bisect_right(header.segments, sample, key=lambda segment: segment.first_sample)
        for sample in (first_sample, first_sample + len(samples) - 1)
    )
    for index in range(first - 1, end):
        offset = header.segments[index].first_sample - first_sample
        samples[max(0, offset) : max(0, offset + (header.segments[index].n_samples or 0))] /= header.gains[index]
