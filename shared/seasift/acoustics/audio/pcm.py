"""Turn interleaved uncompressed samples into one float32 channel, scaled as libsndfile scales them."""

import io

import numpy as np
import soundfile
from numpy.typing import NDArray

from seasift.acoustics.audio.layout import SAMPLE_BYTES, ByteOrder
from seasift.core.arrays import Float32s

# 24-bit samples are loaded as 32-bit words, which reach one byte past either end of the data.
MARGIN_BYTES = 1

_DTYPES = {"PCM_U8": "u1", "PCM_S8": "i1", "PCM_16": "i2", "PCM_32": "i4", "FLOAT": "f4", "DOUBLE": "f8"}


def to_mono(
    buffer: bytearray, n_samples: int, *, encoding: str, order: ByteOrder, channels: int, channel: int
) -> Float32s:
    """`buffer` holds the samples between two margins. `channel` counts from 1; 0 is the mean of all."""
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
    samples = mix(values, 1 if channel else 0)
    if encoding == "PCM_U8":
        samples -= 128
    if encoding.startswith("PCM"):
        samples *= np.float32(2.0 ** (1 - 8 * width))
    return samples


def mix(values: NDArray[np.number], channel: int) -> Float32s:
    """A new (n_samples,) array from (n_samples, channels): one channel, or with 0 their mean."""
    with np.errstate(over="ignore", invalid="ignore"):  # infinities and NaN are passed on as they are
        if channel:
            return values[:, channel - 1].astype(np.float32)
        total: Float32s = np.einsum("ij->i", values, dtype=np.float32, casting="unsafe")
        total /= values.shape[1]
        return total
